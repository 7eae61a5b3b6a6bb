"""Splits lines into cells, and tells whether a file's quotes wrap cells or are text.

Valid CSV gives the cells that the `csv` module gives. That module is not enough for the rest: after
a stray quote it swallows the following rows, and it cannot say whether a cell was quoted.
"""

import logging
import re
from collections.abc import Iterable, Iterator

from kerasnli.errors import InputError
from kerasnli.readers.decoding import ENDINGS, LINE_TOO_LONG, MAX_LINE_CHARS

logger = logging.getLogger(__name__)

Lines = Iterable[tuple[int, str | None]]
# One row: its first line's number, its text, and its cells or why it has none.
Record = tuple[int, str, list[str] | InputError]

_OPENING = re.compile(r' *"')
_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *')
_FIX = "Mend the quotes, or pass --quoting none if quotes in this file are ordinary text."


class Quoted(str):
    """A cell that stood in quotes, so that the spaces at its ends are its own."""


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
            cells.append(Quoted(quoted[1].replace('""', '"')))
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
        text = bare = line.rstrip(ENDINGS)
        if not quoted or '"' not in line:
            yield number, text, text.split(delimiter)
            continue
        parts, cells = [line], _split(text, delimiter)
        taken = []
        while isinstance(cells, _UnclosedQuote) and (following := take()):
            taken.append(following)
            parts.append(following[1] or "x" * MAX_LINE_CHARS)
            if '"' in parts[-1].replace('""', ""):
                text = "".join(parts).rstrip(ENDINGS)
                cells = _split(text, delimiter)
        if taken and isinstance(cells, InputError):
            cells = _split(bare, delimiter)
        elif taken and all(p.count(delimiter) + 1 == width for p in parts if p.strip(ENDINGS)):
            cells = InputError("each line of a quoted cell looks like a whole row.")
        if isinstance(cells, InputError):
            put_back.extend(reversed(taken))
            text = bare
        yield number, text, InputError(LINE_TOO_LONG) if len(text) > MAX_LINE_CHARS else cells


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
        elif any(mark in cell for cell in cells for mark in '"\t\r\n'):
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
