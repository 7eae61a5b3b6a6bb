"""A worker's process, which `WorkerPool` starts.

It reads its job as one line of JSON on standard input, and stops when that input is closed. It
exits with 0 when the search is finished. If a restart would not help, it first writes the reason
to standard output.
"""

import functools
import json
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from kerasnli.config import RunConfig
from kerasnli.errors import InputError
from kerasnli.runtime import import_tensorflow_quietly, tune_process
from kerasnli.tuning import heartbeat
from kerasnli.tuning.folder import SearchFolder
from kerasnli.tuning.heartbeat import Address
from kerasnli.tuning.space import Space

CHECKPOINT_SECONDS = 30.0  # How long a worker that must stop may take to save its trial.


def main() -> None:
    """Runs the job on standard input."""
    job = json.loads(sys.stdin.buffer.readline())
    logging.basicConfig(format=f"worker {job['slot']}: %(message)s")
    logging.getLogger("kerasnli").setLevel(logging.INFO)
    threading.Thread(target=_watch_parent, daemon=True).start()
    try:
        _work(job)
    except (InputError, OSError) as error:
        print(error, flush=True)
        os._exit(2)
    except KeyboardInterrupt:
        os._exit(1)
    os._exit(0)  # Without waiting for the watchers, or for gRPC's threads.


def _work(job: dict[str, Any]) -> None:
    chief, folder = Address.parse(job["chief"]), SearchFolder(Path(job["out"]))
    answers = heartbeat.answers(chief, job["id"])
    token = next(answers, None)
    if token is None:
        raise InputError(f"no chief answers at {chief}.")
    if token == heartbeat.FINISHED:
        return
    if not (folder.path / token).is_dir():
        raise InputError(
            f"{folder.path} is not the folder of the chief at {chief}. "
            "All hosts need the same --out, on a shared file system."
        )
    threading.Thread(target=_watch_chief, args=(chief, answers, token), daemon=True).start()
    space = Space(RunConfig.from_dict(job["config"], job["said"]), job["space"])
    space = folder.continued(space)

    os.environ["KERASTUNER_ORACLE_IP"] = chief.host
    os.environ["KERASTUNER_ORACLE_PORT"] = str(chief.port)
    os.environ["KERASTUNER_TUNER_ID"] = job["id"]
    os.environ.update(no_grpc_proxy=chief.host.strip("[]"))
    tune_process()
    import_tensorflow_quietly()
    from kerasnli.training.preparation import prepare
    from kerasnli.training.trainer import train
    from kerasnli.tuning.tuner import ResumableSearch

    data = prepare(space.config)
    folder.continued(space, data.fingerprints())
    fit = functools.partial(train, data=data, checkpoint_minutes=job["checkpoint_minutes"])
    scratch = folder.path / token / f"{job['id']}-{os.getpid()}"
    ResumableSearch(space, folder, job["trials"], fit, scratch).run()


def _watch_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when the parent closes the pipe, or dies.
    _stop()


def _watch_chief(chief: Address, answers: Iterator[str], token: str) -> None:
    try:
        for answer in answers:
            if answer == heartbeat.FINISHED:
                os._exit(0)
            if answer != token:  # A new chief knows nothing of this worker's trial.
                return
        print(f"the chief at {chief} is gone. Start it again, and then join it.", flush=True)
    finally:
        _stop()


def _stop() -> NoReturn:
    os.kill(os.getpid(), signal.SIGTERM)  # A running trial takes a checkpoint first.
    time.sleep(CHECKPOINT_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
