"""Contenders that each have a process of their own, with a thread for each core, and take turns."""

import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import kerasnli

THREADS = len(os.sched_getaffinity(0))

_job: list[Callable] = []  # A worker's own.


class Turn(NamedTuple):
    """One call of a contender's job."""

    seconds: float
    result: Any
    peak_bytes: int  # Of its process, so far.


@contextmanager
def contest(recipes: Mapping[Any, tuple]) -> Iterator[Callable[..., dict[Any, Turn]]]:
    """Yields a function that calls each contender's job in turn, with the same arguments.

    Args:
        recipes: For each contender, a function that makes its job, and that function's arguments.
    """
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        workers = {
            name: stack.enter_context(ProcessPoolExecutor(1, context, _start, recipe))
            for name, recipe in recipes.items()
        }

        def turns(*given: Any) -> dict[Any, Turn]:
            taken = {}
            for name, worker in workers.items():
                taken[name] = worker.submit(_timed, *given).result()
                print(f"{name}: {taken[name].seconds:.1f} s", file=sys.stderr, flush=True)
            return taken

        yield turns


def _start(make: Callable[..., Callable], *arguments: Any) -> None:
    kerasnli.tune_process()  # Its settings of malloc serve the yardsticks too.
    _job.append(make(*arguments))


def _timed(*arguments: Any) -> Turn:
    start = time.perf_counter()
    result = _job[0](*arguments)
    seconds = time.perf_counter() - start
    return Turn(seconds, result, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
