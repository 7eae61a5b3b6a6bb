"""Reads pairs from files and from rows in memory. docs/data.md is the reference."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from kerasnli.config import ReadOptions
from kerasnli.constants import LABELS
from kerasnli.data.formats.columns import Columns, find_columns
from kerasnli.data.formats.containers import open_source
from kerasnli.data.formats.decoding import LINE_TOO_LONG, NOT_TEXT, TextFile, is_text
from kerasnli.data.formats.detect import holds_pairs, open_table
from kerasnli.data.formats.labels import LabelReader
from kerasnli.data.formats.table import Table, excerpt
from kerasnli.data.formats.values import plain_value, read_parse, read_sentence
from kerasnli.data.pairs import Pair, PairSet
from kerasnli.errors import InputError

__all__ = ["ReadOptions", "pairs_from_records", "read_lines", "read_pairs", "stream_pairs"]

logger = logging.getLogger(__name__)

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
    with open_source(path, partial(holds_pairs, options=options)) as source:
        return _collect(open_table(source, options), source.name, options, labelled, keep_fields)


def stream_pairs(path: str | Path, options: ReadOptions, size: int) -> Iterator[PairSet]:
    """Yields a file's pairs, at most `size` at a time, with their fields and without labels."""
    pairs = read_pairs(path, options, labelled=False, keep_fields=True)
    for start in range(0, len(pairs), size):
        bad_rows = [] if start else pairs.bad_rows
        yield replace(pairs, pairs=pairs.pairs[start : start + size], bad_rows=bad_rows)


def pairs_from_records(
    records: Iterable[Mapping[str, Any]],
    source: str,
    options: ReadOptions = _DEFAULTS,
    *,
    labelled: bool = True,
) -> PairSet:
    """Reads rows in memory as `read_pairs` does a file's. Values may be bytes or NumPy scalars.

    Args:
        source: What messages call the rows.
    """
    rows = (
        row
        if isinstance(row, Mapping)
        else InputError(f"expected a dict, not {type(row).__name__}.")
        for row in records
    )
    return _collect(Table(enumerate(rows, 1), "row"), source, options, labelled, keep_fields=False)


def read_lines(path: str | Path, encoding: str | None = None) -> list[str]:
    """Returns the lines of a text file or of "-", blank ones too, without their endings."""
    encoding = ReadOptions(encoding=encoding).encoding
    lines = []
    with open_source(path, lambda member: True) as source:
        for number, line in TextFile(source, encoding).lines():
            if line is None or not is_text(line):
                cause = LINE_TOO_LONG if line is None else f"the line {NOT_TEXT}"
                raise InputError(f"{source.name}, line {number}: {cause}")
            lines.append(line)
    return lines


def _collect(
    table: Table, source: str, options: ReadOptions, labelled: bool, keep_fields: bool
) -> PairSet:
    columns_of = _column_finder(table, source, options, labelled)
    order = options.label_order or _stored_order(table, columns_of, source)
    labels = LabelReader(order, options.labels)
    result = PairSet([], source, unit=table.unit, labels=options.labels or LABELS)
    for number, row in table.rows:
        try:
            if isinstance(row, InputError):
                raise row
            columns = columns_of(row)
            label = None
            if columns.label is not None:
                label = labels.read(plain_value(row[columns.label]))
                if label is None:
                    result.unlabelled += 1
                    continue
            premise = read_sentence(row[columns.premise], "premise")
            if result.pairs and premise == result.pairs[-1].premise:
                premise = result.pairs[-1].premise  # One string for the group saves memory.
            pair = Pair(
                premise,
                read_sentence(row[columns.hypothesis], "hypothesis"),
                label,
                _parse(row, columns.premise_parse),
                _parse(row, columns.hypothesis_parse),
                number,
                _fields(row) if keep_fields else None,
            )
            result.pairs.append(pair)
        except InputError as error:
            message = f"{source}, {table.unit} {number}: {error}"
            if not options.skip_bad_rows:
                hint = " --skip-bad-rows leaves such rows out." if result.pairs else ""
                raise InputError(message + hint) from None
            logger.warning("skipped %s", message)
            result.bad_rows.append(message)
    labels.check_numbering(source)
    if not result.pairs:
        raise InputError(f"{source} has no usable pair: {_why_empty(result)}")
    return result


def _column_finder(
    table: Table, source: str, options: ReadOptions, labelled: bool
) -> Callable[[Iterable[str]], Columns]:
    """Returns a function from a row to its columns. Without a header, rows may differ."""
    if table.header is None:
        find = lru_cache(maxsize=256)(partial(find_columns, options=options, labelled=labelled))
        return lambda row: find(tuple(row))
    try:
        columns = find_columns(table.header, options, labelled)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return lambda row: columns


def _stored_order(
    table: Table, columns_of: Callable[[Iterable[str]], Columns], source: str
) -> Sequence[str]:
    """Returns the labels that the file itself gives to 0, 1 and 2, or else the usual ones."""
    if not table.class_names:
        return LABELS
    stored = table.class_names.get(columns_of(table.header or ()).label or "", LABELS)
    order = [name.lower() for name in stored]
    if sorted(order) != sorted(LABELS):
        raise InputError(
            f"{source}: its label numbers stand for {excerpt(', '.join(stored))}, not for "
            "entailment, neutral and contradiction. If they are the same, give --label-order."
        )
    return order


def _parse(row: Mapping[str, Any], column: str | None) -> str | None:
    return None if column is None else read_parse(row[column], column)


def _fields(row: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: plain_value(value) for name, value in row.items()}
    for name, value in row.items():
        if not is_text(name) or (isinstance(value, str) and not is_text(value)):
            raise InputError(f"the column {excerpt(name)} {NOT_TEXT}")
    return fields


def _why_empty(result: PairSet) -> str:
    if result.bad_rows:
        return (
            f"{len(result.bad_rows):,} bad and {result.unlabelled:,} unlabelled rows. "
            f"The first bad one is {result.bad_rows[0]}"
        )
    if result.unlabelled:
        return "every label is -, -1 or empty. Only predict works without labels."
    return "it has no rows."
