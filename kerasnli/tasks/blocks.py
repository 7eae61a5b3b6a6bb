"""The parts of a document, each with what it must be read under."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

Span = tuple[int, int]
CONTEXT_CHARACTERS = 400  # What many sentences repeat is cut to this, keeping its end.
_NAME_CHARACTERS = 100
_NO = ("no", "No", "none", "None", "false", "False", "FALSE")


class Traced(NamedTuple):
    """A text to read, and the place of each of its characters in the text as written."""

    text: str
    places: list[int]

    @classmethod
    def of(cls, source: str, start: int, end: int) -> "Traced":
        """A part of `source`, as it stands."""
        return cls(source[start:end], list(range(start, end)))

    @classmethod
    def at(cls, text: str, place: int) -> "Traced":
        """Words that stand elsewhere or nowhere, and are read at `place`."""
        return cls(text, [place] * len(text))

    @classmethod
    def joined(cls, parts: Iterable["Traced"], between: str = "") -> "Traced":
        """The parts in a row."""
        texts: list[str] = []
        places: list[int] = []
        for part in filter(lambda part: part.text, parts):
            places += places[-1:] * len(between) + part.places
            texts.append(part.text)
        return cls(between.join(texts), places)

    def cut(self, start: int, end: int | None = None) -> "Traced":
        """A slice of it."""
        return Traced(self.text[start:end], self.places[start:end])

    def without(self, pattern: re.Pattern[str]) -> "Traced":
        """What is left of it around a pattern's matches."""
        edges = [0, *(edge for match in pattern.finditer(self.text) for edge in match.span())]
        return Traced.joined(map(self.cut, edges[::2], [*edges[1::2], None]))

    @property
    def span(self) -> Span:
        """Where it is, in the text as written."""
        return self.places[0], self.places[-1] + 1


@dataclass
class Block:
    """A paragraph, a list item, a turn, a heading, a table's row or a JSON value.

    Attributes:
        headings: Its headings or keys, the outermost first.
        leads: The lead-ins and outer items that it goes on from, the outermost first.
        subject: How its first sentence starts, and so what the others are about: a speaker, or
            a row's first cell.
        above: Where the nearest of these is written, if a reader needs it to understand the block.
    """

    body: Traced
    headings: tuple[str, ...] = ()
    leads: tuple[str, ...] = ()
    subject: str = ""
    above: Span | None = None
    is_heading: bool = False

    def __post_init__(self) -> None:
        self.headings, self.leads = (
            tuple(text[-CONTEXT_CHARACTERS:] for text in texts)
            for texts in (self.headings, self.leads)
        )
        self.subject = self.subject if len(self.subject) <= CONTEXT_CHARACTERS else ""


def labelled(name: str, value: Traced) -> Traced:
    """A cell or a field, with its name before it."""
    if not (name and value.text):
        return value
    name = name[:_NAME_CHARACTERS]
    if value.text in _NO:  # Models take "Parking: no" to say that there is parking.
        return Traced(f"no {name}", [value.places[0]] * (len(name) + 2) + value.places[-1:])
    return Traced.joined([Traced.at(f"{name}: ", value.places[0]), value])
