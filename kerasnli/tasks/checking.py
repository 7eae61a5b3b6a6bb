"""Checks claims against a passage. docs/tasks.md says how the rule was chosen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from kerasnli.config.reading import label_key
from kerasnli.errors import InputError
from kerasnli.tasks.scoring import Predictor, entailment_index, read_text, scored
from kerasnli.tasks.shortlist import Candidate, Index


@dataclass(frozen=True)
class Evidence:
    """A part of a passage: `passage[start:end] == text`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Verdict:
    """What a passage says of a claim, and where. A neutral claim gets the nearest place."""

    claim: str
    label: str
    probabilities: dict[str, float]
    evidence: Evidence


class Rule(NamedTuple):
    """What speaks for a candidate as the evidence, beside the share of the claim's words in it."""

    entailment: float = 0.4  # Times its probability.
    contradiction: float = 0.2
    sentence: float = -0.05  # For each after the first.
    on_topic: float = 0.2  # With a smaller share of the claim's content, contradiction is doubted.


RULE = Rule()


def read_passage(value: Any) -> str:
    """Returns a passage as it is written, or raises InputError."""
    passage = read_text(value, "passage")
    if not any(map(str.isalnum, passage)):
        raise InputError("the passage has no words.")
    return passage


def check_each(run: Predictor, rows: Iterable[tuple[str, str]]) -> Iterator[Verdict]:
    """Yields a verdict for each passage and claim, which have been read, as it is found."""
    entailment_index(run.labels)
    for (passage, claim, candidates), probabilities in weighed(run, rows):
        best, chosen = decide(candidates, probabilities, run.labels)
        start, end = candidates[best].span
        named = dict(zip(run.labels, chosen.tolist(), strict=True))
        evidence = Evidence(passage[start:end], start, end)
        yield Verdict(claim, run.labels[chosen.argmax()], named, evidence)


def weighed(
    run: Predictor, rows: Iterable[tuple[str, str]]
) -> Iterator[tuple[tuple[str, str, list[Candidate]], np.ndarray]]:
    """Yields each row with its shortlist, and the model's probabilities for each candidate."""
    index = lru_cache(maxsize=4)(Index)
    listed = ((passage, claim, index(passage).shortlist(claim)) for passage, claim in rows)
    jobs = ((row, [(row[0][slice(*found.span)], row[1]) for found in row[2]]) for row in listed)
    return scored(run, jobs)


def decide(
    candidates: Sequence[Candidate],
    probabilities: np.ndarray,
    labels: Sequence[str],
    rule: Rule = RULE,
) -> tuple[int, np.ndarray]:
    """Returns which candidate is the evidence, and the verdict's probabilities.

    Models call unrelated sentences contradictions. So the words that a candidate shares with the
    claim count beside the model's answer, and without any a contradiction becomes neutral.
    """
    sentences, overlap, topical = np.array([found[1:] for found in candidates]).T
    merit = overlap + rule.sentence * (sentences - 1)
    merit += rule.entailment * probabilities[:, entailment_index(labels)]
    keys, probabilities = list(map(label_key, labels)), probabilities.copy()
    if {"neutral", "contradiction"} <= set(keys):
        neutral, contradiction = keys.index("neutral"), keys.index("contradiction")
        doubted = probabilities[:, contradiction] * np.maximum(1 - topical / rule.on_topic, 0)
        probabilities[:, contradiction] -= doubted
        probabilities[:, neutral] += doubted
        merit += rule.contradiction * probabilities[:, contradiction]
    best = int(merit.argmax())
    return best, probabilities[best]
