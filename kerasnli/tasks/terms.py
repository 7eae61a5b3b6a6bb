"""Finds the words that texts share, however each spells them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from kerasnli.tasks.figures import THOUSANDS, digits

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


class Concordance:
    """The texts in which each word stands: in any of its forms, or in a compound."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._spellers: dict[str, list[int]] = defaultdict(list)
        for number, words in enumerate(map(words_of, texts)):
            for term in set(map(stem, words)):
                self._holders[term].append(number)
            for spelling, _ in _spellings(words):
                self._spellers[spelling].append(number)

    def holders(self, words: list[str]) -> list[list[int]]:
        """For each of a sentence's `words_of`, the numbers of the texts that have it."""
        found = [list(self._holders.get(stem(word), [])) for word in words]
        for spelling, places in _spellings(words):
            for place in places:
                found[place] += self._spellers.get(spelling, [])
        return found


def terms_of(text: str) -> list[str]:
    """The distinct stems of a text's words."""
    return list(dict.fromkeys(map(stem, words_of(text))))


def words_of(text: str) -> list[str]:
    """Without case, accents or the separators of thousands."""
    plain = re.sub("[\u0300-\u036f\u00ad]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.findall(r"[^\W_]+", THOUSANDS.sub(digits, plain))


def stem(word: str) -> str:
    """Cuts a word so that most of its forms agree."""
    if word in FUNCTION_WORDS or not word.isalpha():
        return word
    return _ENDING.sub("", word)[:_STEM_LETTERS] + "-"


def _spellings(words: list[str]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each word, and each two neighbours written as one, by which Wi-Fi finds WiFi."""
    for place, word in enumerate(words):
        yield word.removesuffix("s"), (place,)
    for place, joined in enumerate(map("".join, pairwise(words))):
        if not joined.isdigit():  # 1.5 is not 15.
            yield joined.removesuffix("s"), (place, place + 1)
