"""A whole search: from a space to a folder with the best run, a table and a plot."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tensorflow as tf

from kerasnli.analysis.evaluation import evaluate
from kerasnli.corpora.sources import read_source
from kerasnli.errors import InputError
from kerasnli.files import write_json
from kerasnli.models.single_trace import compiles
from kerasnli.readers.pairs import PairSet
from kerasnli.runs.loading import load
from kerasnli.training.preparation import prepare
from kerasnli.tuning import protocol, results, tuner
from kerasnli.tuning import records as layout
from kerasnli.tuning.best import publish
from kerasnli.tuning.chief import Chief
from kerasnli.tuning.pool import WorkerPool, worker_environments
from kerasnli.tuning.protocol import Address
from kerasnli.tuning.records import Job
from kerasnli.tuning.space import Trial

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_LOOPBACK = "127.0.0.1"
_ALL_INTERFACES = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


def search(
    job: Job,
    *,
    test: str | None = None,
    workers: int | None = None,
    listen: Address | None = None,
) -> dict[str, Any]:
    """Runs, continues or extends a search whose folder is claimed, and returns its summary.

    Args:
        test: Pairs to score the winner on.
        workers: How many worker processes to start. With None, trials run in this process, or
            under XLA in one worker.
        listen: Where the workers' chief listens, in place of a free port on loopback.

    Raises:
        InputError: The search was started with other data, or every trial failed.
    """
    space, folder = job.space, job.folder
    places = None if workers is None else _places(workers)
    if places is None and compiles(space.config.xla):
        places = [dict(os.environ)]  # Only the end of a process frees what XLA has compiled.
    if places is not None:  # The GPUs are the workers': opening one takes some of its memory.
        with suppress(RuntimeError):  # The program that called this has opened them already.
            tf.config.set_visible_devices([], "GPU")
    reading = space.config.reading
    pairs = None if test is None else read_source(test, reading, two_way=True)
    data = prepare(space.config)
    if pairs is not None:  # All trials share the preprocessor, so a bad row shows now.
        pairs = data.preprocessor.encode(pairs, skip_bad_rows=reading.skip_bad_rows).corpus.pairs
    folder.start(space, data.fingerprints())
    if ended := len(folder.records()):
        logger.info("%d of %d trials have already ended", ended, job.trials)

    trials = tuner.draw(space, job.trials)
    if places is None:
        for trial in trials:
            tuner.run_trial(job, trial, data)
    elif ended < min(job.trials, space.size):
        _lead(job, trials, places, listen)
    return _conclude(job, pairs)


def join(job: Job, chief: Address, workers: int) -> None:
    """Runs workers for another process's chief, until its search is finished."""
    logger.info("joining the chief at %s", chief)
    with WorkerPool(_places(workers), chief, job) as pool:
        while pool.tend():
            time.sleep(_POLL_SECONDS)
    logger.info("the search is finished")


def _lead(
    job: Job, trials: Iterator[Trial], places: list[dict[str, str]], listen: Address | None
) -> None:
    with Chief(trials, job.folder, listen or Address(_LOOPBACK, 0)) as chief:
        host, port = chief.address
        logger.info("the chief listens on %s", chief.address)
        near = Address(_ALL_INTERFACES.get(host, host), port)
        with WorkerPool(places, near, job) as pool:
            while not chief.finished():
                pool.kill(chief.drop_silent_workers())
                pool.tend()
                time.sleep(_POLL_SECONDS)
        if listen:  # Time for the workers of other hosts to hear that it is over.
            time.sleep(3 * protocol.BEAT_SECONDS)


def _places(workers: int) -> list[dict[str, str]]:
    gpus = len(tf.config.list_physical_devices("GPU"))
    if 0 < gpus < workers:
        logger.warning("%d workers share %d GPUs", workers, gpus)
    return worker_environments(workers, gpus, os.environ)


def _conclude(job: Job, test: PairSet | None) -> dict[str, Any]:
    space, folder, trials = job.space, job.folder, job.trials
    records = folder.records()
    if not records:
        raise InputError(f"no trial left a record in {folder.path}.")
    if space.size < trials:
        logger.warning("the space gave only %d different trials", space.size)
    results.write_table(folder.path / layout.TABLE, records)
    results.write_plot(folder.path / layout.PLOT, space, records)
    failed, best = sum(bool(record.failure) for record in records), records[0]
    summary: dict[str, Any] = {
        "trials_done": len(records) - failed,
        "trials_failed": failed,
        "trials_asked": trials,
    }
    if best.failure:
        folder.prune()
        write_json(folder.path / layout.SUMMARY, summary)
        reasons = "; ".join(dict.fromkeys(str(record.failure) for record in records))
        raise InputError(f"all {failed} trials failed ({reasons}). Change the space.")

    publish(folder, best.number)
    folder.prune()
    summary.update(
        best_trial=best.number, best_dev_accuracy=best.dev_accuracy, best_values=best.values
    )
    if test is not None:
        score = evaluate(load(folder.path / layout.BEST), test, space.config.reading)
        summary.update(test_accuracy=score["accuracy"], test_pairs=score["n"])
        if score.get("two_way"):
            summary["test_two_way"] = True
    write_json(folder.path / layout.SUMMARY, summary)
    return summary
