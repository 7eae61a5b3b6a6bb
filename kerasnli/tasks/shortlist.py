"""Finds the few places in passages that may bear on a claim, by the words that they share."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kerasnli.tasks.documents import premises
from kerasnli.tasks.passages import Sizes

SENTENCES, WINDOWS = 6, 4  # How many of each a claim is scored against.
WINDOW_SENTENCES, GATHERED = 3, 4  # The most sentences in a candidate of each kind.
_LEAST_GAIN = 0.05  # The share of a claim that a gathered sentence must add.
_FUNCTION_WEIGHT = 0.15
FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are aren as at be because been before being but by can
    could couldn d did didn do does doesn don for from had has hasn have haven he her here him his
    how i if in into is isn it its just ll m may me might more most much must my never no not of on
    one only or other our out over re s she should so some such t than that the their them then
    there these they this those to too up us ve very was wasn we were weren what when where which
    while who why will with would wouldn you your""".split()  # noqa: SIM905
)
_ENDING = re.compile(r"(?<=\w{3})(?:ie[sd]|ing|e[sd]|[esy])$")
_STEM_LETTERS = 5


class Place(NamedTuple):
    """`passages[passage][start:end]`"""

    passage: int
    start: int
    end: int


class Candidate(NamedTuple):
    """A sentence, a window of neighbours, or sentences gathered from anywhere."""

    places: list[Place]  # The one with most of the claim is first.
    text: str  # On one line.
    sentences: int
    overlap: float  # The share of the claim's words that it holds, where rare words count most.
    topical: float  # The same, without function words.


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
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, sentence in enumerate(self._sentences):
            for term in terms_of(sentence.text):
                self._holders[term].append(number)

    def __contains__(self, term: object) -> bool:
        return term in self._holders

    def shortlist(self, claim: str) -> list[Candidate]:
        """Returns the best sentences, the best windows, and the sentences that cover most."""
        terms, count = terms_of(claim), len(self._sentences)
        holds = np.zeros((count, len(terms)), bool)
        for column, term in enumerate(terms):
            holds[self._holders.get(term, []), column] = True
        rarity = np.log((count + 10) / (holds.sum(axis=0) + 0.5))
        is_function = np.array([term in FUNCTION_WORDS for term in terms], bool)
        weights = _shares(rarity * np.where(is_function, _FUNCTION_WEIGHT, 1))
        topical = _shares(rarity * ~is_function) if not is_function.all() else weights

        found: dict[tuple[int, ...], Candidate] = {}
        for chosen in (*self._windows(holds, weights), self._gathered(holds, weights)):
            numbers = self._with_needed(chosen)
            held = holds[numbers].any(axis=0)
            text = " ".join(self._sentences[number].text for number in numbers)
            places = self._places(numbers, holds, weights)
            made = Candidate(places, text, len(chosen), held @ weights, held @ topical)
            found.setdefault(tuple(numbers), made)
        return list(found.values())

    def _windows(self, holds: np.ndarray, weights: np.ndarray) -> list[Sequence[int]]:
        ranked: list[list[tuple[float, range]]] = [[], []]
        narrower, total = np.zeros(0), np.cumsum([0, *self._sizes])
        for width in range(1, min(WINDOW_SENTENCES, len(holds)) + 1):
            held: Any = np.lib.stride_tricks.sliding_window_view(holds, width, axis=0).any(axis=2)
            sizes, overlap = total[width:] - total[:-width], held @ weights
            if width == 1:
                merit = overlap - 0.01 * np.log(sizes)
            else:  # A window earns its place by what it adds to the better of its two parts.
                merit = 2 * overlap - np.maximum(narrower[1:], narrower[:-1]) - 0.1 * width
                merit[sizes > self._most] = -math.inf
            narrower = overlap
            for first in np.argsort(-merit, kind="stable")[:SENTENCES]:
                if merit[first] > -math.inf:
                    ranked[width > 1].append((merit[first], range(first, first + width)))
        windows = sorted(ranked[1], key=lambda entry: -entry[0])[:WINDOWS]
        return [window for _, window in (*ranked[0], *windows)]

    def _gathered(self, holds: np.ndarray, weights: np.ndarray) -> list[int]:
        """Picks, again and again, the sentence with most of the words that are still missing."""
        chosen: list[int] = []
        room = self._most + 1
        while len(chosen) < GATHERED:
            gains = np.where(self._sizes <= room, holds @ weights - 1e-4 * np.log(self._sizes), -1)
            best = int(gains.argmax())
            if chosen and gains[best] < _LEAST_GAIN:
                break
            chosen.append(best)
            weights, room = weights * ~holds[best], room - self._sizes[best]
        return chosen

    def _with_needed(self, chosen: Sequence[int]) -> list[int]:
        """Adds the neighbours without which the sentences mislead, as far as there is room."""
        numbers = set(chosen)
        for needed in (n + step for n in chosen for step in self._sentences[n].needs):
            if self._sizes[list(numbers | {needed})].sum() <= self._most:
                numbers.add(needed)
        return sorted(numbers)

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


def terms_of(text: str) -> list[str]:
    """The distinct words, without case or accents, and cut so that most forms of one agree."""
    plain = re.sub("[\u0300-\u036f\u00ad]", "", unicodedata.normalize("NFKD", text.casefold()))
    words = re.findall(r"[^\W_]+", plain)
    return list(dict.fromkeys(map(_stem, words)))


def _stem(word: str) -> str:
    if word in FUNCTION_WORDS or not word.isalpha():
        return word
    return _ENDING.sub("", word)[:_STEM_LETTERS] + "-"


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1)
