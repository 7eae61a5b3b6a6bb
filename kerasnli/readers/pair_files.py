"""Reads pairs from files and from rows in memory. docs/data.md is the reference."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.containers import open_source
from kerasnli.readers.decoding import ENDINGS, LINE_TOO_LONG, NOT_TEXT, TextFile, is_text
from kerasnli.readers.detect import open_pairs
from kerasnli.readers.pairs import PairSet
from kerasnli.readers.rows import PairReader
from kerasnli.readers.table import Table

__all__ = ["ReadOptions", "pairs_from_records", "read_lines", "read_pairs", "stream_pairs"]

_DEFAULTS = ReadOptions()


def read_pairs(
    path: str | Path,
    options: ReadOptions = _DEFAULTS,
    *,
    labelled: bool = True,
    keep_fields: bool = False,
) -> PairSet:
    """Reads a JSON Lines, JSON, CSV, TSV or Parquet file: plain, compressed or in a zip.

    Args:
        path: A file, `archive.zip::member`, or "-" for standard input.
        labelled: If true, rows labelled `-`, -1 or nothing are left out and counted. If false,
            labels are not looked at.
        keep_fields: Whether each pair keeps its whole row in `Pair.fields`.

    Raises:
        InputError: The file cannot be read, has no usable pair, or has a bad row and
            `options.skip_bad_rows` is not set.
    """
    with open_pairs(path, options) as (table, name):
        return PairReader(options, labelled, keep_fields).collect(table, name)


def stream_pairs(path: str | Path, options: ReadOptions, size: int) -> Iterator[PairSet]:
    """Yields a file's pairs as they are read, at most `size` at a time, with their fields.

    Labels are not looked at, and a malformed parse is left in `Pair.parse_fault`.
    """
    reader = PairReader(options, labelled=False, keep_fields=True, defer_parses=True)
    with open_pairs(path, options) as (table, name):
        yield from reader.chunks(table, name, size)


def pairs_from_records(
    records: Iterable[Mapping[str, Any]],
    source: str,
    options: ReadOptions = _DEFAULTS,
    *,
    labelled: bool = True,
    two_way: bool = False,
) -> PairSet:
    """Reads rows in memory as `read_pairs` does a file's. Values may be bytes or NumPy scalars.

    Args:
        source: What messages call the rows.
        two_way: As for `read_source`.
    """
    rows = (
        row
        if isinstance(row, Mapping)
        else InputError(f"expected a dict, not {type(row).__name__}.")
        for row in records
    )
    table = Table(enumerate(rows, 1), "row")
    return PairReader(options, labelled, two_way=two_way).collect(table, source)


def read_lines(path: str | Path, encoding: str | None = None) -> list[str]:
    """Returns the lines of a text file or of "-", blank ones too, without their endings."""
    encoding = ReadOptions(encoding=encoding).encoding
    lines = []
    with open_source(path, lambda member: True) as source:
        for number, line in TextFile(source, encoding).lines():
            if line is None or not is_text(line):
                cause = LINE_TOO_LONG if line is None else f"the line {NOT_TEXT}"
                raise InputError(f"{source.name}, line {number}: {cause}")
            lines.append(line.rstrip(ENDINGS))
    return lines
