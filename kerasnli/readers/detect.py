"""Tells a pair file's format from its content."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.columns import (
    OtherTexts,
    count_sentence_columns,
    has_sentence_columns,
    usual_header,
)
from kerasnli.readers.containers import Source, open_source
from kerasnli.readers.decoding import LINE_TOO_LONG, MAX_LINE_CHARS, TextFile
from kerasnli.readers.delimited import read_delimited
from kerasnli.readers.header import find_header, settle_header
from kerasnli.readers.json_rows import read_json_lines, read_json_values
from kerasnli.readers.one_column import is_plain, read_column
from kerasnli.readers.table import Table, excerpt

MAX_TITLE_LINES = 50

_ARRAY_OR_INDENTED_OBJECT = re.compile(r'\[\s*([\[{\]]|$)|\{\s*$|\["')


@contextmanager
def open_pairs(path: str | Path, options: ReadOptions) -> Iterator[tuple[Table, str]]:
    """Yields the rows of a pair file, and its name in messages."""
    with open_source(path, lambda member: holds_rows(member, options)) as source:
        yield open_table(source, options), source.name


def open_table(source: Source, options: ReadOptions, plain: str | None = None) -> Table:
    """Returns the rows of a Parquet, JSON, JSON Lines, CSV or TSV source.

    Args:
        plain: If given, a source that is no table holds a text on each line, under this name.
    """
    if source.head(4) == b"PAR1":
        from kerasnli.readers.parquet import read_parquet  # pyarrow is slow to import.

        return read_parquet(source)
    file = TextFile(source, options.encoding)
    filled = ((number, line) for number, line in file.lines() if line is None or line.strip())
    lines = list(islice(filled, MAX_TITLE_LINES + 1))
    if not lines:
        raise InputError(f"{source.name} is empty.")
    if plain and is_plain(source.name, lines, options):
        return read_column(file, plain, options)
    start = re.split("[\r\n]", file.read(MAX_LINE_CHARS).lstrip(), maxsplit=1)[0].rstrip()
    has_lists = isinstance(options, OtherTexts)  # Of passages, or of claims.
    if _ARRAY_OR_INDENTED_OBJECT.match(start):
        return Table(read_json_values(file, has_lists), "row")
    if start.startswith("{"):
        return Table(read_json_lines(file, has_lists))
    objects = [number for number, line in lines if line and line.lstrip().startswith('{"')]
    header = find_header([entry for entry in lines if entry[0] not in objects[:1]], options)
    if objects and not (
        header and header.line < objects[0] and count_sentence_columns(header.names, options)
    ):
        return Table(read_json_lines(file, has_lists))  # Its first line is bad.
    if plain and not header:
        return read_column(file, plain, options)
    if header:
        header = settle_header(header, lines, options, source.name)
        return Table(read_delimited(file, header, options), header=header.names)
    if lines[0][1] is None:
        raise InputError(f"{source.name}, line {lines[0][0]}: {LINE_TOO_LONG}")
    raise InputError(
        f"{source.name} is not JSON, and has no header with names divided by commas, tabs or "
        f"semicolons, such as {usual_header(options)}. It begins {excerpt(start)}."
    )


def holds_rows(source: Source, options: ReadOptions) -> bool:
    """Tells whether a source begins like a table with the wanted columns."""
    try:
        table = open_table(source, options)
        if table.header is not None:
            return has_sentence_columns(table.header, options)
        return any(
            not isinstance(row, InputError) and has_sentence_columns(list(row), options)
            for _, row in islice(table.rows, 10)
        )
    except InputError:
        return False
