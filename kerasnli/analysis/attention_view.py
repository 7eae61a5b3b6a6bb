"""One pair's trees as inline SVG, and its attention as a shaded table."""

import unicodedata
from typing import Any

from kerasnli.analysis.markup import Html, table, tag
from kerasnli.analysis.style import shade
from kerasnli.errors import printable
from kerasnli.text.trees import read_tree, spans

_LEVEL, _RADIUS, _LETTER, _GAP = 21, 8, 7, 12  # Pixels.
_MOST_LETTERS = 24
_LEAST_WRITTEN = 0.095  # A smaller weight is only shaded.


def attention_view(example: dict[str, Any], chips: dict[str, Html]) -> Html:
    """Draws one of `attention_examples`. `chips` has the markup of each label."""
    right = example["label"] == example["predicted"]
    verdict = ["Right:"] if right else ["Wrong: labelled", chips[example["label"]], ", predicted"]
    confidence = tag("small", f" with probability {example['confidence']:.1%}")
    sentences = (_sentence(example, side) for side in ("premise", "hypothesis"))
    return tag(
        "article",
        tag("h3", *verdict, chips[example["predicted"]], confidence),
        tag("div", *sentences, class_="sentences"),
        _weights(example),
    )


def _has_tree(example: dict[str, Any], side: str) -> bool:
    return example[f"{side}_tree"].startswith("( ")  # A bracket in the text is written -LRB-.


def _sentence(example: dict[str, Any], side: str) -> Html:
    parts = [tag("figcaption", side.capitalize()), tag("p", example[side], class_="text")]
    if _has_tree(example, side):
        parts.append(tag("div", _tree(example[f"{side}_tree"]), class_="wide"))
    return tag("figure", *parts)


def _tree(bracketed: str) -> Html:
    """Draws the words in a row, and above them each phrase with its number in post-order."""
    tree = read_tree(bracketed)
    stack: list[tuple[float, int]] = []  # The x and y of each subtree's root. Up is negative.
    edges, marks = [], []
    width, number = 0, 0
    for start, end in spans(tree.transitions):
        if end - start == 1:
            word = _shortened(tree.tokens[start])
            room = _GAP + _LETTER * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in word)
            stack.append((width + room / 2, 0))
            marks.append(tag("text", word, x=width + room / 2, y=15))
            width += room
        else:
            (right_x, right_y), (left_x, left_y) = stack.pop(), stack.pop()
            x, y = round((left_x + right_x) / 2, 1), min(left_y, right_y) - _LEVEL
            stack.append((x, y))
            number += 1
            edges.append(f"M{left_x} {left_y}V{y}H{right_x}V{right_y}")
            marks.append(tag("circle", cx=x, cy=y, r=_RADIUS))
            marks.append(tag("text", str(number), x=x, y=y + 3.5, class_="number"))
    top = stack[0][1] - _RADIUS - 1
    height = 22 - top
    return tag(
        "svg",
        tag("path", d="".join(edges)),
        *marks,
        class_="tree",
        width=width,
        height=height,
        viewBox=f"0 {top} {width} {height}",
        role="img",
        aria_label=bracketed,
    )


def _names(example: dict[str, Any], side: str) -> list[list[str]]:
    """Each phrase's short text, after its number in the tree if it has one."""
    names: list[list[str]] = []
    number = 0
    for phrase in example[f"{side}_phrases"]:
        names.append([tag("bdi", _shortened(phrase), title=phrase)])
        if _has_tree(example, side) and " " in phrase:
            number += 1
            names[-1].insert(0, tag("small", f"({number}) "))
    return names


def _weights(example: dict[str, Any]) -> Html:
    columns = _names(example, "premise")
    head = [
        tag("small", "hypothesis \u2193 premise \u2192"),
        *(tag("span", *name) for name in columns),
        tag("small", "looks most at"),
    ]
    rows = []
    for name, weights in zip(_names(example, "hypothesis"), example["weights"], strict=True):
        cells = [
            tag(
                "td",
                f"{100 * weight:.0f}" if weight >= _LEAST_WRITTEN else "",
                class_="weight",
                style=shade(weight**0.5),
                title=f"{weight:.1%}",
            )
            for weight in weights
        ]
        rows.append([tag("td", *name), *cells, tag("td", *columns[weights.index(max(weights))])])
    return table(head, rows, "attention")


def _shortened(text: str) -> str:
    """Drops the middle, since a phrase is known by its two ends."""
    text = printable(text)
    if len(text) <= _MOST_LETTERS:
        return text
    half = _MOST_LETTERS // 2 - 1
    head, tail = text[: half + 1].rsplit(" ", 1)[0], text[-half - 1 :].split(" ", 1)[-1]
    return f"{head} \u2026 {tail}"
