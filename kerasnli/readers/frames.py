"""Reads the tables that Python programs hold, without importing the libraries that make them."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.columns import count_sentence_columns
from kerasnli.readers.table import Table, excerpt


def memory_table(source: Any, options: ReadOptions) -> tuple[Table, str]:
    """Returns the rows of a DataFrame, a Hugging Face dataset or a list, and a name for them."""
    if hasattr(source, "itertuples"):  # pandas
        rows = source.itertuples(index=False, name=None)
        if all(isinstance(name, int) for name in source.columns):  # Made without names.
            return _listed(rows, options), "the DataFrame"
        return _named(rows, source.columns), "the DataFrame"
    if hasattr(source, "iter_rows"):  # Polars
        return _named(source.iter_rows(), source.columns), "the DataFrame"
    if hasattr(source, "to_pylist"):  # Arrow
        return _listed(source.to_pylist(), options), "the table"
    if isinstance(source, Mapping):
        return _columns(source), "the dict"
    if not isinstance(source, Iterable) and not hasattr(source, "__getitem__"):
        raise InputError(
            f"cannot read pairs from {type(source).__name__}. Give a path, a DataFrame, "
            "a dataset, or a list of tuples or dicts."
        )
    if not hasattr(source, "features"):
        return _listed(source, options), "the list"
    features = source.features or {}  # A streamed Hugging Face dataset may not know them.
    class_names = {
        column: [str(name) for name in feature.names]
        for column, feature in features.items()
        if getattr(feature, "names", None)
    }
    return Table(enumerate(source, 1), "row", list(features) or None, class_names), "the dataset"


def _named(rows: Iterable[Sequence[Any]], columns: Iterable[Any]) -> Table:
    names = [str(name) for name in columns]
    return Table(enumerate((dict(zip(names, row, strict=True)) for row in rows), 1), "row", names)


def _columns(source: Mapping[str, Any]) -> Table:
    if any(hasattr(part, "features") or hasattr(part, "columns") for part in source.values()):
        splits = ", ".join(map(excerpt, source))
        raise InputError(f"got the splits {splits}. Pass one of them.")
    sizes = {len(part) if _is_sequence(part) else None for part in source.values()}
    if len(sizes) != 1 or None in sizes:
        raise InputError("a dict of pairs must hold one list for each column, all of one length.")
    return _named(zip(*source.values(), strict=True), source)


def _listed(rows: Iterable[Any], options: ReadOptions) -> Table:
    names = options.columns or (
        options.premise_column or "premise",
        options.hypothesis_column or "hypothesis",
        options.label_column or "label",
    )

    def as_mapping(row: Any) -> Mapping[str, Any] | InputError:
        if isinstance(row, Mapping):
            return row
        if count_sentence_columns(getattr(row, "_fields", ()), options) == 2:
            return row._asdict()
        if not _is_sequence(row):
            return InputError(f"expected a tuple or a dict, not {type(row).__name__}.")
        cells = list(row)
        if len(cells) == 2 and isinstance(cells[0], tuple | list):
            cells = [*cells[0], cells[1]]
        if len(cells) != len(names):
            return InputError(f"expected ({', '.join(names)}), not {len(cells)} values.")
        return dict(zip(names, cells, strict=True))

    return Table(enumerate(map(as_mapping, rows), 1), "row")


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes | set | Mapping)
