"""Reads Parquet a batch of rows at a time."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import pyarrow
import pyarrow.parquet

from kerasnli.errors import InputError, printable
from kerasnli.readers.containers import Source
from kerasnli.readers.table import Row, Table


def read_parquet(source: Source) -> Table:
    """Returns the rows, with the class names that Hugging Face stores beside them."""
    with _reporting_damage(source.name):
        file = pyarrow.parquet.ParquetFile(source.stream, pre_buffer=False)
        schema = file.schema_arrow
        return Table(_rows(file, source.name), "row", schema.names, _class_names(schema.metadata))


def _rows(file: pyarrow.parquet.ParquetFile, name: str) -> Iterator[Row]:
    with _reporting_damage(name):
        batches = file.iter_batches(batch_size=4096, use_threads=False)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)


def _class_names(metadata: Mapping[bytes, bytes] | None) -> dict[str, Sequence[str]]:
    try:
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        return {
            column: [str(name) for name in feature["names"]]
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = printable(" ".join(str(error).split()))
        raise InputError(f"{name} is damaged or cut short: not whole Parquet ({cause}).") from None
