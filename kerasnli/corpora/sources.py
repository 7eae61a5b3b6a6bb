"""One way in for pairs, wherever they are."""

import os
from dataclasses import replace
from typing import Any

from kerasnli.config import ReadOptions
from kerasnli.constants import LABELS
from kerasnli.errors import InputError
from kerasnli.readers.detect import open_pairs
from kerasnli.readers.frames import memory_table
from kerasnli.readers.labels import LabelReader, UnknownLabel
from kerasnli.readers.pairs import PairSet
from kerasnli.readers.rows import PairReader

_TFDS = "tfds:"


def read_source(
    source: Any, options: ReadOptions, two_way: bool = False, partly: bool = False
) -> PairSet:
    """Reads labelled pairs, whose labels are then `options.labels` or the usual three.

    A malformed parse is left in `Pair.parse_fault`, for a run that uses given parses to refuse.

    Args:
        source: A path, "tfds:NAME/SPLIT", a `PairSet`, a `tf.data.Dataset`, a DataFrame, a
            Hugging Face dataset, or a list of tuples or dicts.
        two_way: Whether the pairs score a trained run. A source labelled as `TWO_WAY` may then
            stand for one with the usual three, and its labels are `TWO_WAY`.
        partly: Whether rows without a label are kept. A `tf.data.Dataset`'s are not.
    """
    reader = PairReader(options, two_way=two_way, defer_parses=True, partly=partly)
    if isinstance(source, PairSet):
        for pair in source.pairs:
            if pair.label is None and not partly:
                raise InputError(f"{source.where(pair)}: the pair has no label.")
            if not 0 <= (pair.label or 0) < len(source.labels):
                raise InputError(f"{source.where(pair)}: the label {pair.label} does not fit.")
        # Pairs that have the right labels were renamed when they were read.
        ready = tuple(source.labels) == (options.labels or LABELS)
        return source if ready else _relabelled(source, options, two_way, partly)
    is_path = isinstance(source, str | os.PathLike)
    if is_path and not os.fspath(source).startswith(_TFDS):
        with open_pairs(os.fspath(source), options) as (table, name):
            return reader.collect(table, name)
    if not is_path and not hasattr(source, "element_spec"):
        return reader.collect(*memory_table(source, options))

    from kerasnli.corpora import datasets  # TFDS is slow to import.

    if not is_path:
        return datasets.pairs_from_dataset(source, options=options, two_way=two_way)
    name, _, split = str(source).removeprefix(_TFDS).partition("/")
    if not split:
        raise InputError(f'"{source}" names no split. Write it like tfds:snli/validation.')
    pairs = datasets.load_tfds(name, split, skip_bad_rows=options.skip_bad_rows)
    return _relabelled(pairs, options, two_way) if options.labels or options.label_map else pairs


def _relabelled(
    source: PairSet, options: ReadOptions, two_way: bool, partly: bool = False
) -> PairSet:
    """Converts the labels by their names."""
    labels = LabelReader(options, two_way=two_way, numbered=False)
    pairs, first_unknown = [], None
    for pair in source.pairs:
        try:
            name = None if pair.label is None else source.labels[pair.label]
            pairs.append(replace(pair, label=labels.read(name)))
        except UnknownLabel as error:
            first_unknown = first_unknown or f"{source.where(pair)}: {error}"
    names = labels.finish(source.source, "label", first_unknown)
    kept = [pair for pair in pairs if partly or pair.label is not None]
    unlabelled = source.unlabelled + len(pairs) - len(kept)
    return replace(source, pairs=kept, unlabelled=unlabelled, labels=names)
