"""What both jobs need of a run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from kerasnli.config import LabelSet, RunConfig
from kerasnli.errors import InputError
from kerasnli.readers.table import excerpt

_PAIRS_AT_A_TIME = 256
_LEAST_ROOM = 16

Item = TypeVar("Item")


class Judgement(NamedTuple):
    """What a model says of a pair."""

    probabilities: np.ndarray  # [labels]
    faults: np.ndarray | None = None  # From a tagger: how likely each hypothesis word is wrong.


class Predictor(Protocol):
    """The part of a `Run` that is used. Of its preprocessor, that is `sizes`, `room` and `tree`."""

    preprocessor: Any

    @property
    def config(self) -> RunConfig: ...

    @property
    def labels(self) -> LabelSet: ...

    def judge(self, premises: list[str], hypotheses: list[str]) -> Sequence[Judgement]: ...


def entailment_index(labels: LabelSet) -> int:
    """Returns the place of entailment among a run's labels, or raises InputError."""
    if (index := labels.respelled.find("entailment")) is None:
        raise InputError(
            f"this needs a run with an entailment label, and its labels are {labels}. "
            "Use shipped or large, or train with a --label-map that names one label entailment."
        )
    return index


def room_beside(run: Predictor, statements: Sequence[str]) -> int:
    """The size of the largest premise that a run can read with any of these hypotheses."""
    sizes = run.preprocessor.sizes(statements)
    if (room := run.preprocessor.room - int(sizes.max())) < _LEAST_ROOM:
        raise InputError(
            f"{excerpt(statements[sizes.argmax()])} has {sizes.max()} word pieces, which leaves "
            "the model no room for a text to compare it with. Split it."
        )
    return room


def scored(
    run: Predictor, jobs: Iterable[tuple[Item, Sequence[tuple[str, str]]]]
) -> Iterator[tuple[Item, list[Judgement]]]:
    """Yields each job's item with what the model says of its pairs.

    Neighbouring jobs go through the model together, and only they are in memory.
    """
    waiting: list[tuple[Item, Sequence[tuple[str, str]]]] = []
    count = 0
    for job in jobs:
        waiting.append(job)
        count += len(job[1])
        if count >= _PAIRS_AT_A_TIME:
            yield from _score(run, waiting)
            waiting, count = [], 0
    yield from _score(run, waiting)


def _score(
    run: Predictor, jobs: Sequence[tuple[Item, Sequence[tuple[str, str]]]]
) -> Iterator[tuple[Item, list[Judgement]]]:
    distinct = list(dict.fromkeys(pair for _, pairs in jobs for pair in pairs))
    found: dict[tuple[str, str], Judgement] = {}
    for start in range(0, len(distinct), 8 * _PAIRS_AT_A_TIME):
        batch = distinct[start : start + 8 * _PAIRS_AT_A_TIME]
        sides = map(list, zip(*batch, strict=True))
        found.update(zip(batch, run.judge(*sides), strict=True))
    for item, pairs in jobs:
        yield item, [found[pair] for pair in pairs]
