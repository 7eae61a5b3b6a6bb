"""What a claim states, sentence by sentence. A claim may be a whole answer."""

import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from kerasnli.tasks import documents
from kerasnli.tasks.blocks import Span, Traced
from kerasnli.tasks.documents import Part
from kerasnli.tasks.passages import Sizes, flattened, unwrapped


def _any_of(*patterns: str) -> re.Pattern[str]:
    """A space in a pattern stands for any white space."""
    return re.compile("|".join(patterns).replace(" ", r"\s+"), re.IGNORECASE)


_NUMBERS = r"\d{1,3}(?:(?:, and|,| and| &) (?:passage )?\d{1,3})*"
_GIVEN = r"(?:(?:given|provided|above|available|retrieved|supplied|attached) )"
_SOURCE = (
    rf"(?:(?:the|these|this|your) )?{_GIVEN}?(?:structured )?"
    r"(?:passage|document|documentation|doc|context|source|text|article|excerpt|information|data)s?"
    rf"(?: {_NUMBERS})?(?: (?:provided|given|above|you (?:provided|gave)))?"
)
_CITATIONS = re.compile(
    documents.FOOTNOTES.pattern
    + "|(?i:{})".format(
        _any_of(
            r"\s?[(\[](?:source|ref|reference|citation|doc|document|passage)s?:[^()\[\]]{1,100}[)\]]",
            rf"\s?[(\[](?:see |from )?(?:source|ref|doc|document|passage)s?\s*{_NUMBERS}[)\]]",
        ).pattern
    )
)
_CREDIT = rf"(?:according to|based on|as (?:stated|mentioned|noted|described) in) {_SOURCE}"
# Words about the answer, where a sentence starts or ends.
_FRAME = _any_of(
    rf"^(?:(?:yes|sure|certainly|however|additionally|also|furthermore|moreover|therefore|overall"
    rf"|finally|in (?:summary|short|conclusion|addition)|{_CREDIT}), )+",
    rf"^{_SOURCE} (?:also )?(?:states?|says?|mentions?|notes?|indicates?) that ",
    rf",? {_CREDIT}(?=\W*$)",
)
_REFUSAL = _any_of(
    r"^(?:(?:I['’]m |I am )?sorry,? (?:but )?|unfortunately,? )?(?:"
    r"(?:I (?:do not|don['’]t|can(?:not|['’]t)|could(?: not|n['’]t))"
    r"|(?:I am |I['’]m )?(?:un|not )able to)"
    r" (?:know|find|answer|say|tell|determine|provide|confirm|help|have (?:enough|any|that|the))\b"
    rf"|{_SOURCE} do(?:es)?(?: not|n['’]t) (?:provide|mention|contain|say|specify|state|give)\b"
    r"|there is (?:no|not enough) (?:information|mention)\b)"
)
_GOES_ON = _any_of(r"(?:\bbut|\bhowever,?|\bthough|\balthough|\bbecause|;|—) ")
_COURTESY = _any_of(
    r"^(?:sure|certainly|of course|(?:great|good) question|thanks|thank you|hello|hi)\W*$",
    r"^(?:I hope th|hope th|(?:please )?let me know|feel free to ask)",
    r"^here(?: is|['’]s| are) (?:what I found|(?:a|an|the|my) (?:\w+ )?(?:summary|answer))\W*$",
)
_SOURCE_LIST = _any_of(r"^(?:sources?|references?|citations?)(?::|$)")
_ADDRESS = _any_of(r"https?://|\w\.(?:md|txt|pdf|docx?|html?|json|csv)\b")
# A lead-in that only announces, and so adds nothing to its items.
_ANNOUNCES = _any_of(
    r"\bhere(?: is|['’]s| are)\b|\b(?:steps|summary|overview|answer|key points|as follows)\b",
    rf"^(?:{_CREDIT}|{_SOURCE} (?:says?|states?)|in (?:short|conclusion)|sure|note)\W*$",
)
_DENIES = _any_of(r"\b(?:not?|never|false|wrong|untrue|myths?|avoid|except|exclud\w+)\b|n['’]t\b")


class Statement(NamedTuple):
    """A sentence of a claim.

    Attributes:
        stated: The part of it that states something, on one line. Each reading ends in it.
        readings: What a model is asked. There is none if it states nothing. A sentence that
            starts with a pronoun has a second, after the sentence before.
    """

    start: int
    end: int
    stated: Traced
    readings: tuple[str, ...]

    def within_reading(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Where those of a claim's spans that touch it stand in its first reading."""
        ahead, places = len(self.readings[0]) - len(self.stated.text), self.stated.places
        inside = ([n for n, at in enumerate(places) if start <= at < end] for start, end in spans)
        return tuple((ahead + each[0], ahead + each[-1] + 1) for each in inside if each)


def statements(claim: str, sizes: Sizes, most: int) -> list[Statement]:
    """Splits a claim. No reading is larger than `most`."""
    parts = documents.parts_of(claim, sizes, 3 * most // 4, _CITATIONS)
    stated = [_on_one_line(_stated(part, after)) for part, after in zip_longest(parts, parts[1:])]
    texts = [each.text for each in stated]
    read = documents.in_context(texts, list(map(_context, parts)), sizes, most)
    found: list[Statement] = []
    for number, (part, (text, size)) in enumerate(zip(parts, read, strict=True)):
        readings: tuple[str, ...] = (text,) if texts[number] else ()
        if readings and number and texts[number - 1] and documents.refers_back(texts[number]):
            before, its_size = read[number - 1]
            readings += (f"{before} {texts[number]}",) * (size + its_size < most)
        found.append(Statement(*part.written.span, stated[number], readings))
    return found


def _on_one_line(stated: Traced) -> Traced:
    text, places = flattened(stated.text)
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    return Traced(text, [stated.places[place] for place in places]).cut(start, end)


def _stated(part: Part, after: Part | None) -> Traced:
    stated, nothing = part.written.without(_FRAME), Traced("", [])
    if _REFUSAL.match(stated.text):
        turn = _GOES_ON.search(stated.text)
        stated = stated.cut(turn.end()) if turn else nothing
    if documents.is_question(part.text) or _COURTESY.match(stated.text):
        return nothing
    titles = (part.text, *part.block.leads[-1:], *part.block.headings[-1:])
    if any(map(_SOURCE_LIST.match, titles)) and _ADDRESS.search(part.text):
        return nothing
    if after and after.block is not part.block and not part.text.endswith("."):
        leads_on = any(unwrapped(lead).endswith(part.text) for lead in after.block.leads)
        if part.block.is_heading or leads_on:
            return nothing
    return stated if any(map(str.isalnum, stated.text)) else nothing


def _context(part: Part) -> tuple[str, ...]:
    """What a sentence's meaning rests on. A heading counts only for the items just under it."""
    block = part.block
    headings = block.headings[-1:] if block.above and not block.leads else ()
    leads = (_FRAME.sub("", _CITATIONS.sub("", n)) for n in (*headings, *documents.leads_of(part)))
    return tuple(n for n in leads if n and (_DENIES.search(n) or not _ANNOUNCES.search(n)))
