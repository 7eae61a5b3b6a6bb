"""A whole search: from a space to a folder with the best run, a table and a plot."""

import functools
import logging
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import tensorflow as tf

from kerasnli.analysis.metrics import score
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.sources import read_source
from kerasnli.errors import InputError
from kerasnli.files import PARTIAL_PREFIX, write_json
from kerasnli.runs.run import load
from kerasnli.training.folder import claim
from kerasnli.training.preparation import prepare
from kerasnli.training.trainer import train
from kerasnli.tuning import folder as layout
from kerasnli.tuning import heartbeat, results
from kerasnli.tuning.chief import Chief
from kerasnli.tuning.folder import SearchFolder
from kerasnli.tuning.heartbeat import Address
from kerasnli.tuning.pool import WorkerPool, worker_environments
from kerasnli.tuning.space import Space
from kerasnli.tuning.tuner import ResumableSearch

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_ALL_INTERFACES = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


def search(
    space: Space,
    out: Path,
    trials: int,
    *,
    test: str | None = None,
    workers: int | None = None,
    listen: Address | None = None,
    devices: str | None = None,
    checkpoint_minutes: float = 3.0,
) -> dict[str, Any]:
    """Runs the search in the folder `out`, or continues or extends it, and returns its summary.

    Args:
        test: Pairs to score the winner on.
        workers: How many worker processes to start. With None, trials run in this process.
        listen: Where the workers' chief listens, in place of a free port on loopback.

    Raises:
        InputError: `out` holds another search, or every trial failed.
    """
    folder = SearchFolder(out)
    if "KERASTUNER_ORACLE_IP" in os.environ:
        raise InputError("unset KERASTUNER_ORACLE_IP. Use --workers, --listen and --join instead.")
    with claim(out, layout.MANIFEST) as started:
        if started:
            space = folder.continued(space)
        config = space.config
        ended = [record.number for record in folder.records()]
        if trials < max(ended, default=0):
            raise InputError(f"{out} already has trial {max(ended)}. Give --trials that or more.")
        test_pairs = None if test is None else read_source(test, config.reading)
        data = prepare(config)
        encoded_test = None
        if test_pairs is not None:  # All trials share the preprocessor, so a bad row shows now.
            skip = config.reading.skip_bad_rows
            encoded_test = data.preprocessor.encode(test_pairs, skip_bad_rows=skip)
        if started:
            folder.continued(space, data.fingerprints())
            logger.info("%d of %d trials have already ended", len(ended), trials)
        else:
            folder.start(space, data.fingerprints())

        if len(ended) < trials:
            fit = functools.partial(
                train, data=data, devices=devices, checkpoint_minutes=checkpoint_minutes
            )
            with tempfile.TemporaryDirectory(
                prefix=PARTIAL_PREFIX, dir=out, ignore_cleanup_errors=True
            ) as scratch:
                tuner = ResumableSearch(space, folder, trials, fit, Path(scratch))
                if workers is None:
                    tuner.run()
                else:
                    _lead(tuner, Path(scratch).name, workers, listen, checkpoint_minutes)
        return _conclude(space, folder, trials, encoded_test)


def join(
    space: Space, out: Path, trials: int, chief: Address, workers: int, checkpoint_minutes: float
) -> None:
    """Runs workers for another process's chief, until its search is finished."""
    logger.info("joining the chief at %s", chief)
    folder = SearchFolder(out)
    with WorkerPool(_places(workers), chief, space, folder, trials, checkpoint_minutes) as pool:
        while pool.tend():
            time.sleep(_POLL_SECONDS)
    logger.info("the search is finished")


def _lead(
    tuner: ResumableSearch, token: str, workers: int, listen: Address | None, minutes: float
) -> None:
    with Chief(tuner, listen or Address(_LOOPBACK[0], 0), token) as chief:
        host, port = chief.address
        logger.info("the chief listens on %s", chief.address)
        if host not in _LOOPBACK:
            logger.warning("the chief's port has no authentication: keep it to a trusted network")
        near = Address(_ALL_INTERFACES.get(host, host), port)
        with WorkerPool(
            _places(workers), near, tuner.space, tuner.folder, tuner.trials, minutes
        ) as pool:
            while not chief.finished():
                pool.kill(chief.drop_silent_workers())
                pool.tend()
                time.sleep(_POLL_SECONDS)
        if listen:  # Time for the workers of other hosts to hear that it is over.
            time.sleep(3 * heartbeat.BEAT_SECONDS)


def _places(workers: int) -> list[dict[str, str]]:
    gpus = len(tf.config.list_physical_devices("GPU"))
    if 0 < gpus < workers:
        logger.warning("%d workers share %d GPUs", workers, gpus)
    return worker_environments(workers, gpus, os.environ)


def _conclude(
    space: Space, folder: SearchFolder, trials: int, test: EncodedPairs | None
) -> dict[str, Any]:
    folder.prune()
    records = folder.records()
    if not records:
        raise InputError(f"no trial left a record in {folder.path}.")
    if len(records) < trials:
        logger.warning("the space gave only %d different trials", len(records))
    results.write_table(folder.path / layout.TABLE, space, records)
    results.write_plot(folder.path / layout.PLOT, space, records)
    failed, best = sum(bool(record.failure) for record in records), records[0]
    summary: dict[str, Any] = {
        "trials_done": len(records) - failed,
        "trials_failed": failed,
        "trials_asked": trials,
    }
    if best.failure:
        write_json(folder.path / layout.SUMMARY, summary)
        reasons = "; ".join(dict.fromkeys(str(record.failure) for record in records))
        raise InputError(f"all {failed} trials failed ({reasons}). Change the space.")

    folder.publish(best)
    summary.update(
        best_trial=best.number, best_dev_accuracy=best.dev_accuracy, best_values=best.values
    )
    if test is not None:
        predicted = load(folder.path / layout.BEST).probabilities(test).argmax(axis=1)
        summary["test_accuracy"] = score(test.corpus.labels, predicted)["accuracy"]
        summary["test_pairs"] = len(test)
    write_json(folder.path / layout.SUMMARY, summary)
    return summary
