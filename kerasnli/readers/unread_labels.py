"""Notices labels in a column of an unknown name, where a file is allowed to have none."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from kerasnli.config import ReadOptions
from kerasnli.config.labels import label_key
from kerasnli.constants import LABELS
from kerasnli.errors import InputError
from kerasnli.readers.columns import Columns, is_rival
from kerasnli.readers.labels import looks_like_label
from kerasnli.readers.table import excerpt
from kerasnli.readers.values import plain_value


class UnreadLabels:
    """Counts the first few distinct values in each spare column of rows that have no label."""

    def __init__(self, options: ReadOptions) -> None:
        self._options, self._most = options, 2 * len(options.labels or LABELS)
        self._values: dict[str, Counter[str]] = defaultdict(Counter)

    def see(self, row: Mapping[str, Any], columns: Columns) -> None:
        """Takes note of one row."""
        for name in row.keys() - {*columns[: Columns._fields.index("rivals")], columns.spans}:
            values, value = self._values[name], plain_value(row[name])
            if len(values) <= self._most and value is not None and label_key(value):
                values[label_key(value)] += 1

    def refuse(self, source: str) -> None:
        """Raises InputError if a column has a label's name in it, or is named or filled as one."""
        for name, values in sorted(self._values.items()):
            has_classes = 1 < len(values) <= self._most and len(values) < values.total()
            has_names = any(looks_like_label(v, self._options, short=False) for v in values)
            if values and (has_classes or has_names or is_rival(name)):
                raise InputError(
                    f"{source} has no label column, but {excerpt(name)} could be one: it holds "
                    f"{', '.join(excerpt(value, 20) for value in list(values)[:3])}. Pass "
                    "--label-column with that name, or --unlabelled if the file has no labels."
                )
