"""Finds the few places in passages that may bear on a claim, by the words that they share."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kerasnli.tasks.passages import Sizes, split_sentences

SENTENCES, WINDOWS = 6, 4  # How many of each a claim is scored against.
WINDOW_SENTENCES = 3
MAX_SIZE = 300  # Of a candidate, in word pieces. Models read longer premises badly.
_FUNCTION_WEIGHT = 0.15
_FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are aren as at be because been before being but by can
    could couldn d did didn do does doesn don for from had has hasn have haven he her here him his
    how i if in into is isn it its just ll m may me might more most much must my never no not of on
    one only or other our out over re s she should so some such t than that the their them then
    there these they this those to too up us ve very was wasn we were weren what when where which
    while who why will with would wouldn you your""".split()  # noqa: SIM905
)
_ENDING = re.compile(r"(?<=\w{3})(?:ie[sd]|ing|e[sd]|[esy])$")
_STEM_LETTERS = 5


class Candidate(NamedTuple):
    """A sentence, or a window of neighbours."""

    passage: int
    start: int
    end: int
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
        split = [split_sentences(passage, sizes, most) for passage in passages]
        self.sentences, self._most = [sentence for own in split for sentence in own], most
        self._passage = np.repeat(np.arange(len(split)), list(map(len, split)))
        self._sizes = np.cumsum([0, *(sentence.size + 1 for sentence in self.sentences)])
        self._places: dict[str, list[int]] = defaultdict(list)
        for number, sentence in enumerate(self.sentences):
            for term in _terms(sentence.text):
                self._places[term].append(number)

    def shortlist(self, claim: str) -> list[Candidate]:
        """Returns the best sentences, and then the best windows."""
        terms, count = _terms(claim), len(self.sentences)
        holds = np.zeros((count, len(terms)), bool)
        for column, term in enumerate(terms):
            holds[self._places.get(term, []), column] = True
        rarity = np.log((count + 10) / (holds.sum(axis=0) + 0.5))
        is_function = np.array([term in _FUNCTION_WORDS for term in terms], bool)
        weights = _shares(rarity * np.where(is_function, _FUNCTION_WEIGHT, 1))
        topical = _shares(rarity * ~is_function) if not is_function.all() else weights

        ranked: list[list[tuple[float, Candidate]]] = [[], []]
        narrower = np.zeros(0)
        for width in range(1, min(WINDOW_SENTENCES, count) + 1):
            held: Any = np.lib.stride_tricks.sliding_window_view(holds, width, axis=0).any(axis=2)
            sizes = self._sizes[width:] - self._sizes[:-width]
            overlap = held @ weights
            if width == 1:
                merit = overlap - 0.01 * np.log(sizes)
            else:  # A window earns its place by what it adds to the better of its two parts.
                merit = 2 * overlap - np.maximum(narrower[1:], narrower[:-1]) - 0.1 * width
            narrower = overlap
            if width > 1:
                merit[sizes > self._most] = -math.inf
            for first in np.argsort(-merit, kind="stable")[:SENTENCES]:
                if merit[first] > -math.inf:
                    place = self._place(np.arange(first, first + width), holds, weights)
                    found = Candidate(*place, width, overlap[first], held[first] @ topical)
                    ranked[width > 1].append((merit[first], found))
        windows = sorted(ranked[1], key=lambda entry: -entry[0])[:WINDOWS]
        return [candidate for _, candidate in (*ranked[0], *windows)]

    def _place(
        self, window: np.ndarray, holds: np.ndarray, weights: np.ndarray
    ) -> tuple[int, int, int, str]:
        """A window may run on into the next passage. Its place is where most of the claim is."""
        passage = self._passage[window[(holds[window] @ weights).argmax()]]
        own = [self.sentences[number] for number in window[self._passage[window] == passage]]
        text = " ".join(self.sentences[number].text for number in window)
        return int(passage), own[0].start, own[-1].end, text


def _terms(text: str) -> list[str]:
    """The distinct words, without case or accents, and cut so that most forms of one agree."""
    plain = re.sub("[\u0300-\u036f\u00ad]", "", unicodedata.normalize("NFKD", text.casefold()))
    words = re.findall(r"[^\W_]+", plain)
    return list(dict.fromkeys(map(_stem, words)))


def _stem(word: str) -> str:
    if word in _FUNCTION_WORDS or not word.isalpha():
        return word
    return _ENDING.sub("", word)[:_STEM_LETTERS] + "-"


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1)
