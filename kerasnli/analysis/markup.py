"""Building HTML so that every string is escaped unless it was made here."""

from collections.abc import Iterable
from html import escape

from kerasnli.errors import printable

_VOID = frozenset({"img", "meta"})


class Html(str):
    """Finished markup, which `tag` does not escape again."""


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """Makes an element. `class_` gives the attribute `class`, and `aria_label` `aria-label`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escape(str(value))}"'
        for key, value in attributes.items()
    )
    content = "".join(child if isinstance(child, Html) else _escape(child) for child in children)
    return Html(f"<{name}{written}>" + ("" if name in _VOID else f"{content}</{name}>"))


def table(head: Iterable[str], rows: Iterable[Iterable[str]], kind: str = "") -> Html:
    """Makes a table with the CSS class `kind`. It scrolls sideways where it does not fit.

    A cell is its content, or a whole `th` or `td` element.
    """

    def row(cells: Iterable[str], name: str) -> Html:
        return tag("tr", *(cell if _is_cell(cell) else tag(name, cell) for cell in cells))

    body = tag("tbody", *(row(cells, "td") for cells in rows))
    return tag("div", tag("table", tag("thead", row(head, "th")), body, class_=kind), class_="wide")


def label_chip(label: str, mark: int) -> Html:
    """A label's name, after its mark from `style.label_marks`."""
    return tag("span", label, class_=f"label mark-{mark}")


def _escape(text: str) -> str:
    return escape(printable(text))


def _is_cell(content: str) -> bool:
    return isinstance(content, Html) and content.startswith(("<td", "<th"))
