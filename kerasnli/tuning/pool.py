"""The worker processes of one host."""

import contextlib
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import kerasnli
from kerasnli.errors import InputError, Interrupted
from kerasnli.tuning.protocol import Address
from kerasnli.tuning.records import Job
from kerasnli.tuning.worker import CHECKPOINT_SECONDS, RENEW

logger = logging.getLogger(__name__)

# Of one worker, while no trial saves any work. The chief fails a deadly trial before that.
MAX_RESTARTS = 4

# With -P a worker imports nothing from the current folder, where a user may have a `tokenize.py`.
# It takes kerasnli, and only that, from where its parent did.
_PROGRAM = (
    "import sys; sys.path.insert(0, sys.argv[1]); import kerasnli; del sys.path[0]; "
    "import kerasnli.tuning.worker; kerasnli.tuning.worker.main()"
)


def worker_environments(count: int, gpus: int, environ: Mapping[str, str]) -> list[dict[str, str]]:
    """Gives each worker one of the visible GPUs in turn, and its share of the cores."""
    visible = environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:gpus] if visible else [str(number) for number in range(gpus)]
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    environments = []
    for slot in range(count):
        defaults = {"TF_NUM_INTRAOP_THREADS": str(max(1, cores // count)), "TQDM_DISABLE": "1"}
        gpu = {"CUDA_VISIBLE_DEVICES": names[slot % len(names)].strip()} if names else {}
        environments.append({**defaults, **environ, **gpu})
    return environments


class WorkerPool:
    """Starts workers, restarts those that die, and on leaving has them save their work and end."""

    def __init__(self, environments: list[dict[str, str]], chief: Address, job: Job) -> None:
        self._environments, self._chief, self._job = environments, chief, job
        # A restarted worker keeps its id, which tells the chief that it has lost its trial.
        self._ids = [uuid.uuid4().hex for _ in environments]
        self._processes: dict[int, subprocess.Popen] = {}
        self._restarts: Counter[tuple[int, int]] = Counter()
        self._exits = contextlib.ExitStack()

    def __enter__(self) -> "WorkerPool":
        with contextlib.ExitStack() as exits:
            exits.callback(self._stop)
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    previous = signal.signal(number, _interrupt) or signal.SIG_DFL
                    exits.callback(signal.signal, number, previous)
            for slot in range(len(self._ids)):
                self._start(slot)
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: Any) -> None:
        self._exits.close()

    def tend(self) -> bool:
        """Restarts the workers that died, and returns whether any is still running.

        Raises:
            InputError: A worker met an error that a restart would not cure, or keeps dying.
        """
        for slot, process in list(self._processes.items()):
            if process.poll() is None:
                continue
            reason = process.communicate()[0].decode(errors="replace").strip()
            del self._processes[slot]
            if process.returncode == RENEW:
                self._start(slot)
            if process.returncode in (0, RENEW):
                continue
            if reason:
                raise InputError(reason)
            place = (slot, self._job.folder.saved_at())
            self._restarts[place] += 1
            ending = f"worker {slot + 1} ended with status {process.returncode}"
            if self._restarts[place] > MAX_RESTARTS:
                raise InputError(f"{ending}, after {MAX_RESTARTS} restarts without progress.")
            logger.warning("%s; restarting it", ending)
            self._start(slot)
        return bool(self._processes)

    def kill(self, worker_ids: Collection[str]) -> None:
        """Kills those of these workers that are this pool's. A frozen one still locks its trial."""
        for slot, process in self._processes.items():
            if self._ids[slot] in worker_ids:
                process.kill()

    def _start(self, slot: int) -> None:
        process = self._processes[slot] = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, str(Path(kerasnli.__file__).parents[1])],
            env=self._environments[slot],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,  # Ctrl-C reaches only the parent, which passes it on once.
        )
        logger.info("worker %d is process %d", slot + 1, process.pid)
        assert process.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # `tend` will find it dead.
            process.stdin.write(pickle.dumps((self._job, self._chief, self._ids[slot], slot + 1)))

    def _stop(self) -> None:
        for process in self._processes.values():
            assert process.stdin is not None
            process.stdin.close()
        deadline = time.monotonic() + CHECKPOINT_SECONDS
        for process in self._processes.values():
            with process:
                try:
                    process.wait(max(0, deadline - time.monotonic()))
                except subprocess.TimeoutExpired:
                    process.kill()


def _interrupt(number: int, _frame: Any) -> None:
    raise Interrupted(number, "stopped the workers")
