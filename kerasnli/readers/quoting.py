"""Splits lines into cells, and tells whether a file's quotes wrap cells or are text.

The `csv` module is not enough: after a stray quote it swallows the following rows, and it cannot
say whether a row was quoted as a CSV writer would have done it.
"""

import logging
import re
from collections.abc import Iterable, Iterator

from kerasnli.errors import InputError
from kerasnli.readers.decoding import LINE_TOO_LONG, MAX_LINE_CHARS

logger = logging.getLogger(__name__)

MAX_ROW_LINES = 200

Lines = Iterable[tuple[int, str | None]]
# One row: its first line's number, its text, and its cells or why it has none.
Record = tuple[int, str, list[str] | InputError]

_OPENING = re.compile(r' *"')
_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *')
_FIX = "Mend the quotes, or pass --quoting none if quotes in this file are ordinary text."


class _UnclosedQuote(InputError):
    pass


def _split(text: str, delimiter: str) -> list[str] | InputError:
    """Splits a row as RFC 4180 says, but allows spaces around quotes and quotes within a cell."""
    cells: list[str] = []
    start = 0
    while start <= len(text):
        if quoted := _QUOTED.match(text, start):
            end = quoted.end()
            if text[end : end + 1] not in ("", delimiter):
                return InputError(f"cell {len(cells) + 1} goes on after its closing quote. {_FIX}")
            cells.append(quoted[1].replace('""', '"'))
        elif _OPENING.match(text, start):
            return _UnclosedQuote(f"cell {len(cells) + 1} opens a quote that never closes. {_FIX}")
        else:
            end = text.find(delimiter, start)
            end = len(text) if end < 0 else end
            cells.append(text[start:end])
        start = end + 1
    return cells


def read_records(
    lines: Lines, delimiter: str, quoted: bool, width: int | None = None
) -> Iterator[Record]:
    """Yields the rows. A row with bad quotes costs one line: reading goes on at the next.

    Args:
        width: If given, lines that each have this many cells are not joined into one row.
    """
    source = iter(lines)
    put_back: list[tuple[int, str | None]] = []

    def take() -> tuple[int, str | None] | None:
        return put_back.pop() if put_back else next(source, None)

    while first := take():
        number, line = first
        if line is None:
            yield number, "", InputError(LINE_TOO_LONG)
            continue
        if not quoted or '"' not in line:
            yield number, line, line.split(delimiter)
            continue
        text, taken = line, []
        cells = _split(text, delimiter)
        while isinstance(cells, _UnclosedQuote) and (following := take()):
            taken.append(following)
            if following[1] is None or len(taken) >= MAX_ROW_LINES or len(text) > MAX_LINE_CHARS:
                break
            text += "\n" + following[1]
            if '"' in following[1]:
                cells = _split(text, delimiter)
        if taken and isinstance(cells, InputError):
            cells = _split(line, delimiter)
        elif taken and all(p.count(delimiter) + 1 == width for p in text.split("\n") if p):
            cells = InputError(
                f"a quote opens here and closes on line {taken[-1][0]}, yet each line looks like "
                "a whole row. Pass --quoting none if they are rows, or --quoting csv if not."
            )
        if isinstance(cells, InputError):
            put_back.extend(reversed(taken))
            text = line
        yield number, text, cells


def is_quoted_tsv(lines: Lines, width: int, name: str) -> bool:
    """Tells whether quotes wrap cells, as pandas writes TSV, or are text, as in SNLI and GLUE.

    Raises:
        InputError: The file has as many rows of one kind as of the other.
    """
    # Line numbers, by what the quotes of the row look like.
    escaped: list[int] = []
    bare: list[int] = []
    wrapped: list[int] = []
    only_commas_wrapped = True
    for line, text, cells in read_records(lines, "\t", True, width):
        if '"' not in text:
            continue
        if isinstance(cells, InputError) or any(
            '"' in cell and cell.replace('"', '""') + '"' not in text for cell in cells
        ):
            bare.append(line)
        elif "\n" in text or any('"' in cell or "\t" in cell for cell in cells):
            (escaped if len(cells) >= width else bare).append(line)
        else:
            wrapped.append(line)
            only_commas_wrapped &= all("," in cell for cell in text.split("\t") if '"' in cell)

    if escaped and bare:
        quoted = len(escaped) > len(bare)
        doubt = f"line {escaped[0]} is quoted as in CSV, but line {bare[0]} has bare quotes"
        if len(escaped) == len(bare):
            raise InputError(f"{name}: {doubt}. Pass --quoting csv or --quoting none.")
    elif wrapped and not escaped and not bare:
        quoted = only_commas_wrapped  # Excel wraps a cell with a comma, even between tabs.
        doubt = f"line {wrapped[0]} has a whole cell in quotes, which may or may not be text"
    else:
        return bool(escaped)
    logger.warning(
        "%s: %s. Reading it with --quoting %s; pass --quoting %s if that is wrong.",
        name,
        doubt,
        *(("csv", "none") if quoted else ("none", "csv")),
    )
    return quoted
