"""One way in for pairs, wherever they are."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from kerasnli.constants import TWO_WAY
from kerasnli.data.pairs import PairSet
from kerasnli.data.reader import ReadOptions, read_pairs
from kerasnli.errors import InputError

_TFDS = "tfds:"


def read_source(source: Any, options: ReadOptions, two_way: bool = False) -> PairSet:
    """Reads labelled pairs from a file, "tfds:NAME/SPLIT", a `tf.data.Dataset` or a `PairSet`.

    Args:
        two_way: Whether a source labelled as `TWO_WAY` may stand for one with the usual three.
    """
    if two_way and options.labels is None:
        try:
            return read_source(source, options)
        except InputError as error:
            if TWO_WAY[1] not in str(error):
                raise
            return read_source(source, replace(options, labels=TWO_WAY))
    if isinstance(source, PairSet):
        unlabelled = next((pair for pair in source.pairs if pair.label is None), None)
        if unlabelled is not None:
            raise InputError(f"{source.where(unlabelled)}: the pair has no label.")
        return source
    if isinstance(source, str | Path) and not str(source).startswith(_TFDS):
        return read_pairs(source, options)

    from kerasnli.data import datasets  # TFDS is slow to import.

    if not isinstance(source, str | Path):
        return datasets.pairs_from_dataset(source, options=options)
    name, _, split = str(source).removeprefix(_TFDS).partition("/")
    if not split:
        raise InputError(f'"{source}" names no split. Write it like tfds:snli/validation.')
    return datasets.load_tfds(name, split, skip_bad_rows=options.skip_bad_rows)
