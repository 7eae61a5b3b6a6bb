"""Running a function of a batch under XLA, which compiles it anew for each shape that it meets.

So sentences are padded to one of a few lengths, and for scoring, rows to one of a few counts.
"""

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from kerasnli.data.batches import SIDES
from kerasnli.engine.packing import HOST, checked_trees

# Powers of two, and the sizes half way between them.
LENGTHS = [step << power for power in range(2, 20) for step in (2, 3)]
ROWS = [4**power for power in range(1, 15)]


def rounded_up(size: tf.Tensor, sizes: list[int]) -> tf.Tensor:
    """The first of the ascending `sizes` that is large enough."""
    return tf.gather(sizes, tf.searchsorted(sizes, [size])[0])


def with_rounded_length(batch: Mapping[str, tf.Tensor], has_trees: bool) -> dict[str, tf.Tensor]:
    """Pads words and pieces to one of `LENGTHS`. It also checks the trees, as compiled code cannot.

    An entry whose name starts with a side's has an axis of words or transitions after its rows.
    """
    with tf.device(HOST):
        padded = dict(batch)
        measured = [name for name in ("premise_ids", "hypothesis_ids", "pieces") if name in batch]
        length = rounded_up(tf.reduce_max([tf.shape(batch[n])[1] for n in measured]), LENGTHS)
        for name, values in batch.items():
            side, _, part = name.partition("_")
            if side not in (*SIDES, "pieces"):
                continue
            width = length
            if part == "transitions":
                width = 2 * length - 1
                if has_trees:
                    ids = tf.cast(batch[f"{side}_ids"], tf.int32)
                    values = checked_trees(ids, tf.cast(values, tf.int32))
                values = values[:, :width]
            rest = [[0, 0]] * (values.shape.rank - 2)
            padded[name] = tf.pad(values, [[0, 0], [0, width - tf.shape(values)[1]], *rest])
        return padded


def on_rounded_rows(function: Callable[[Any], Any], batch: Mapping[str, tf.Tensor]) -> Any:
    """Applies a function that treats each row alone, to a batch filled up with its last row."""
    with tf.device(HOST):
        rows = tf.shape(batch["premise_ids"])[0]
        index = tf.minimum(tf.range(rounded_up(rows, ROWS)), rows - 1)
        filled = {name: tf.gather(values, index) for name, values in batch.items()}
    return tf.nest.map_structure(lambda x: None if x is None else x[:rows], function(filled))
