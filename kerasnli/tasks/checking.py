"""Checks claims against a passage. docs/tasks.md says how the rule was chosen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from kerasnli.config import LabelSet
from kerasnli.tasks.passages import unwrapped
from kerasnli.tasks.predictor import Predictor, entailment_index, room_beside, scored
from kerasnli.tasks.shortlist import MAX_SIZE, Candidate, Index

Passages = tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    """A part of a passage: `passages[passage][start:end] == text`."""

    text: str
    start: int
    end: int
    passage: int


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


def check_each(run: Predictor, rows: Iterable[tuple[Passages, str]]) -> Iterator[Verdict]:
    """Yields a verdict for each row's passages and claim, which have been read, as it is found."""
    entailment_index(run.labels)
    for (passages, claim, candidates), probabilities in weighed(run, rows):
        best, chosen = decide(candidates, probabilities, run.labels)
        passage, start, end = candidates[best][:3]
        named = dict(zip(run.labels, chosen.tolist(), strict=True))
        evidence = Evidence(passages[passage][start:end], start, end, passage)
        yield Verdict(claim, run.labels[chosen.argmax()], named, evidence)


def weighed(
    run: Predictor, rows: Iterable[tuple[Passages, str]]
) -> Iterator[tuple[tuple[Passages, str, list[Candidate]], np.ndarray]]:
    """Yields each row with its shortlist, and the model's probabilities for each candidate."""
    index = lru_cache(maxsize=4)(Index)

    def job(passages: Passages, claim: str) -> tuple[Any, list[tuple[str, str]]]:
        stated = unwrapped(claim)
        most = min(MAX_SIZE, room_beside(run, [stated]))
        candidates = index(passages, run.preprocessor.sizes, most).shortlist(stated)
        return (passages, claim, candidates), [(found.text, stated) for found in candidates]

    return scored(run, starmap(job, rows))


def decide(
    candidates: Sequence[Candidate],
    probabilities: np.ndarray,
    labels: LabelSet,
    rule: Rule = RULE,
) -> tuple[int, np.ndarray]:
    """Returns which candidate is the evidence, and the verdict's probabilities.

    Models call unrelated sentences contradictions. So the words that a candidate shares with the
    claim count beside the model's answer, and without any a contradiction becomes neutral.
    """
    sentences, overlap, topical = np.array([found[-3:] for found in candidates]).T
    merit = overlap + rule.sentence * (sentences - 1)
    merit += rule.entailment * probabilities[:, entailment_index(labels)]
    probabilities = probabilities.copy()
    neutral, contradiction = labels.find("neutral"), labels.find("contradiction")
    if neutral is not None and contradiction is not None:
        doubted = probabilities[:, contradiction] * np.maximum(1 - topical / rule.on_topic, 0)
        probabilities[:, contradiction] -= doubted
        probabilities[:, neutral] += doubted
        merit += rule.contradiction * probabilities[:, contradiction]
    best = int(merit.argmax())
    return best, probabilities[best]
