"""Gathers the sentences that bear on a claim, by the words that they share with it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kerasnli.tasks.documents import premises
from kerasnli.tasks.figures import spelt_as
from kerasnli.tasks.passages import Sizes
from kerasnli.tasks.terms import FUNCTION_WORDS, Concordance, stem, words_of

BUDGET = 160  # The size to which a gathered premise is filled up.
# The most sentences that are picked to cover a claim, and their size.
_GATHERED, _COVER = 4, BUDGET
_WIDELY_GATHERED, _WIDE_COVER = 6, 250  # The same, for a model that reads long premises.
_LEAST_GAIN = 0.05  # The share of a claim that such a sentence must add.
_COVERED = 0.9  # Where they hold this share of it, only sentences much like it fill the budget.
_MUCH_LIKE = 0.25
_NEIGHBOUR = 0.12  # What standing beside a picked sentence counts for, as a share of the claim.
_FILLERS = 24  # How many are tried.
_FUNCTION_WEIGHT = 0.15


class Place(NamedTuple):
    """`passages[passage][start:end]`"""

    passage: int
    start: int
    end: int


class Candidate(NamedTuple):
    """What a model reads as a claim's premise."""

    places: list[Place]  # Of the sentences that cover the claim. The one with most of it is first.
    text: str  # On one line.


class Index:
    """Some passages' sentences, and those in which each word stands.

    Args:
        sizes: Measures texts as the model does.
        most: The size of the largest candidate.
    """

    def __init__(self, passages: Sequence[str], sizes: Sizes, most: int) -> None:
        split = [premises(passage, sizes, most) for passage in passages]
        self._sentences, self._most = [sentence for own in split for sentence in own], most
        self._passage = np.repeat(np.arange(len(split)), list(map(len, split)))
        self._sizes = np.array([sentence.size + 1 for sentence in self._sentences])
        self._heading_sizes = sizes([sentence.heading for sentence in self._sentences])
        self._measure, self._budget = sizes, min(BUDGET, most)
        self.concordance = Concordance(sentence.text for sentence in self._sentences)

    def candidates(self, claim: str, wide: bool) -> list[Candidate]:
        """The sentences that cover most of a claim, in the passages' order, and the best alone.

        Args:
            wide: Whether the model has learnt to read long premises. It then gets only one, which
                is filled up with what is near those sentences or like the claim.
        """
        words, count = words_of(claim), len(self._sentences)
        stems = list(map(stem, words))
        terms = list(dict.fromkeys(stems))
        holds = np.zeros((count, len(terms)), bool)
        for term, holders in zip(stems, self.concordance.holders(words), strict=True):
            holds[holders, terms.index(term)] = True
        weights = np.log((count + 10) / (holds.sum(axis=0) + 0.5))
        weights *= [_FUNCTION_WEIGHT if term in FUNCTION_WORDS else 1 for term in terms]
        weights /= weights.sum() or 1

        limits = (_WIDELY_GATHERED, _WIDE_COVER) if wide else (_GATHERED, _COVER)
        picked, found = self._covering(holds, weights, *limits), []
        for chosen in [picked, picked[:1]] if picked[1:] and not wide else [picked]:
            numbers = self._with_needed(chosen)
            read = self._filled(numbers, holds, weights) if wide else numbers
            if holds[numbers].any(axis=0) @ weights < _COVERED:
                # The rest may be said in other words, by a sentence that goes on from one of them.
                going_on = (n for n in read if n - 1 in numbers and -1 in self._sentences[n].needs)
                numbers = sorted({*numbers, *going_on})
            text = self._spelt(claim, read)
            found.append(Candidate(self._places(numbers, holds, weights), text))
        return found

    def _covering(self, holds: np.ndarray, weights: np.ndarray, count: int, size: int) -> list[int]:
        """Picks, again and again, the sentence with most of the words that are still missing."""
        chosen: list[int] = []
        while len(chosen) < count:
            room = min(size, self._most) - self._size(chosen) if chosen else self._most + 1
            gains = np.where(self._sizes <= room, holds @ weights - 1e-4 * np.log(self._sizes), -1)
            best = int(gains.argmax())
            if chosen and gains[best] < _LEAST_GAIN:
                break
            chosen.append(best)
            weights = weights * ~holds[best]
        return chosen

    def _with_needed(self, chosen: Sequence[int]) -> list[int]:
        """Adds the neighbours without which the sentences mislead, as far as there is room."""
        numbers = set(chosen)
        for needed in (n + step for n in chosen for step in self._sentences[n].needs):
            if self._size(numbers | {needed}) <= self._most:
                numbers.add(needed)
        return sorted(numbers)

    def _filled(self, numbers: list[int], holds: np.ndarray, weights: np.ndarray) -> list[int]:
        everything = range(len(holds))
        if len(holds) <= self._budget and self._size(everything) <= self._budget:
            return list(everything)
        merit, filled = holds @ weights, set(numbers)
        merit[[n + step for n in numbers for step in (-1, 1) if n + step in everything]] += (
            _NEIGHBOUR
        )
        is_covered = holds[numbers].any(axis=0) @ weights >= _COVERED
        for number in np.argsort(-merit, kind="stable")[:_FILLERS].tolist():
            more = filled | {number, *(number + step for step in self._sentences[number].needs)}
            if merit[number] >= _MUCH_LIKE * is_covered and self._size(more) <= self._budget:
                filled = more
        return sorted(filled)

    def _repeats(self, numbers: Iterable[int]) -> list[tuple[int, bool]]:
        """The sentences in order, and whether each has the heading of the one before it."""
        ordered = sorted(numbers)
        headings = [None, *(self._sentences[number].heading for number in ordered)]
        return [(number, headings[n] == headings[n + 1]) for n, number in enumerate(ordered)]

    def _size(self, numbers: Iterable[int]) -> int:
        return sum(
            self._sizes[n] - again * self._heading_sizes[n] for n, again in self._repeats(numbers)
        )

    def _text(self, numbers: list[int]) -> str:
        texts = []
        for number, again in self._repeats(numbers):
            text, heading = self._sentences[number].text, self._sentences[number].heading
            texts.append(text[again * len(heading) :].strip())
        return " ".join([*(text + "." * text[-1].isalnum() for text in texts[:-1]), texts[-1]])

    def _spelt(self, claim: str, numbers: list[int]) -> str:
        """The sentences' text, with its figures written as the claim's are if there is room."""
        text = self._text(numbers)
        spelt = spelt_as(claim, text)
        return spelt if spelt == text or self._measure([spelt])[0] <= self._most else text

    def _places(self, numbers: list[int], holds: np.ndarray, weights: np.ndarray) -> list[Place]:
        runs: list[list[int]] = []
        for number in numbers:
            if number - 1 not in numbers or self._passage[number - 1] != self._passage[number]:
                runs.append([])
            runs[-1].append(number)
        runs.sort(key=lambda run: -(holds[run].any(axis=0) @ weights))
        places = []
        for run in runs:
            starts, ends = zip(*(self._sentences[number].span for number in run), strict=True)
            places.append(Place(int(self._passage[run[0]]), min(starts), max(ends)))
        for number in numbers:
            if above := self._sentences[number].above:
                passage = int(self._passage[number])
                if not any(p[0] == passage and p.start <= above[0] < p.end for p in places):
                    places.append(Place(passage, *above))
        return places
