"""Splits a passage into sentences, each known by its place in the text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from syntok import segmenter

# Sizes count syllable-like runs and symbols, which is about what a tokenizer's limit counts.
_UNIT = re.compile(r"[A-Z]?[a-z]{1,5}|\S")
MAX_SENTENCE_SIZE = 120  # About 80 words.

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")
_LIST_ITEM = re.compile(r"\s*(?:[-*•–#>|]+|\d{1,3}[.)])\s")
_WRAPPED_LENGTHS = range(50, 101)
_LOWER_CASE_START = re.compile(r"(?<=[a-z]{3}[.?!]\s)[a-z]")


class Span(NamedTuple):
    """Stands for `passage[start:end]`."""

    start: int
    end: int


def size(text: str) -> int:
    """Roughly how many tokens or pieces a text has, erring high."""
    return len(_UNIT.findall(text))


def split_sentences(passage: str) -> list[Span]:
    """Returns the sentences in order, without the space around them.

    One that runs past `MAX_SENTENCE_SIZE` is cut into even parts. What has no letter or digit,
    such as a rule of dashes, is left out.
    """
    cuts = {0, len(passage)}
    for start, end in pairwise([*_block_starts(passage), len(passage)]):
        # The library wants a capital after a full stop, which chats and transcripts lack.
        block = _LOWER_CASE_START.sub(lambda match: match[0].upper(), passage[start:end])
        sentences = [s for paragraph in segmenter.analyze(block) for s in paragraph if s]
        cuts.update([start, *(start + sentence[0].offset for sentence in sentences[1:])])
    parts = (part for span in pairwise(sorted(cuts)) for part in _parts(passage, Span(*span)))
    return [part for part in parts if any(map(str.isalnum, passage[part.start : part.end]))]


def _block_starts(passage: str) -> Iterator[int]:
    """Yields the start of each line, but for those that only continue a wrapped one."""
    before = ""
    for match in _LINE.finditer(passage):
        line = match[1].strip()
        goes_on = line[:1].islower() or len(before) in _WRAPPED_LENGTHS
        if not (before and line and goes_on) or _LIST_ITEM.match(line):
            yield match.start()
        before = line


def _parts(passage: str, sentence: Span) -> Iterator[Span]:
    units = [match.span() for match in _UNIT.finditer(passage, *sentence)]
    first = 0
    while first < len(units):
        left = len(units) - first
        after = first + -(-left // -(-left // MAX_SENTENCE_SIZE))
        if after < len(units):  # Between words, if there is a space not far back.
            gaps = (at for at in range(after, after - 20, -1) if units[at - 1][1] < units[at][0])
            after = next(gaps, after)
        yield Span(units[first][0], units[after - 1][1])
        first = after
