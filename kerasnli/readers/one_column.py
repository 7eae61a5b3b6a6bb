"""Reads a file with one text on each line, or a CSV file of one column."""

import re
from collections.abc import Iterator, Sequence

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.columns import has_sentence_columns
from kerasnli.readers.decoding import TextFile
from kerasnli.readers.header import find_header
from kerasnli.readers.quoting import read_records
from kerasnli.readers.table import Row, Table, excerpt

_PLAIN_SUFFIX = re.compile(r"\.(txt|text|md)(\.\w{2,3})?$", re.I)
_TABLE_SUFFIX = re.compile(r"\.([ct]sv|jsonl?|ndjson)(\.\w{2,3})?$", re.I)
_JSON = re.compile(r'\s*(\[\s*)?(\{\s*("[^"]*"\s*:|$)|(?<=\[)\s*$)')
_NAME = re.compile(r"(.{0,39}[^.?!])?")


def is_plain(name: str, lines: Sequence[tuple[int, str | None]], options: ReadOptions) -> bool:
    """Tells whether a file is of one column, by its name or else by its first `lines`.

    Raises:
        InputError: It has no telling name, and could be either.
    """
    first = lines[0][1] or ""
    if _names_the_column(first, options):
        return True
    if options.columns or options.premise_column or _TABLE_SUFFIX.search(name):
        return False
    if _PLAIN_SUFFIX.search(name):
        return True
    if _JSON.match(first):
        return False
    header = find_header(lines, options)
    if header is None or not all(map(_NAME.fullmatch, header.names)):
        return True
    if not has_sentence_columns(header.names, options):
        records = read_records(lines[:10], header.delimiter, quoted=True)
        widths = {len(cells) for _, _, cells in records if isinstance(cells, list)}
        return header.spaced or len(lines) < 2 or widths != {len(header.names)}
    if header.line == lines[0][0]:
        return False
    raise InputError(
        f"{name}, line {header.line}: {excerpt(header.delimiter.join(header.names))} could be a "
        "header below a title, or a text. Give a file that is named .csv or .txt, to say which."
    )


def read_column(file: TextFile, name: str, options: ReadOptions) -> Table:
    """Returns each line that is not blank as a row, under `name`.

    A first line that names the column is a header, and then quotes may wrap a text, as in CSV. A
    `.txt` file has a header only if a flag names it.
    """
    first, title = next(entry for entry in file.lines() if entry[1] is None or entry[1].strip())
    title = (title or "").strip().strip('"')
    may_have_header = options.premise_column or not _PLAIN_SUFFIX.search(file.name)
    headed = bool(may_have_header) and _names_the_column(title, options)
    if not headed and title and (options.premise_column or _TABLE_SUFFIX.search(file.name)):
        return Table([], header=[title])  # The reader says which column it lacks.

    def rows() -> Iterator[Row]:
        body = (entry for entry in file.lines() if entry[0] >= first + headed)
        quoted = options.quoting == "csv" or (headed and options.quoting is None)
        # Text holds no NUL, so with that for a delimiter each row has one cell.
        for number, text, cells in read_records(body, "\0", quoted):
            if isinstance(cells, InputError):
                yield number, cells
            elif text.strip():
                yield number, {name: "\0".join(cells).strip()}

    name = title if headed else name
    return Table(rows(), header=[name])


def _names_the_column(line: str, options: ReadOptions) -> bool:
    name = line.strip().strip('"')
    return not re.search(r"[,;|\t.?!]", name) and has_sentence_columns([name], options)
