"""What every file format hands to the reader."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from kerasnli.errors import InputError

# A row's number, then its values by column name or the reason that it cannot be read.
Row = tuple[int, Mapping[str, Any] | InputError]


class Table(NamedTuple):
    """A stream of rows.

    Attributes:
        unit: What the rows' numbers count: "line" or "row".
        header: The column names, where the format gives all rows the same.
        class_names: By column, the names that the file itself gives to 0, 1, 2 and so on.
    """

    rows: Iterable[Row]
    unit: str = "line"
    header: Sequence[str] | None = None
    class_names: Mapping[str, Sequence[str]] | None = None


def excerpt(value: object, length: int = 60) -> str:
    """Quotes a value for a message: short, on one line, and safe to print."""
    text = str(value)
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:length])
    return f'"{shown}{"..." if len(text) > length else ""}"'
