"""What both jobs need of a run, and of a text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from kerasnli.config.reading import label_key
from kerasnli.errors import InputError
from kerasnli.readers.values import as_string
from kerasnli.tasks.passages import size

MAX_CHARACTERS = 500_000  # In a passage, or in a text to classify.
MAX_STATEMENT_SIZE = 160  # About 100 words.
_PAIRS_AT_A_TIME = 256
_ENTAILMENT = ("entailment", "entail", "entails", "entailed")
_BLANK = re.compile("[\\s\ufe00-\ufe0f\ufffd]")

Item = TypeVar("Item")


class Predictor(Protocol):
    """The part of a `Run` that is used."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    def predict(self, premises: list[str], hypotheses: list[str]) -> Sequence[Any]: ...


def entailment_index(labels: Sequence[str]) -> int:
    """Returns the place of entailment among a run's labels, or raises InputError."""
    for index, label in enumerate(labels):
        if label_key(label) in _ENTAILMENT:
            return index
    raise InputError(
        f"this needs a run with an entailment label, and its labels are {','.join(labels)}. "
        "Use shipped or large, or train with a --label-map that names one label entailment."
    )


def read_text(value: Any, role: str) -> str:
    """Returns a passage or the like as it is written, or raises InputError."""
    text = as_string(value, role)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"the {role} is longer than the limit of {MAX_CHARACTERS:,} characters. Split it."
        )
    if not any(character.isprintable() and not _BLANK.match(character) for character in text):
        raise InputError(f"the {role} is empty.")
    return text


def read_statement(value: Any, role: str) -> str:
    """The same for what becomes a hypothesis, which must leave room for a premise."""
    text = read_text(value, role).strip()
    if size(text) > MAX_STATEMENT_SIZE:
        raise InputError(f"the {role} is longer than the limit of about 100 words. Split it.")
    return text


def read_each(values: Iterable[Any], read: Callable[[Any, str], str], role: str) -> list[str]:
    """Applies `read` to each value, and says which one it refused."""
    texts = []
    for number, value in enumerate(values, 1):
        try:
            texts.append(read(value, role))
        except InputError as error:
            raise InputError(f"{role} {number}: {error}") from None
    return texts


def scored(
    run: Predictor, jobs: Iterable[tuple[Item, Sequence[tuple[str, str]]]]
) -> Iterator[tuple[Item, np.ndarray]]:
    """Yields each job's item with the probabilities of its pairs, [pairs, labels].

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
) -> Iterator[tuple[Item, np.ndarray]]:
    distinct = list(dict.fromkeys(pair for _, pairs in jobs for pair in pairs))
    found = {}
    for start in range(0, len(distinct), 8 * _PAIRS_AT_A_TIME):
        batch = distinct[start : start + 8 * _PAIRS_AT_A_TIME]
        sides = ([" ".join(text.split()) for text in side] for side in zip(*batch, strict=True))
        for pair, prediction in zip(batch, run.predict(*sides), strict=True):
            found[pair] = [prediction.probabilities[label] for label in run.labels]
    for item, pairs in jobs:
        yield item, np.array([found[pair] for pair in pairs])
