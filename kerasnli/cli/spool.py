"""Reading all rows before the work starts, without holding them in memory."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from kerasnli.cli.writer import columns_of
from kerasnli.readers.pairs import PairSet


class Spool(NamedTuple):
    """Rows that have been read, their number, and every column that any of them has."""

    chunks: Iterator[PairSet]
    rows: int
    columns: list[str]


@contextmanager
def spooled(chunks: Iterable[PairSet]) -> Iterator[Spool]:
    """Reads all chunks into a temporary file that has no name, to give them back one by one.

    Reading is quick beside scoring. So a bad row is found before the work starts, and the
    output's columns are known even where only the last row has one of them.
    """
    columns: dict[str, None] = {}
    sizes = []
    with tempfile.TemporaryFile() as file:
        for chunk in chunks:
            columns |= dict.fromkeys(columns_of(chunk.pairs))
            sizes.append(len(chunk))
            pickle.dump(chunk, file)
        file.seek(0)
        yield Spool((pickle.load(file) for _ in sizes), sum(sizes), list(columns))
