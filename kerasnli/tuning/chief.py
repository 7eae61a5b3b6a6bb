"""The server that deals a search's trials out to its workers.

KerasTuner's own chief cannot be stopped, and waits for a dead worker for ever.
"""

import itertools
import logging
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kerasnli.tuning import protocol
from kerasnli.tuning.protocol import Address
from kerasnli.tuning.records import SearchFolder, TrialRecord
from kerasnli.tuning.space import Trial

logger = logging.getLogger(__name__)

MAX_DEATHS = 3  # Of one trial's workers, with no checkpoint between them.


class Chief:
    """Gives each worker one trial at a time, and that of a worker that died to the next that asks.

    Attributes:
        address: Where it listens, with the port that it got if it asked for 0.
    """

    def __init__(self, trials: Iterator[Trial], folder: SearchFolder, listen: Address) -> None:
        self._undealt, self._folder, self._token = trials, folder, uuid.uuid4().hex
        self._queue: list[Trial] = []
        self._held: dict[str, Trial] = {}
        self._heard_at: dict[str, float] = {}
        self._deaths: Counter[tuple[int, int]] = Counter()
        self._thread = ThreadPoolExecutor(1)  # The only one that touches the above.
        calls: dict[str, Callable] = {
            protocol.HEARTBEAT: self._heartbeat,
            protocol.NEXT_TRIAL: self._next_trial,
        }
        self._server, self.address = protocol.make_server(listen, folder.path, calls, self._thread)

    def __enter__(self) -> "Chief":
        self._server.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._server.stop(grace=1).wait()
        self._thread.shutdown()
        (self._folder.path / protocol.SECRET).unlink(missing_ok=True)

    def finished(self) -> bool:
        """Whether every trial has ended."""
        return self._thread.submit(self._finished).result()

    def drop_silent_workers(self) -> list[str]:
        """Requeues the trials of workers that send no more heartbeats, and returns their ids."""
        return self._thread.submit(self._drop_silent_workers).result()

    def _heartbeat(self, worker_id: str) -> str:
        self._heard_at[worker_id] = time.monotonic()
        return protocol.FINISHED if self._finished() else self._token

    def _next_trial(self, worker_id: str, ended: int | None) -> Trial | None:
        self._heard_at[worker_id] = time.monotonic()
        self._take_back(worker_id, ended)  # A restarted worker has not ended the trial it holds.
        if self._has_waiting():
            self._held[worker_id] = self._queue.pop()
        return self._held.get(worker_id)

    def _has_waiting(self) -> bool:
        self._queue = self._queue or list(itertools.islice(self._undealt, 1))
        return bool(self._queue)

    def _finished(self) -> bool:
        return not (self._held or self._has_waiting())

    def _drop_silent_workers(self) -> list[str]:
        limit = time.monotonic() - protocol.WORKER_SILENCE_SECONDS
        silent = [worker_id for worker_id, at in self._heard_at.items() if at < limit]
        for worker_id in silent:
            del self._heard_at[worker_id]
            self._take_back(worker_id)
        return silent

    def _take_back(self, worker_id: str, ended: int | None = None) -> None:
        trial = self._held.pop(worker_id, None)
        if trial is None or trial.number == ended or self._folder.has_ended(trial.number):
            return
        place = (trial.number, self._folder.saved_at(trial.number))
        self._deaths[place] += 1
        if self._deaths[place] < MAX_DEATHS:
            self._queue.append(trial)
            logger.warning("trial %d lost its worker, and is queued again", trial.number)
        else:
            self._folder.add(TrialRecord(*trial, failure=f"its worker died {MAX_DEATHS} times"))
            logger.warning("trial %d failed: its worker died %d times", trial.number, MAX_DEATHS)
