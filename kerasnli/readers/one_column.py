"""Reads a file with one text on each line, or a CSV file of one column."""

import re
from collections.abc import Iterator, Sequence

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.columns import has_sentence_columns
from kerasnli.readers.decoding import TextFile
from kerasnli.readers.header import Header
from kerasnli.readers.quoting import read_records
from kerasnli.readers.table import Row, Table

_TABLE_SUFFIX = re.compile(r"\.[ct]sv(\.\w{2,3})?$", re.I)
_LONGEST_NAME = 40


def is_table(
    file: TextFile,
    header: Header | None,
    lines: Sequence[tuple[int, str | None]],
    options: ReadOptions,
) -> bool:
    """Tells a table from lines of prose, which hold commas too, given the first `lines`."""
    if header is None or _names_the_column(lines[0][1], options):
        return False
    if options.columns or options.premise_column or _TABLE_SUFFIX.search(file.name):
        return True
    # Prose has a space after its commas, and no names for cells.
    is_bare = not header.spaced or header.delimiter == "\t"
    if has_sentence_columns(header.names, options):
        return header.line == lines[0][0] or is_bare
    records = read_records(lines[:10], header.delimiter, quoted=True)
    widths = {len(cells) for _, _, cells in records if isinstance(cells, list)}
    is_short = max(map(len, header.names)) <= _LONGEST_NAME or header.delimiter == "\t"
    return is_bare and is_short and len(lines) > 1 and widths == {len(header.names)}


def read_column(file: TextFile, name: str, options: ReadOptions) -> Table:
    """Returns each line that is not blank as a row, under `name`.

    A first line that names the column is a header, and then quotes may wrap a text, as in CSV.

    Raises:
        InputError: The file is called a table, and its first line could be a header or a text.
    """
    first, title = next(entry for entry in file.lines() if entry[1] is None or entry[1].strip())
    headed = _names_the_column(title, options)
    if not headed and title and (options.premise_column or _TABLE_SUFFIX.search(file.name)):
        return Table([], header=[title.strip(' "')])  # The reader says which column it lacks.

    def rows() -> Iterator[Row]:
        body = (entry for entry in file.lines() if entry[0] >= first + headed)
        quoted = options.quoting == "csv" or (headed and options.quoting is None)
        # Text holds no NUL, so with that for a delimiter each row has one cell.
        for number, text, cells in read_records(body, "\0", quoted):
            if isinstance(cells, InputError):
                yield number, cells
            elif text.strip():
                yield number, {name: "\0".join(cells).strip()}

    name = title.strip(' "') if headed and title else name
    return Table(rows(), header=[name])


def _names_the_column(line: str | None, options: ReadOptions) -> bool:
    name = (line or "").strip(' "')
    return not re.search(r"[,;|\t.?!]", name) and has_sentence_columns([name], options)
