"""Splits a passage into sentences, each known by its place in the text.

Where a sentence ends is syntok's judgement alone. It reads the text unwrapped, so that no line
break but a blank line counts.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from syntok import segmenter

_BREAK = r"(?:\r\n?+|\n)"
_INLINE_SPACE = r"[^\S\r\n]*+"
# A blank line, a line break after the hyphen within a word, or any other white space.
_GAP = re.compile(
    rf"(?P<blank>{_INLINE_SPACE}{_BREAK}{_INLINE_SPACE}{_BREAK}\s*)"
    rf"|(?P<hyphen>(?<=\w-){_INLINE_SPACE}{_BREAK}{_INLINE_SPACE}(?=\w))|\s+"
)
_MOST_KNOWN = 200_000

Sizes = Callable[[Sequence[str]], np.ndarray]


class Sentence(NamedTuple):
    """`passage[start:end]`, with that text on one line and its size to a model."""

    start: int
    end: int
    text: str
    size: int


def by_words(sizes: Sizes) -> Sizes:
    """The same measure or a little more, for texts on one line. Each word is measured only once."""
    known = {"": 0}

    def measure(texts: Sequence[str]) -> np.ndarray:
        split = [text.split(" ") for text in texts]
        if len(known) > _MOST_KNOWN:
            known.clear()
            known[""] = 0
        if new := list({word for words in split for word in words if word not in known}):
            known.update(zip(new, sizes([f"{word} " for word in new]).tolist(), strict=True))
        return np.array([sum(map(known.__getitem__, words)) for words in split], int)

    return measure


def unwrapped(text: str) -> str:
    """A text on one line, with single spaces."""
    return _GAP.sub(lambda gap: "" if gap["hyphen"] else " ", text).strip()


def sentence_starts(text: str) -> set[int]:
    """Where the sentences of an unwrapped text start."""
    return {0, *(sentence[0].offset for part in segmenter.analyze(text) for sentence in part)}


def split_sentences(passage: str, sizes: Sizes, most: int) -> list[Sentence]:
    """Returns the sentences in order. What has no letter or digit, such as a rule, is left out.

    Args:
        sizes: Measures texts as the model does.
        most: A sentence that is larger is cut into even parts.
    """
    flat, places = flattened(passage)
    spans, fitting = list(pairwise(sorted({*sentence_starts(flat), len(flat)}))), []
    while spans := [_trimmed(flat, *span) for span in spans if _has_word(flat[slice(*span)])]:
        texts, larger = [unwrapped(flat[start:end]) for start, end in spans], []
        for (start, end), text, size in zip(spans, texts, sizes(texts), strict=True):
            if size <= most or end - start == 1:
                fitting.append(Sentence(places[start], places[end - 1] + 1, text, int(size)))
            else:
                larger += _cut(flat, start, end, -(-size // most))
        spans = larger
    return sorted(fitting)


def flattened(passage: str) -> tuple[str, list[int]]:
    """The passage with one form for each kind of gap, and each character's place in the passage."""
    parts, end = [], 0
    places: list[int] = []
    for gap in _GAP.finditer(passage):
        plain = {"blank": "\n\n", "hyphen": "", None: " "}[gap.lastgroup]
        parts += [passage[end : gap.start()], plain]
        places += [*range(end, gap.start()), *[gap.start()] * len(plain)]
        end = gap.end()
    return "".join(parts) + passage[end:], [*places, *range(end, len(passage))]


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _trimmed(flat: str, start: int, end: int) -> tuple[int, int]:
    text = flat[start:end]
    return end - len(text.lstrip()), start + len(text.rstrip())


def _cut(flat: str, start: int, end: int, count: int) -> list[tuple[int, int]]:
    """Cuts a span into about even parts, between words where a space is not far back."""
    step = -(-(end - start) // count)
    cuts = (flat.rfind(" ", at - step // 2, at) + 1 or at for at in range(start + step, end, step))
    return list(pairwise([start, *cuts, end]))
