"""Turns the rows of any format into pairs."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.columns import Columns, candidates, find_columns, plain_name
from kerasnli.readers.decoding import NOT_TEXT, is_text
from kerasnli.readers.labels import LabelReader, UnknownLabel
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.readers.table import Table, excerpt
from kerasnli.readers.task_inputs import read_claim, read_passages, read_spans
from kerasnli.readers.unread_labels import UnreadLabels
from kerasnli.readers.values import plain_value, read_parse, read_sentence

logger = logging.getLogger(__name__)


class TwoReadings(InputError):
    """A row shows that the whole source could be misread, so skipping it would not help."""


@dataclass(frozen=True)
class PairReader:
    """What is wanted of a source.

    Attributes:
        labelled: If true, rows without a label are left out and counted. If false, labels are
            not looked at.
        keep_fields: Whether each pair keeps its whole row in `Pair.fields`.
        two_way: Whether a source labelled as `TWO_WAY` may stand for one with the usual three.
        defer_parses: Whether a malformed parse is only noted, in `Pair.parse_fault`.
        partly: With `labelled`: rows without a label are kept, and there need be no such column.
    """

    options: ReadOptions
    labelled: bool = True
    keep_fields: bool = False
    two_way: bool = False
    defer_parses: bool = False
    partly: bool = False

    def collect(self, table: Table, source: str) -> PairSet:
        """Returns all of a table's pairs."""
        (pairs,) = self.chunks(table, source, None)
        return pairs

    def chunks(self, table: Table, source: str, size: int | None) -> Iterator[PairSet]:
        """Yields at most `size` pairs at a time, each lot with the rows left out among them."""
        columns_of = lru_cache(maxsize=256)(self._columns)  # Without a header, rows may differ.
        try:
            fixed = None if table.header is None else self._columns(table.header)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        column = (fixed and fixed.label) or ""
        labels = LabelReader(self.options, (table.class_names or {}).get(column, ()), self.two_way)
        chunk = PairSet([], source, unit=table.unit, labels=labels.labels)
        first_unknown, pair, unread = None, None, UnreadLabels(self.options)
        for number, row in table.rows:
            try:
                if isinstance(row, InputError):
                    raise row
                columns = fixed or columns_of(tuple(row))
                column = columns.label or ""
                if columns.of_claims:
                    labels.expect_claims()
                label = _label(row, columns, labels)
                if self.partly and not column and not self.options.unlabelled:
                    unread.see(row, columns)
                if self.labelled and label is None and not self.partly:
                    chunk.unlabelled += 1
                elif not first_unknown:  # From then on, labels are only counted for the message.
                    if columns.of_claims:
                        is_open = label is not None and labels.is_open(row[column])
                        pair = _claim(
                            row, columns, Pair("", "", label, line=number, is_open=is_open)
                        )
                    else:
                        pair = self._pair(row, columns, label, number, pair)
                    if len(chunk) == size:
                        yield chunk
                        chunk = replace(chunk, pairs=[], unlabelled=0, bad_rows=[])
                    chunk.pairs.append(pair)
            except InputError as error:
                message = f"{source}, {table.unit} {number}: {error}"
                if isinstance(error, TwoReadings) and not first_unknown:
                    raise InputError(message) from None
                if self.options.skip_bad_rows:
                    logger.warning("skipped %s", message)
                    chunk.bad_rows.append(message)
                elif first_unknown or isinstance(error, UnknownLabel):
                    first_unknown = first_unknown or message
                else:
                    hint = " --skip-bad-rows leaves such rows out." if pair else ""
                    raise InputError(message + hint) from None
        unread.refuse(source)
        empty = None if chunk.pairs else f"{source} has no usable pair: {_why_empty(chunk)}"
        chunk.labels = labels.finish(source, column, first_unknown or empty)
        if empty:
            raise InputError(empty)
        yield chunk

    def _columns(self, names: Sequence[str]) -> Columns:
        may_lack = self.partly and (self.options.unlabelled or not self.options.label_column)
        lacks = may_lack and not candidates(names, "label", self.options)
        columns = find_columns(names, self.options, self.labelled and not lacks)
        if columns.of_claims and not self.labelled:
            raise InputError(
                f"{excerpt(columns.premise)} and {excerpt(columns.hypothesis)} are columns for "
                "`kerasnli check`. If they hold two sentences, name them with --premise-column "
                "and --hypothesis-column."
            )
        return columns

    def _pair(
        self,
        row: Mapping[str, Any],
        columns: Columns,
        label: int | None,
        number: int,
        previous: Pair | None,
    ) -> Pair:
        premise = read_sentence(row[columns.premise], "premise")
        if previous and premise == previous.premise:
            premise = previous.premise  # One string for the group saves memory.
        hypothesis = read_sentence(row[columns.hypothesis], "hypothesis")
        parses, fault = [], None
        for column, text in (
            (columns.premise_parse, premise),
            (columns.hypothesis_parse, hypothesis),
        ):
            try:
                parses.append(None if column is None else read_parse(row[column], column, text))
            except InputError as error:
                if not self.defer_parses:
                    raise
                parses.append(None)
                fault = fault or str(error)
        fields = fields_of(row) if self.keep_fields else None
        return Pair(premise, hypothesis, label, parses[0], parses[1], number, fields, fault)


def _claim(row: Mapping[str, Any], columns: Columns, pair: Pair) -> Pair:
    passages, claim = read_passages(row[columns.premise]), read_claim(row[columns.hypothesis])
    spans = read_spans(row[columns.spans], claim) if columns.spans else ()
    return replace(pair, premise=passages[0], hypothesis=claim, passages=passages, spans=spans)


def _label(row: Mapping[str, Any], columns: Columns, labels: LabelReader) -> int | None:
    if columns.label is None or (label := labels.read(row[columns.label])) is None:
        return None
    for rival in columns.rivals:
        # A number under "correct" or "class" need not be a label, but one under "true_label" is.
        numbers = plain_name(rival).endswith(("label", "truth"))
        if labels.contradicts(row[rival], label, numbers):
            raise TwoReadings(
                f"two columns could hold the label, and they disagree: {excerpt(columns.label)} "
                f"has {excerpt(row[columns.label])} and {excerpt(rival)} has "
                f"{excerpt(row[rival])}. Choose one with --label-column."
            )
    return label


def fields_of(row: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a row in plain Python values, fit to be written out again."""
    for name, value in row.items():
        if not is_text(name) or (isinstance(value, str) and not is_text(value)):
            raise InputError(f"the column {excerpt(name)} {NOT_TEXT}")
    return {name: plain_value(value) for name, value in row.items()}


def _why_empty(result: PairSet) -> str:
    if result.bad_rows:
        return (
            f"{len(result.bad_rows):,} bad and {result.unlabelled:,} unlabelled rows. "
            f"The first bad one is {result.bad_rows[0]}"
        )
    if result.unlabelled:
        return "every label is -, -1 or empty. Only predict and --teacher work without labels."
    return "it has no rows."
