"""A worker's process, which `WorkerPool` starts.

It reads its job from its parent on standard input, and stops when that input is closed. It
exits with 0 when the search is finished. If a restart would not help, it first writes the reason
to standard output.
"""

import dataclasses
import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import NoReturn

from kerasnli.errors import InputError
from kerasnli.runtime import import_tensorflow_quietly, tune_process
from kerasnli.tuning import protocol
from kerasnli.tuning.protocol import Address
from kerasnli.tuning.records import Job

RENEW = 75  # The status with which a worker asks to be started again.
CHECKPOINT_SECONDS = 30.0  # How long a worker that must stop may take to save its trial.


def main() -> None:
    """Runs the job on standard input."""
    job, chief, worker_id, slot = pickle.load(sys.stdin.buffer)
    logging.basicConfig(format=f"worker {slot}: %(message)s")
    logging.getLogger("kerasnli").setLevel(logging.INFO)
    threading.Thread(target=_watch_parent, daemon=True).start()
    try:
        _work(job, chief, worker_id)
    except (InputError, OSError) as error:
        print(error, flush=True)
        os._exit(2)
    except KeyboardInterrupt:
        os._exit(1)
    os._exit(0)  # Without waiting for the watchers, or for gRPC's threads.


def _work(job: Job, chief: Address, worker_id: str) -> None:
    folder, answers = job.folder, protocol.answers(chief, job.folder.path, worker_id)
    token = next(answers, None)
    if token is None:
        raise InputError(f"no chief answers at {chief}.")
    if token == protocol.FINISHED:
        return
    threading.Thread(target=_watch_chief, args=(chief, answers, token), daemon=True).start()
    job = dataclasses.replace(job, space=folder.continued(job.space))

    tune_process()
    import_tensorflow_quietly()
    from kerasnli.models.single_trace import compiles
    from kerasnli.training.preparation import prepare
    from kerasnli.tuning.tuner import run_trial

    data = prepare(job.space.config)
    folder.start(job.space, data.fingerprints())
    for trial in protocol.trials(chief, folder.path, worker_id):
        run_trial(job, trial, data)
        if compiles(job.space.config.xla):  # Nothing else frees what XLA has compiled.
            os._exit(RENEW)


def _watch_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when the parent closes the pipe, or dies.
    _stop()


def _watch_chief(chief: Address, answers: Iterator[str], token: str) -> None:
    try:
        for answer in answers:
            if answer == protocol.FINISHED:
                os._exit(0)
            if answer != token:  # A new chief knows nothing of this worker's trial.
                return
        print(f"the chief at {chief} is gone. Start it again, and then join it.", flush=True)
    except InputError as error:
        print(error, flush=True)
    finally:
        _stop()


def _stop() -> NoReturn:
    os.kill(os.getpid(), signal.SIGTERM)  # A running trial takes a checkpoint first.
    time.sleep(CHECKPOINT_SECONDS)
    os._exit(1)
