"""Where a tree's words and phrases go in a drawing."""

import unicodedata
from typing import NamedTuple

from kerasnli.errors import printable
from kerasnli.text.trees import read_tree, spans

RADIUS, _LEVEL, _LETTER, _GAP = 8, 21, 7, 12  # Pixels.
_MOST_LETTERS = 24


class Layout(NamedTuple):
    """Words in a row at y = 0, and above them, where y is negative, the phrases in post-order."""

    words: list[tuple[str, float]]  # The text and x.
    phrases: list[tuple[float, int]]  # x and y.
    edges: str  # An SVG path.
    width: int
    top: int


def lay_out(bracketed: str) -> Layout:
    """Places each phrase between its children, and above the higher one."""
    tree = read_tree(bracketed)
    stack: list[tuple[float, int]] = []
    words, phrases, edges, width = [], [], "", 0
    for start, end in spans(tree.transitions):
        if end - start == 1:
            word = shortened(tree.tokens[start])
            room = _GAP + _LETTER * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in word)
            stack.append((width + room / 2, 0))
            words.append((word, width + room / 2))
            width += room
        else:
            (right_x, right_y), (left_x, left_y) = stack.pop(), stack.pop()
            x, y = round((left_x + right_x) / 2, 1), min(left_y, right_y) - _LEVEL
            stack.append((x, y))
            phrases.append((x, y))
            edges += f"M{left_x} {left_y}V{y}H{right_x}V{right_y}"
    return Layout(words, phrases, edges, width, stack[0][1] - RADIUS - 1)


def shortened(text: str) -> str:
    """Drops the middle, since a phrase is known by its two ends."""
    text = printable(text)
    if len(text) <= _MOST_LETTERS:
        return text
    half = _MOST_LETTERS // 2 - 1
    head, tail = text[: half + 1].rsplit(" ", 1)[0], text[-half - 1 :].split(" ", 1)[-1]
    return f"{head} \u2026 {tail}"
