"""Gathers the sentences that bear on a claim, by the words that they share with it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kerasnli.tasks.documents import premises
from kerasnli.tasks.passages import Sizes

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
_THOUSANDS = re.compile(r"(?<![\w.])(?<!\d,)(?:\d{1,3}(?:,\d{3})+|\d{4,})(?!,?\d)")
_COMMA_SIZE = 3  # The most that a separator adds to a number's size.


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
        self._budget = min(BUDGET, most)
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._spellers: dict[str, list[int]] = defaultdict(list)
        for number, sentence in enumerate(self._sentences):
            words = _words(sentence.text)
            for term in set(map(_stem, words)):
                self._holders[term].append(number)
            for spelling, _ in _spellings(words):
                self._spellers[spelling].append(number)

    def __contains__(self, term: object) -> bool:
        return term in self._holders

    def candidates(self, claim: str, wide: bool) -> list[Candidate]:
        """The sentences that cover most of a claim, in the passages' order, and the best alone.

        Args:
            wide: Whether the model has learnt to read long premises. It then gets only one, which
                is filled up with what is near those sentences or like the claim.
        """
        terms, count = terms_of(claim), len(self._sentences)
        holds = np.zeros((count, len(terms)), bool)
        for column, term in enumerate(terms):
            holds[self._holders.get(term, []), column] = True
        for spelling, words in _spellings(_words(claim)):
            for word in words:
                holds[self._spellers.get(spelling, []), terms.index(_stem(word))] = True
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
            text = _spelt_as(claim, self._text(read), self._most - self._size(read))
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
    return list(dict.fromkeys(map(_stem, _words(text))))


def _words(text: str) -> list[str]:
    plain = re.sub("[\u0300-\u036f\u00ad]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.findall(r"[^\W_]+", _THOUSANDS.sub(lambda number: _digits(number[0]), plain))


def _spellings(words: list[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each word, and each two neighbours written as one, by which Wi-Fi finds WiFi."""
    for parts in (*zip(words), *pairwise(words)):
        if not (parts[1:] and "".join(parts).isdigit()):  # 1.5 is not 15.
            yield "".join(parts).removesuffix("s"), parts


def _spelt_as(claim: str, premise: str, room: int) -> str:
    """Gives the premise's numbers the claim's separators. To a model, 1200 is not 1,200."""
    spellings = {_digits(number): number for number in _THOUSANDS.findall(claim)}
    spelt = _THOUSANDS.sub(lambda number: spellings.get(_digits(number[0]), number[0]), premise)
    return spelt if _COMMA_SIZE * (len(spelt) - len(premise)) <= max(room, 0) else premise


def _digits(number: str) -> str:
    return number.replace(",", "")


def _stem(word: str) -> str:
    if word in FUNCTION_WORDS or not word.isalpha():
        return word
    return _ENDING.sub("", word)[:_STEM_LETTERS] + "-"
