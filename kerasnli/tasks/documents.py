"""A document's sentences, each with what a model needs to read it alone."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from kerasnli.tasks.blocks import CONTEXT_CHARACTERS, Block, Span, Traced
from kerasnli.tasks.json_blocks import json_blocks
from kerasnli.tasks.markdown_blocks import markdown_blocks
from kerasnli.tasks.passages import Sizes, split_sentences, unwrapped

_MARK = r"(?:\[\^?[1-9]\d{0,2}(?:[,–-]\s?\d{1,3})*\]|【[^】]{0,40}】)"
# Neither an index, as in "argv[1] is", nor a value, as in "the range is [1, 5]".
FOOTNOTES = re.compile(
    rf"(?<=\w){_MARK}+(?=[.,;:!?]|\s*$)|(?<=[.,;:!?\"”’)]){_MARK}+"
    rf"|(?<!\bis)(?<!\bin)(?<!\bof)(?<!\bto)(?<!\bare)(?<![=:])\s{_MARK}+"
)
_PRONOUN = re.compile(r"\W*(?:It|Its|He|His|She|Her|They|Their|This|These|That|Those|Both)\b")
_QUESTION = re.compile(r"\?[\W_]*$")
_ENDED = re.compile(r"[.?!][\W_]*$")
_DENIES = re.compile(
    r"(?i)^(?:myths?|(?:the following|these)(?: \w+){0,3} (?:is|are|were) (?:all )?"
    r"(?:false|untrue|incorrect|wrong|myths|not true)):$"
)
_TITLE_CHARACTERS = 60


class Part(NamedTuple):
    """A sentence of a block."""

    written: Traced
    text: str  # On one line.
    block: Block
    is_first: bool


class Premise(NamedTuple):
    """A sentence as evidence.

    Attributes:
        text: What the model reads: the sentence after its headings and its lead-in.
        heading: How `text` starts, if it is prose under headings, which need be read only once.
        needs: Which neighbours go with it: -1 is the sentence before, and 1 the one after.
    """

    span: Span
    text: str
    size: int
    heading: str
    needs: tuple[int, ...]
    above: Span | None


def premises(passage: str, sizes: Sizes, most: int) -> list[Premise]:
    """A passage's sentences in order. None is larger than `most`."""
    parts = parts_of(passage, sizes, 3 * most // 4, FOOTNOTES)
    parts = [p for p, after in zip_longest(parts, parts[1:]) if not _is_read_with(p, after)]
    contexts = [(*part.block.headings, *leads_of(part)) for part in parts]
    texts = in_context([part.text for part in parts], contexts, sizes, most)
    found = []
    for number, (part, (text, size)) in enumerate(zip(parts, texts, strict=True)):
        looks_back = number and (refers_back(part.text) or is_question(parts[number - 1].text))
        replies = range(number + 1, min(number + 3, len(parts))) if is_question(part.text) else ()
        needs = [n - number for n in replies if parts[n].block is parts[number + 1].block]
        needs += [-1] * bool(looks_back)
        heading, above = " ".join(map(_leading, part.block.headings)), part.block.above
        is_prose = not above and _ENDED.search(text[-10:]) and text.startswith(f"{heading} ")
        heading = heading if is_prose else ""
        found.append(Premise(part.written.span, text, size, heading, tuple(needs), above))
    return found


def parts_of(text: str, sizes: Sizes, most: int, unread: re.Pattern[str]) -> list[Part]:
    """Splits a text into blocks, and those into sentences without the matches of `unread`."""
    blocks = json_blocks(text) or markdown_blocks(text)
    if found := list(_split(blocks, [b.body.without(unread) for b in blocks], sizes, most)):
        return found
    whole = Block(Traced.of(text, 0, len(text)))  # For one whose only words are marks, as "1.".
    return list(_split([whole], [whole.body], sizes, most))


def leads_of(part: Part) -> tuple[str, ...]:
    """What a sentence goes on from, apart from headings."""
    subject = part.block.subject
    return (*part.block.leads, *([subject] if subject and not part.is_first else []))


def in_context(
    texts: Sequence[str], contexts: Sequence[tuple[str, ...]], sizes: Sizes, most: int
) -> list[tuple[str, int]]:
    """Each text after its context, with the size. What does not fit goes, the outermost first."""
    words = {each: " ".join(map(_leading, each))[-CONTEXT_CHARACTERS:] for each in set(contexts)}
    ahead = [words[context].split() for context in contexts]
    found: dict[int, tuple[str, int]] = {}
    while waiting := [number for number in range(len(texts)) if number not in found]:
        whole = [" ".join([*ahead[number], texts[number]]) for number in waiting]
        for number, text, size in zip(waiting, whole, sizes(whole), strict=True):
            if size <= most or not ahead[number]:
                found[number] = text, int(size)
            ahead[number] = ahead[number][len(ahead[number]) // 4 + 1 :]
    return [found[number] for number in range(len(texts))]


def refers_back(sentence: str) -> bool:
    """Whether it starts with a pronoun."""
    return bool(_PRONOUN.match(sentence))


def is_question(sentence: str) -> bool:
    """Whether it ends in a question mark."""
    return bool(_QUESTION.search(sentence[-10:]))


def _is_read_with(part: Part, after: Part | None) -> bool:
    """Whether it is a short heading or lead-in, which says nothing without what is under it."""
    if after is None or len(part.text) > _TITLE_CHARACTERS or part.text.endswith("."):
        return False
    return part.text in map(unwrapped, (*after.block.headings, *after.block.leads))


def _leading(context: str) -> str:
    text = unwrapped(FOOTNOTES.sub("", context))
    if _DENIES.search(text):  # Models take what follows "These are false:" for true.
        return "It is false that"
    return text if text.endswith(tuple(".,:?!")) else f"{text}:"


def _split(blocks: list[Block], bodies: list[Traced], sizes: Sizes, most: int) -> Iterator[Part]:
    """All blocks are measured in one call, as the paragraphs of one text."""
    starts, last = [0, *accumulate(len(body.text) + 2 for body in bodies)], None
    for start, end, text, _ in split_sentences("\n\n".join(b.text for b in bodies), sizes, most):
        number = bisect_right(starts, start) - 1
        written = bodies[number].cut(start - starts[number], end - starts[number])
        yield Part(written, text, blocks[number], number != last)
        last = number
