"""Finds the header of a CSV or TSV file, and with it the delimiter."""

import logging
import re
from typing import NamedTuple

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.columns import count_sentence_columns, has_sentence_columns, usual_header
from kerasnli.readers.labels import looks_like_label
from kerasnli.readers.quoting import Lines, read_records

logger = logging.getLogger(__name__)

DELIMITERS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}


class Header(NamedTuple):
    """A header row: the lines that it starts and ends on (0 for `--columns`), and its style."""

    line: int
    last_line: int
    names: list[str]
    delimiter: str
    quoted: bool = False
    spaced: bool = False  # Whether a space follows a delimiter.


def find_header(lines: Lines, options: ReadOptions) -> Header | None:
    """Returns the first row that names both sentences, or else the likeliest header, if any."""
    candidates = []
    for delimiter in DELIMITERS:
        for line, text, cells in read_records(lines, delimiter, quoted=True):
            if isinstance(cells, list) and sum(map(bool, cells)) > 1:
                names = [cell.strip() for cell in cells]
                quoted = any(f'"{name}"' in text for name in names if name.isidentifier())
                last_line = line + len(re.findall(r"\r\n?|\n", text))
                spaced = f"{delimiter} " in text
                candidates.append(Header(line, last_line, names, delimiter, quoted, spaced))
    return max(
        candidates,
        key=lambda h: (count_sentence_columns(h.names, options), -h.line, len(h.names)),
        default=None,
    )


def settle_header(found: Header, lines: Lines, options: ReadOptions, source: str) -> Header:
    """Returns the file's own header or, where it has none, the one that `--columns` gives."""
    sentences = count_sentence_columns(found.names, options)
    if options.columns and not has_sentence_columns(found.names, options):
        return _named_header(list(options.columns), lines, source)
    if options.columns and list(options.columns) != found.names:
        logger.warning("%s has a header, so --columns is not used for it.", source)
    if not sentences and any(_is_data(name, options) for name in found.names):
        raise InputError(
            f"{source} has no header: line {found.line} looks like data. Name its columns in "
            f"their order with --columns, as in --columns {usual_header(options)}."
        )
    return found


def _is_data(cell: str, options: ReadOptions) -> bool:
    is_sentence = " " in cell and cell.endswith((".", "?", "!", " )"))
    return is_sentence or looks_like_label(cell, options, short=False)


def _named_header(names: list[str], lines: Lines, source: str) -> Header:
    """Takes the delimiter that gives most lines as many cells as there are names."""

    def fitting(delimiter: str, quoted: bool) -> int:
        rows = (cells for _, _, cells in read_records(lines, delimiter, quoted))
        return sum(
            isinstance(cells, list) and len(cells) >= len(names) and not any(cells[len(names) :])
            for cells in rows
        )

    counts = {mark: max(fitting(mark, True), fitting(mark, False)) for mark in DELIMITERS}
    tabbed = all(line and "\t" in line for _, line in lines)  # Sentences hold commas, not tabs.
    delimiter = "\t" if tabbed else max(counts, key=counts.__getitem__)
    if not counts[delimiter]:
        raise InputError(
            f"{source}: --columns names {len(names)} columns, but its first rows have another "
            "number of cells. Name every column, in order."
        )
    return Header(0, 0, names, delimiter)
