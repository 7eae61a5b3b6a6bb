"""Working through a request in the graph, in pieces of bounded memory."""

from collections.abc import Callable

import tensorflow as tf

from kerasnli.engine.packing import indices_of
from kerasnli.text.chunks import MAX_CELLS, MAX_ROWS

Outputs = dict[str, tf.Tensor]


def map_chunks(
    function: Callable[[tf.Tensor], Outputs], lengths: tf.Tensor, wanted: tf.Tensor
) -> Outputs:
    """Applies `function` to the indices of the wanted rows, cut as `chunk_bounds` cuts them.

    Each output has a row for every row of the request: zeros or "" for one that is not wanted.
    Axes whose size differs from chunk to chunk are padded with zeros.
    """
    rows = indices_of(wanted)
    rows = tf.gather(rows, tf.argsort(tf.gather(lengths, rows), stable=True))
    ascending = tf.gather(lengths, rows)
    traced = tf.function(function, autograph=False).get_concrete_function(
        tf.TensorSpec([None], tf.int32)
    )
    specs = traced.structured_outputs

    def body(begin: tf.Tensor, totals: Outputs) -> tuple[tf.Tensor, Outputs]:
        window = ascending[begin : begin + MAX_ROWS]
        fits = tf.range(1, tf.size(window) + 1) * tf.square(window) <= MAX_CELLS
        end = begin + tf.maximum(1, tf.reduce_sum(tf.cast(fits, tf.int32)))
        parts = traced(rows[begin:end])
        return end, {name: _merge(totals[name], rows[begin:end], parts[name]) for name in specs}

    empty = {
        name: tf.zeros([tf.size(lengths), *(size or 0 for size in spec.shape[1:])], spec.dtype)
        for name, spec in specs.items()
    }
    shapes = {name: tf.TensorShape([None, *spec.shape[1:]]) for name, spec in specs.items()}
    return tf.while_loop(
        lambda begin, _: begin < tf.size(rows),
        body,
        (tf.constant(0), empty),
        shape_invariants=(tf.TensorShape([]), shapes),
        parallel_iterations=1,
    )[1]


def _merge(total: tf.Tensor, rows: tf.Tensor, part: tf.Tensor) -> tf.Tensor:
    known = part.shape[1:]
    if not known.is_fully_defined():
        sizes = tf.maximum(tf.shape(total), tf.shape(part))
        total, part = (
            tf.pad(x, [[0, 0]] + [[0, sizes[a] - tf.shape(x)[a]] for a in range(1, x.shape.rank)])
            for x in (total, part)
        )
    merged = tf.tensor_scatter_nd_update(total, tf.expand_dims(rows, 1), part)
    return tf.ensure_shape(merged, [None, *known])
