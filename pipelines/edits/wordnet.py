"""Reads WordNet 3's database files, as its manual page wndb(5) describes them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kerasnli.errors import InputError

DEBIAN_FOLDER = Path("/usr/share/wordnet")
NOUN, VERB, ADJECTIVE, ADVERB = PARTS = ("noun", "verb", "adj", "adv")
BROADER, NARROWER, OPPOSITE, SIMILAR = "@", "~", "!", "&"

_PART_OF_CODE = dict(zip("12345", (*PARTS, ADJECTIVE), strict=True))


class Sense(NamedTuple):
    """One meaning, and the words that have it."""

    part: str
    key: str
    topic: int  # The number of its lexicographer's file: 5 is animals, 18 is people.
    words: tuple[str, ...]
    links: tuple[tuple[str, str], ...]  # A relation's symbol, and another sense's key.
    frames: frozenset[int]  # Of a verb: 8 is "somebody ...s something", 9 "... somebody".


class WordNet:
    """The senses of words, the links between senses, and how often words are used."""

    def __init__(self, folder: Path = DEBIAN_FOLDER) -> None:
        self._folder = folder
        self._index = {part: self._by_first_field(f"index.{part}") for part in PARTS}
        self._data = {part: self._by_first_field(f"data.{part}") for part in PARTS}
        self._senses: dict[tuple[str, str], Sense] = {}
        self._uses: Counter[tuple[str, str]] = Counter()
        for key, _, count in map(str.split, self._lines("cntlist.rev")):
            word, code = key.split("%")
            self._uses[word, _PART_OF_CODE[code[0]]] += int(count)

    def words(self, part: str) -> list[str]:
        """The base forms of a part of speech that are one plain word."""
        return [word for word in self._index[part] if word.isalpha()]

    def has(self, word: str, part: str) -> bool:
        """Whether a base form has this part of speech."""
        return word in self._index[part]

    def irregular_forms(self, part: str) -> dict[str, list[str]]:
        """For each base form, its inflections that no rule gives."""
        forms: dict[str, list[str]] = {}
        for form, *bases in map(str.split, self._lines(f"{part}.exc")):
            for base in bases:
                forms.setdefault(base, []).append(form)
        return forms

    def uses(self, word: str, part: str) -> int:
        """How often a base form has this part of speech in WordNet's tagged texts."""
        return self._uses[word, part]

    def senses(self, word: str, part: str) -> list[Sense]:
        """A base form's senses, from the most common."""
        fields = self._index[part].get(word, "").split()
        return [self._sense(part, key) for key in fields[-int(fields[2]) :]] if fields else []

    def linked(self, sense: Sense, relation: str) -> list[Sense]:
        """The senses that are `BROADER`, `NARROWER`, `OPPOSITE` or `SIMILAR`, by one step."""
        return [self._sense(sense.part, key) for symbol, key in sense.links if symbol == relation]

    def ancestors(self, sense: Sense) -> Iterator[Sense]:
        """The sense itself, and all that are broader."""
        yield sense
        for parent in self.linked(sense, BROADER):
            yield from self.ancestors(parent)

    def _sense(self, part: str, key: str) -> Sense:
        if (part, key) not in self._senses:
            fields = self._data[part][key].partition(" | ")[0].split()
            links_at = 5 + 2 * int(fields[3], 16)
            frames_at = links_at + 4 * int(fields[links_at - 1])
            words = tuple(word.partition("(")[0] for word in fields[4 : links_at - 1 : 2])
            # A link to a named instance, such as from "river" to "Nile", has an "i" appended.
            links = tuple((fields[at][0], fields[at + 1]) for at in range(links_at, frames_at, 4))
            frames = frozenset(map(int, fields[frames_at + 2 :: 3]))
            self._senses[part, key] = Sense(part, key, int(fields[1]), words, links, frames)
        return self._senses[part, key]

    def _by_first_field(self, name: str) -> dict[str, str]:
        return {line.partition(" ")[0]: line for line in self._lines(name)}

    def _lines(self, name: str) -> list[str]:
        try:
            lines = (self._folder / name).read_text(encoding="latin-1").splitlines()
        except OSError as error:
            raise InputError(
                f"cannot read WordNet's {self._folder / name}: {error.strerror}. Install Debian's "
                "wordnet-base, or name a folder with the database files of WordNet 3."
            ) from None
        return [line for line in lines if line and not line.startswith(" ")]  # Not the licence.
