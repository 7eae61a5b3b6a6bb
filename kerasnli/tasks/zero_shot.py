"""Labels a text by which statement about it it most entails. docs/tasks.md has the method."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kerasnli.errors import InputError
from kerasnli.tasks.passages import size, split_sentences
from kerasnli.tasks.scoring import Predictor, entailment_index, read_each, read_statement, scored

TEMPLATE = "This text is about {}."
EMPTY_TEXTS = ("Here is a text.", "It is what it is.", "Something happened.", "N/A")
_CORRECTION = 0.5
_PART_SIZE = 200  # About 130 words.
_LEAST = 1e-7


@dataclass(frozen=True)
class Classification:
    """A text's best label, and each label's score. They sum to 1, unless `multi_label`."""

    label: str
    scores: dict[str, float]


class ZeroShot:
    """Labels and a template, checked.

    Args:
        labels: Plain words, as a list or in one string with commas between them.
        template: A sentence with {} where the label goes.
        multi_label: Whether each label is scored alone.
    """

    def __init__(self, labels: str | Iterable[str], template: str, multi_label: bool) -> None:
        given = labels.split(",") if isinstance(labels, str) else labels
        self.labels, self._multi_label = read_each(given, read_statement, "label"), multi_label
        if not isinstance(template, str) or "{}" not in template:
            raise InputError(f'the template needs {{}} where the label goes, as in "{TEMPLATE}"')
        keys = Counter(" ".join(label.casefold().split()) for label in self.labels)
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise InputError(f'the label "{repeated[0]}" is repeated.')
        if len(self.labels) < (1 if multi_label else 2):
            raise InputError(
                "give two or more labels to choose from. --multi-label scores a single one."
            )
        self._statements = [
            read_statement(template.replace("{}", label), "template with its label")
            for label in self.labels
        ]

    def classify_each(self, run: Predictor, texts: Iterable[str]) -> Iterator[Classification]:
        """Yields the result of each text, which has been read, as it is found."""
        # Some labels are entailed by almost anything. Texts that say nothing show which.
        readiness = np.mean(list(self.log_odds(run, EMPTY_TEXTS)), axis=(0, 1))
        for odds in self.log_odds(run, texts):
            if self._multi_label:  # It is enough for one part to be about a label.
                scores = 1 / (1 + np.exp(-odds.max(axis=0)))
            else:
                scores = np.exp(odds.mean(axis=0) - _CORRECTION * readiness)
                scores /= scores.sum()
            named = dict(zip(self.labels, scores.tolist(), strict=True))
            yield Classification(self.labels[scores.argmax()], named)

    def log_odds(self, run: Predictor, texts: Iterable[str]) -> Iterator[np.ndarray]:
        """Yields each text's log-odds of entailment, [its parts, labels]."""
        column = entailment_index(run.labels)
        jobs = ((None, [(p, s) for p in _parts(text) for s in self._statements]) for text in texts)
        for _, probabilities in scored(run, jobs):
            entailed = probabilities[:, column]
            others = np.delete(probabilities, column, axis=1).sum(axis=1)
            yield np.log((entailed + _LEAST) / (others + _LEAST)).reshape(-1, len(self.labels))


def _parts(text: str) -> list[str]:
    """The text, or if it is long, runs of its sentences that a model can read at once."""
    if size(text) <= _PART_SIZE:
        return [text]
    parts: list[str] = []
    for start, end in split_sentences(text):
        sentence = text[start:end]
        if parts and size(parts[-1]) + size(sentence) <= _PART_SIZE:
            parts[-1] += f" {sentence}"
        else:
            parts.append(sentence)
    return parts or [text.strip()[:_PART_SIZE]]  # It has only symbols.
