"""Joins the rows of different requests into batches, and gives each request a turn in each."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

TURN_SECONDS = 0.3  # About how long a batch takes, and so how long a new request waits.
MAX_BATCH = 256
_FIRST_BUDGET = 2000

Row = tuple[bytes, ...]


class Abandoned(Exception):
    """The client has left."""


@dataclass
class _Job:
    signature: str
    rows: Sequence[Row]
    gone: threading.Event
    taken: int = 0
    answers: list[Any] = field(default_factory=list)
    done: Future[list[Any]] = field(default_factory=Future)


class Batcher:
    """Runs a model in a thread of its own, until `close`.

    Args:
        answer: Takes a signature's name and some rows, and returns an answer for each.
    """

    def __init__(self, answer: Callable[[str, list[Row]], list[Any]]) -> None:
        self._answer, self._changed = answer, threading.Condition()
        self._jobs: deque[_Job] = deque()
        self._budget, self._is_open = float(_FIRST_BUDGET), True  # In bytes of text a batch.
        self._thread = threading.Thread(target=self._work, name="model", daemon=True)
        self._thread.start()

    def submit(self, signature: str, rows: Sequence[Row], gone: threading.Event) -> Future[list]:
        """Queues one or more rows. Once `gone` is set, they are dropped, with `Abandoned`."""
        job = _Job(signature, rows, gone)
        job.done.set_running_or_notify_cancel()
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()
        return job.done

    def close(self) -> None:
        """Finishes what is queued."""
        with self._changed:
            self._is_open = False
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or not self._is_open)
                if not self._jobs:
                    return
                batch = self._take()
            if batch:
                self._run(batch)

    def _take(self) -> list[tuple[_Job, Row]]:
        """A row from each job in turn, of those with the first one's signature."""
        batch: list[tuple[_Job, Row]] = []
        others: list[_Job] = []
        size = 0
        while self._jobs and size < self._budget and len(batch) < MAX_BATCH:
            job = self._jobs.popleft()
            if job.done.done():
                continue
            if job.gone.is_set():
                job.done.set_exception(Abandoned())
            elif batch and job.signature != batch[0][0].signature:
                others.append(job)
            else:
                batch.append((job, job.rows[job.taken]))
                size += _size(job.rows[job.taken])
                job.taken += 1
                if job.taken < len(job.rows):
                    self._jobs.append(job)
        self._jobs.extendleft(reversed(others))
        return batch

    def _run(self, batch: list[tuple[_Job, Row]]) -> None:
        rows, start = [row for _, row in batch], time.perf_counter()
        try:
            answers = self._answer(batch[0][0].signature, rows)
        except Exception as error:
            for job, _ in batch:
                if not job.done.done():
                    job.done.set_exception(error)
            return
        if (size := sum(map(_size, rows))) >= self._budget:
            fitting = size * TURN_SECONDS / (time.perf_counter() - start + 1e-6)
            self._budget = max(_FIRST_BUDGET, min(fitting, 1.5 * self._budget))
        for (job, _), answer in zip(batch, answers, strict=True):
            job.answers.append(answer)
            if len(job.answers) == len(job.rows):
                job.done.set_result(job.answers)


def _size(row: Row) -> int:
    return sum(map(len, row))
