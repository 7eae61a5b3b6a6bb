"""Checks claims against a passage. docs/tasks.md has the steps."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from kerasnli.tasks.evidence import Candidate, Place
from kerasnli.tasks.phrases import lacking_phrases, tagged_phrases
from kerasnli.tasks.predictor import Judgement, Predictor, entailment_index, scored
from kerasnli.tasks.questions import Passages, Question, questions
from kerasnli.tasks.statements import Statement
from kerasnli.tasks.terms import Concordance

SKIPPED = "skipped"

_Decision = tuple[str, Candidate, Judgement]  # A reading, its premise, and what the model said.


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


def check_each(run: Predictor, rows: Iterable[tuple[Passages, str]]) -> Iterator[Verdict]:
    """Yields a verdict for each row's passages and claim, which have been read, as it is found."""
    entailment_index(run.labels)
    asked = questions(rows, run.preprocessor, run.config.preset.reads_documents)
    for question, judgements in scored(run, ((each, each.pairs) for each in asked)):
        yield _verdict(run, question, dict(zip(question.pairs, judgements, strict=True)))


def _verdict(
    run: Predictor, question: Question, judged: Mapping[tuple[str, str], Judgement]
) -> Verdict:
    labels, column = run.labels, entailment_index(run.labels)

    def decided(reading: str) -> _Decision:
        """The fullest candidate decides, unless a shorter one is enough to support the reading."""
        each = [(reading, c, judged[c.text, reading]) for c in question.candidates[reading]]
        return next((d for d in each if d[2].probabilities.argmax() == column), each[0])

    sentences: list[SentenceVerdict] = []
    for statement in question.statements:
        # After a sentence that is unsupported, a reading of both would say nothing of this one.
        is_led = bool(sentences) and sentences[-1].label == labels[column]
        readings = map(decided, statement.readings[: 1 + is_led])
        worst = min(readings, key=lambda d: d[2].probabilities[column], default=None)
        sentences.append(_sentence(run, question, statement, worst))

    checked = [sentence for sentence in sentences if sentence.probabilities]
    if not checked:  # It states nothing, and so nothing is confirmed.
        neutral = labels.find("neutral")
        label = labels[int(column == 0) if neutral is None else neutral]
        place = question.sources.candidates(question.claim, wide=False)[0].places[0]
        named = {name: float(name == label) for name in labels}
        return Verdict(question.claim, label, named, _evidence(question, place), 0.0, sentences)

    def gravity(sentence: SentenceVerdict) -> tuple[bool, bool, float]:
        is_denied = labels.find(sentence.label) == labels.find("contradiction")
        return is_denied, sentence.label != labels[column], -sentence.probabilities[labels[column]]

    top = max(checked, key=gravity)
    support = sum(sentence.label == labels[column] for sentence in checked) / len(checked)
    return Verdict(
        question.claim, top.label, top.probabilities, top.evidence[0], support, sentences
    )


def _sentence(
    run: Predictor, question: Question, statement: Statement, decided: _Decision | None
) -> SentenceVerdict:
    claim, (start, end), labels = question.claim, statement[:2], run.labels
    if decided is None:
        return SentenceVerdict(claim[start:end], start, end)
    reading, candidate, (probabilities, faults) = decided
    best = int(probabilities.argmax())
    if best == entailment_index(labels):
        wrong = []
    elif faults is None:
        sources = question.sources.concordance, Concordance([candidate.text])
        wrong = lacking_phrases(statement.stated, *sources)
    else:
        wrong = tagged_phrases(statement.stated, reading, run.preprocessor.tree(reading), faults)
    return SentenceVerdict(
        *(claim[start:end], start, end, labels[best]),
        probabilities=dict(zip(labels, probabilities.tolist(), strict=True)),
        evidence=[_evidence(question, place) for place in candidate.places],
        unsupported=[Phrase(claim[first:last], first, last) for first, last in wrong],
    )


def _evidence(question: Question, place: Place) -> Evidence:
    passage, start, end = place
    return Evidence(question.passages[passage][start:end], start, end, passage)
