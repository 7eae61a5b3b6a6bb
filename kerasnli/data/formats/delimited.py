"""Reads CSV and TSV: finds the header and its delimiter, and lines each row up with it."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice
from typing import NamedTuple

from kerasnli.config import ReadOptions
from kerasnli.constants import LABELS
from kerasnli.data.formats.columns import count_sentence_columns, plain_name
from kerasnli.data.formats.decoding import TextFile
from kerasnli.data.formats.labels import looks_like_label
from kerasnli.data.formats.quoting import Lines, is_quoted_tsv, read_records
from kerasnli.data.formats.table import Row, Table, excerpt
from kerasnli.errors import InputError

logger = logging.getLogger(__name__)

_DELIMITERS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
_ANNOTATOR_COLUMN = re.compile(r"label\d")


class Header(NamedTuple):
    """A header row: the lines that it starts and ends on, and how it is written."""

    line: int
    last_line: int
    names: list[str]
    delimiter: str
    quoted: bool


def find_header(lines: Lines, options: ReadOptions) -> Header | None:
    """Returns the first row that names both sentences, or else the likeliest header, if any."""
    candidates = []
    for delimiter in _DELIMITERS:
        for line, text, cells in read_records(lines, delimiter, quoted=True):
            if isinstance(cells, list) and sum(map(bool, cells)) > 1:
                names = [cell.strip() for cell in cells]
                quoted = any(f'"{name}"' in text for name in names if name.isidentifier())
                candidates.append(Header(line, line + text.count("\n"), names, delimiter, quoted))
    return max(
        candidates,
        key=lambda h: (count_sentence_columns(h.names, options), -h.line, len(h.names)),
        default=None,
    )


def read_delimited(file: TextFile, header: Header, options: ReadOptions) -> Table:
    """Returns the rows below the header. Cells lose the spaces around them."""
    if count_sentence_columns(header.names, options) == 0 and any(
        name and looks_like_label(name) and not name.isdigit() for name in header.names
    ):
        raise InputError(
            f"{file.name} has no header: line {header.line} looks like data. "
            "Add a first line that names the columns, such as premise, hypothesis and label."
        )
    return Table(_rows(file, header, options), header=header.names)


def _rows(file: TextFile, header: Header, options: ReadOptions) -> Iterator[Row]:
    def body() -> Lines:
        return dropwhile(lambda entry: entry[0] <= header.last_line, file.lines())

    for number, line in islice(file.lines(), header.line - 1):
        if line and any(
            cell.strip(' "').lower() in LABELS for cell in line.split(header.delimiter)
        ):
            yield number, InputError(f"the row is above the header, on line {header.line}.")
        elif line and line.strip(' \t,;|"'):
            logger.info("%s, line %d: passing over the title %s.", file.name, number, excerpt(line))
    width = len(header.names)
    if options.quoting:
        quoted = options.quoting == "csv"
    else:
        quoted = (
            header.quoted or header.delimiter != "\t" or is_quoted_tsv(body(), width, file.name)
        )
    keys = _distinct(header.names)
    sure = options.quoting or header.quoted
    for number, _, record in read_records(
        body(), header.delimiter, quoted, None if sure else width
    ):
        if isinstance(record, InputError):
            yield number, record
            continue
        cells = [cell.strip() for cell in record]
        if not any(cells):
            continue
        if cells == header.names:
            logger.info("%s, line %d: passing over a repeated header.", file.name, number)
        elif fitted := cells if len(cells) == width else _fit(cells, header.names):
            yield number, dict(zip(keys, fitted, strict=True))
        else:
            yield number, _wrong_width(len(cells), header)


def _fit(cells: list[str], names: Sequence[str]) -> list[str] | None:
    """Gives a row the header's width, where no sentence or label can have moved."""
    width = len(names)
    plain = [plain_name(name) for name in names]
    votes = [index for index, name in enumerate(plain) if _ANNOTATOR_COLUMN.fullmatch(name)]
    if votes and plain[-1] == "goldlabel" and votes == list(range(votes[0], width - 1)):
        # GLUE: any number of annotators' labels, and then the gold one.
        labels = cells[votes[0] :]
        while len(labels) > len(votes) + 1 and not labels[-1]:
            labels.pop()
        if not labels or not all(map(looks_like_label, labels)):
            return None
        return cells[: votes[0]] + (labels[:-1] + [""] * len(votes))[: len(votes)] + labels[-1:]
    if len(cells) > width:
        return None if any(cells[width:]) else cells[:width]
    if all(not plain[index] or index in votes for index in range(len(cells), width)):
        return cells + [""] * (width - len(cells))
    last = len(cells) - 1
    if plain[last] in ("label", "goldlabel") and cells[last] and looks_like_label(cells[last]):
        return cells + [""] * (width - len(cells))  # The label is in place, so the rest is too.
    return None


def _wrong_width(count: int, header: Header) -> InputError:
    width = len(header.names)
    delimiter = _DELIMITERS[header.delimiter]
    if count > width:
        fix = f"Put quotes around text that holds a {delimiter}."
    else:
        fix = f"Look for a missing {delimiter}, or a line break outside quotes."
    return InputError(
        f"the row has {count} cell{'' if count == 1 else 's'}, but the header has {width}. {fix}"
    )


def _distinct(names: Sequence[str]) -> list[str]:
    """Names each unnamed or repeated column by its position, so that none is lost."""
    keys: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        key = name
        while not key or key in keys or (key != name and key in names):
            key = f"{key or 'column'}_{position}"
        keys[key] = None
    return list(keys)
