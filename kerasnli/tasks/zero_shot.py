"""Labels a text by which statement about it it most entails. docs/tasks.md has the method."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kerasnli.config.reading import comma_list
from kerasnli.errors import InputError
from kerasnli.readers.task_inputs import read_each, read_statement
from kerasnli.readers.values import listed
from kerasnli.tasks.passages import Sizes, split_sentences, unwrapped
from kerasnli.tasks.predictor import Predictor, entailment_index, room_beside, scored

TEMPLATE = "This text is about {}."
EMPTY_TEXTS = ("Here is a text.", "It is what it is.", "Something happened.", "N/A")
_CORRECTION = 0.5
_PART_SIZE = 200  # In word pieces: about 150 words.
_LEAST = 1e-7


@dataclass(frozen=True)
class Classification:
    """A text's best label, and each label's score. They sum to 1, unless `multi_label`."""

    label: str
    scores: dict[str, float]


class ZeroShot:
    """Labels and a template, checked.

    Args:
        labels: Plain words, as a list or in one string that is a row of CSV.
        template: A sentence with {} where the label goes.
        multi_label: Whether each label is scored alone.
    """

    def __init__(self, labels: str | Iterable[str], template: str, multi_label: bool) -> None:
        if isinstance(labels, str):
            labels = comma_list(labels, "--labels")
        given = listed(labels, "labels") if hasattr(labels, "shape") else labels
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
            unwrapped(read_statement(template.replace("{}", label), "template with its label"))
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
        most = min(_PART_SIZE, room_beside(run, self._statements))
        parted = (_parts(text, run.preprocessor.sizes, most) for text in texts)
        jobs = ((None, [(p, s) for p in parts for s in self._statements]) for parts in parted)
        for _, judgements in scored(run, jobs):
            probabilities = np.array([each.probabilities for each in judgements], np.float64)
            entailed = probabilities[:, column]
            others = np.delete(probabilities, column, axis=1).sum(axis=1)
            yield np.log((entailed + _LEAST) / (others + _LEAST)).reshape(-1, len(self.labels))


def _parts(text: str, sizes: Sizes, most: int) -> list[str]:
    """The text, or if it is long, runs of its sentences that a model can read at once."""
    if sizes([whole := unwrapped(text)])[0] <= most:
        return [whole]
    parts: list[str] = []
    room = 0
    for sentence in split_sentences(text, sizes, most):
        if sentence.size < room:
            parts[-1] += f" {sentence.text}"
            room -= sentence.size + 1
        else:
            parts.append(sentence.text)
            room = most - sentence.size
    return parts or [whole[: most // 8]]  # It has only symbols.
