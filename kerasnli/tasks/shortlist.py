"""Finds the few places in a passage that may bear on a claim, by the words that they share."""

import math
import re
import unicodedata
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from kerasnli.tasks.passages import Span, size, split_sentences

SENTENCES, WINDOWS = 6, 4  # How many of each a claim is scored against.
WINDOW_SENTENCES = 3
_MAX_WINDOW_SIZE = 240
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

    span: Span
    sentences: int
    overlap: float  # The share of the claim's words that it holds, where rare words count most.
    topical: float  # The same, without function words.


class Index:
    """A passage's sentences, and those in which each word stands."""

    def __init__(self, passage: str) -> None:
        self.sentences = split_sentences(passage)
        texts = [passage[start:end] for start, end in self.sentences]
        self._sizes = np.cumsum([0, *map(size, texts)])
        self._places: dict[str, list[int]] = defaultdict(list)
        for number, text in enumerate(texts):
            for term in _terms(text):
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
            merit[sizes > _MAX_WINDOW_SIZE] = -math.inf
            for first in np.argsort(-merit, kind="stable")[:SENTENCES]:
                if merit[first] > -math.inf:
                    span = Span(self.sentences[first].start, self.sentences[first + width - 1].end)
                    found = Candidate(span, width, overlap[first], held[first] @ topical)
                    ranked[width > 1].append((merit[first], found))
        windows = sorted(ranked[1], key=lambda entry: -entry[0])[:WINDOWS]
        return [candidate for _, candidate in (*ranked[0], *windows)]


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
