"""Checks claims against a passage. docs/tasks.md says how the rule was chosen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from kerasnli.config import LabelSet
from kerasnli.tasks.phrases import unsupported_phrases
from kerasnli.tasks.predictor import Predictor, entailment_index, scored
from kerasnli.tasks.shortlist import Candidate, Index, Place, terms_of
from kerasnli.tasks.statements import Statement, statements

SKIPPED = "skipped"

Passages = tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    """A part of a passage: `passages[passage][start:end] == text`."""

    text: str
    start: int
    end: int
    passage: int


@dataclass(frozen=True)
class Phrase:
    """A part of a claim: `claim[start:end] == text`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class SentenceVerdict(Phrase):
    """What the passages say of one sentence. One that states nothing is "skipped"."""

    label: str = SKIPPED
    probabilities: dict[str, float] = field(default_factory=dict)
    evidence: list[Evidence] = field(default_factory=list)
    unsupported: list[Phrase] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    """What the passages say of a claim: that of its worst sentence.

    Attributes:
        evidence: That sentence's main place. For a neutral one, it is the nearest.
        support: The share of the checked sentences that are entailed.
    """

    claim: str
    label: str
    probabilities: dict[str, float]
    evidence: Evidence
    support: float
    sentences: list[SentenceVerdict]


class Question(NamedTuple):
    """A claim, ready for the model. Each reading of each statement has a shortlist."""

    passages: Passages
    sources: Index
    claim: str
    statements: list[Statement]
    shortlists: dict[str, list[Candidate]]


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
    for question, probabilities in weighed(run, rows):
        yield verdict_on(question, probabilities, run.labels)


def weighed(
    run: Predictor, rows: Iterable[tuple[Passages, str]]
) -> Iterator[tuple[Question, np.ndarray]]:
    """Yields each row's question, and the model's probabilities for all of its candidates."""
    sizes, most = run.preprocessor.sizes, run.preprocessor.room // 2
    index_of = lru_cache(maxsize=4)(Index)

    def job(passages: Passages, claim: str) -> tuple[Question, list[tuple[str, str]]]:
        index, stated = index_of(passages, sizes, most), statements(claim, sizes, most)
        lists = {text: index.shortlist(text) for each in stated for text in each.readings}
        pairs = [(found.text, text) for text, shortlist in lists.items() for found in shortlist]
        return Question(passages, index, claim, stated, lists), pairs

    return scored(run, starmap(job, rows))


def verdict_on(
    question: Question, probabilities: np.ndarray, labels: LabelSet, rule: Rule = RULE
) -> Verdict:
    """Puts the model's answers together."""
    lists, column = question.shortlists, entailment_index(labels)
    parts = np.split(probabilities, np.cumsum([len(each) for each in lists.values()], dtype=int))
    decided = {t: decide(lists[t], p, labels, rule) for t, p in zip(lists, parts, strict=False)}
    sentences: list[SentenceVerdict] = []
    for statement in question.statements:
        # After a sentence that is unsupported, a reading of both would say nothing of this one.
        is_led = bool(sentences) and sentences[-1].label == labels[column]
        readings = [decided[text] for text in statement.readings[: 1 + is_led]]
        worst = min(readings, key=lambda reading: reading[1][column], default=None)
        sentences.append(_sentence(question, statement, worst, labels))

    checked = [sentence for sentence in sentences if sentence.probabilities]
    if not checked:  # It states nothing, and so nothing is confirmed.
        neutral = labels.find("neutral")
        label = labels[int(column == 0) if neutral is None else neutral]
        nearest = _evidence(question, question.sources.shortlist(question.claim)[0].places[0])
        named = {name: float(name == label) for name in labels}
        return Verdict(question.claim, label, named, nearest, 0.0, sentences)

    def gravity(sentence: SentenceVerdict) -> tuple[bool, bool, float]:
        is_denied = labels.find(sentence.label) == labels.find("contradiction")
        return is_denied, sentence.label != labels[column], -sentence.probabilities[labels[column]]

    top = max(checked, key=gravity)
    support = sum(sentence.label == labels[column] for sentence in checked) / len(checked)
    return Verdict(
        question.claim, top.label, top.probabilities, top.evidence[0], support, sentences
    )


def _sentence(
    question: Question,
    statement: Statement,
    decided: tuple[Candidate, np.ndarray] | None,
    labels: LabelSet,
) -> SentenceVerdict:
    claim, (start, end) = question.claim, statement[:2]
    if decided is None:
        return SentenceVerdict(claim[start:end], start, end)
    candidate, probabilities = decided
    best, wrong = int(probabilities.argmax()), []
    if best != entailment_index(labels):
        wrong = unsupported_phrases(statement.stated, question.sources, terms_of(candidate.text))
    return SentenceVerdict(
        *(claim[start:end], start, end, labels[best]),
        probabilities=dict(zip(labels, probabilities.tolist(), strict=True)),
        evidence=[_evidence(question, place) for place in candidate.places],
        unsupported=[Phrase(claim[first:last], first, last) for first, last in wrong],
    )


def _evidence(question: Question, place: Place) -> Evidence:
    passage, start, end = place
    return Evidence(question.passages[passage][start:end], start, end, passage)


def decide(
    candidates: Sequence[Candidate],
    probabilities: np.ndarray,
    labels: LabelSet,
    rule: Rule = RULE,
) -> tuple[Candidate, np.ndarray]:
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
    return candidates[best], probabilities[best]
