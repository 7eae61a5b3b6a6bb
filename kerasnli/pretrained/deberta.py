"""DeBERTa-v3 (He, Gao and Chen, 2021) for inference, in stock TensorFlow ops.

It is a transformer with no absolute positions. A query at i scores a key at j by three products:

    query(i) . key(j)  +  query(i) . position key(i - j)  +  position query(i - j) . key(j)

The weights are frozen, so the positions are projected once, on loading. States are kept as one
flat list of the real pieces, and only the attention sees a padded grid.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerasnli.storage.architecture import Architecture

Read = Callable[..., np.ndarray]  # Gives the checkpoint's array of a name, which has this shape.

_MASKED = -1e9
_TERMS = 3  # Of a score. Their sum is scaled as one product of three times the width would be.


class Grid(NamedTuple):
    """How a flat list of pieces lies in a padded batch."""

    piece_at: tf.Tensor  # [batch, length]: an index into the list. Padding has any.
    place_of: tf.Tensor  # [pieces]: an index into the flattened grid.
    bias: tf.Tensor  # [batch, length]: 0, or `_MASKED` for padding.


class Affine(NamedTuple):
    """The two weights of a dense layer, or of a layer norm."""

    factor: Any
    offset: Any


class Block(NamedTuple):
    """One layer's weights. Both kinds of query are already scaled."""

    query: Affine
    key_and_value: Affine
    position_keys: Any  # [heads, 2 * buckets, head width]
    position_queries: Any
    mixed: Affine
    first_norm: Affine
    widened: Affine
    narrowed: Affine
    second_norm: Affine


class Deberta(keras.layers.Layer):
    """A frozen DeBERTa-v3. Its weights have the type that it computes in.

    Args:
        read: Gives the checkpoint's arrays, by their names without "deberta.".
        taps: The layers after which states are kept, from 0 (the embedding) to the last but one.

    Call with `ids`, ragged int32 [batch, (pieces)], each row starting with [CLS]. With `xla`, the
    layers are compiled, for batches padded to a few shapes. It returns each piece's states at the
    taps [pieces, taps * width], and each [CLS]'s at the very end [batch, width]. The last layer
    works on nothing else.
    """

    def __init__(
        self, architecture: Architecture, read: Read, taps: Sequence[int], **kwargs: Any
    ) -> None:
        super().__init__(trainable=False, **kwargs)
        self.architecture, self.taps = architecture, tuple(taps)
        sizes, width = architecture, architecture.width
        self.embedding = self._frozen(
            read("embeddings.word_embeddings.weight", sizes.pieces, width)
        )
        self.embedding_norm = self._frozen(_read_norm(read, "embeddings.LayerNorm", width))
        positions = read("encoder.rel_embeddings.weight", 2 * sizes.buckets, width)
        norm = _read_norm(read, "encoder.LayerNorm", width)
        positions = _normalised(tf.constant(positions), norm, sizes.epsilon).numpy()
        self.blocks = [
            self._frozen(_read_block(read, f"encoder.layer.{n}", positions, sizes))
            for n in range(sizes.layers)
        ]
        apply = functools.partial(_apply, sizes=sizes)  # Traced, and compiled, once for all layers.
        self._apply = [
            tf.function(apply, jit_compile=xla, autograph=False) for xla in (False, True)
        ]
        self.built = True

    def _frozen(self, arrays: Any) -> Any:
        def weight(array: np.ndarray) -> keras.Variable:
            start = [array]  # Taken out when it is used, so that the layer keeps no copy.
            return self.add_weight(
                array.shape, lambda _, dtype: tf.cast(start.pop(), dtype), trainable=False
            )

        return tf.nest.map_structure(weight, arrays)

    def call(self, ids: tf.RaggedTensor, xla: bool = False) -> tuple[tf.Tensor, tf.Tensor]:
        lengths = tf.cast(ids.row_lengths(), tf.int32)
        rows, length = tf.size(lengths), tf.reduce_max(lengths)
        if xla:  # Then padding is in the list too, whose size would otherwise differ each time.
            lengths, length = tf.pad(lengths, [[0, _rounded(rows) - rows]]), _rounded(length)
        mask = tf.sequence_mask(lengths, length)
        listed = tf.ones_like(mask) if xla else mask
        flags = tf.reshape(tf.cast(listed, tf.int32), [-1])
        grid = Grid(
            piece_at=tf.reshape(tf.cumsum(flags) - 1, tf.shape(mask)),
            place_of=tf.cast(tf.where(flags)[:, 0], tf.int32),
            bias=tf.cast(tf.where(mask, 0.0, _MASKED), self.compute_dtype),
        )
        pieces = tf.boolean_mask(ids.to_tensor(shape=tf.shape(mask, tf.int64)), listed)
        states = tf.gather(self.embedding.value, pieces)
        states = _normalised(states, _values(self.embedding_norm), self.architecture.epsilon)

        kept = {}
        for number, block in enumerate(self.blocks):
            kept[number], is_last = states, number == len(self.blocks) - 1
            states = self._apply[xla](states, grid, _values(block), only_first=is_last)
        tapped = tf.concat([kept[tap] for tap in self.taps], axis=1)
        if xla:
            return tf.gather(tapped, tf.boolean_mask(grid.piece_at, mask)), states[:rows]
        return tapped, states


def _apply(
    states: tf.Tensor, grid: Grid, block: Block, sizes: Architecture, only_first: bool
) -> tf.Tensor:
    """One layer. With `only_first` it gives just the new state of each row's first piece."""
    heads, head_width = sizes.heads, sizes.width // sizes.heads
    rows, length = tf.unstack(tf.shape(grid.piece_at))

    def spread(flat: tf.Tensor, piece_at: tf.Tensor, part: int = 0) -> tf.Tensor:
        # [pieces, parts * width] -> [heads, batch, length, head width], for one of the parts.
        head = tf.range(part * heads, (part + 1) * heads)[:, None, None]
        index = piece_at * (flat.shape[1] // head_width) + head
        return tf.gather(tf.reshape(flat, [-1, head_width]), index)

    both = _dense(states, block.key_and_value)
    keys, values = spread(both, grid.piece_at), spread(both, grid.piece_at, 1)
    buckets = tf.constant(_buckets(sizes))

    def at(positions: tf.Tensor, distances: tf.Tensor) -> tf.Tensor:
        return tf.gather(positions, tf.gather(buckets, distances + sizes.max_pieces), axis=1)

    if only_first:
        states, place_of = tf.gather(states, grid.piece_at[:, 0]), tf.range(rows)
        queries = spread(_dense(states, block.query), place_of[:, None])
        position_keys, position_queries = (
            at(positions, -tf.range(length))[:, None]
            for positions in (block.position_keys, block.position_queries)
        )
        scores = tf.matmul(queries, keys + position_keys, transpose_b=True)
        scores += tf.reduce_sum(keys * position_queries, axis=-1)[:, :, None]
    else:
        queries, place_of = spread(_dense(states, block.query), grid.piece_at), grid.place_of
        ahead = tf.minimum(tf.range(1 - length, length + 1), length - 1)
        scores = tf.add_n(
            [
                tf.matmul(queries, keys, transpose_b=True),
                _by_distance(queries, at(block.position_keys, -ahead)),
                tf.linalg.matrix_transpose(_by_distance(keys, at(block.position_queries, ahead))),
            ]
        )
    mixed = tf.nn.softmax(scores + grid.bias[:, None]) @ values
    places = place_of[:, None] + tf.range(heads) * (rows * tf.shape(mixed)[2])
    mixed = tf.reshape(tf.gather(tf.reshape(mixed, [-1, head_width]), places), [-1, sizes.width])

    states = _normalised(_dense(mixed, block.mixed) + states, block.first_norm, sizes.epsilon)
    inner = tf.nn.gelu(_dense(states, block.widened))
    return _normalised(_dense(inner, block.narrowed) + states, block.second_norm, sizes.epsilon)


def _by_distance(states: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
    """Multiplies the state at i by the position `j - i + length - 1`, for each i and j.

    Each state meets all `2 * length` positions in one product. Read again in rows that are one
    shorter, its result has each row shifted one further than the last, which needs no gather.
    """
    # [heads, batch, length, width], [heads, 2 * length, width] -> [heads, batch, length, length]
    heads, rows, length, _ = tf.unstack(tf.shape(states))
    flat = tf.reshape(states, [heads, -1, states.shape[-1]])
    products = tf.reshape(tf.matmul(flat, positions, transpose_b=True), [heads * rows, -1])
    shifted = tf.slice(products, [0, length - 1], [-1, length * (2 * length - 1)])
    wanted = tf.slice(tf.reshape(shifted, [-1, 2 * length - 1]), [0, 0], [-1, length])
    return tf.reshape(wanted, [heads, rows, length, length])


def _dense(states: tf.Tensor, weights: Affine) -> tf.Tensor:
    return tf.nn.bias_add(states @ weights.factor, weights.offset)


def _normalised(states: tf.Tensor, weights: Affine, epsilon: float) -> tf.Tensor:
    # Batch norm's one kernel does it in float32, if each row is passed off as a channel.
    rows, width = tf.shape(states)[0], states.shape[1]
    standard = tf.raw_ops.FusedBatchNormV3(
        x=tf.reshape(states, [1, rows, width, 1]),
        scale=tf.ones([rows]),
        offset=tf.zeros([rows]),
        mean=tf.zeros([0]),
        variance=tf.zeros([0]),
        epsilon=epsilon,
        data_format="NCHW",
    ).y
    return tf.reshape(standard, [rows, width]) * weights.factor + weights.offset


def _rounded(size: tf.Tensor) -> tf.Tensor:
    """The next power of two, or the size half way to it if that is enough."""
    sizes = [1] + [step << power for power in range(1, 24) for step in (2, 3)]
    return tf.gather(sizes, tf.searchsorted(sizes, [size])[0])


def _values(weights: Any) -> Any:
    return tf.nest.map_structure(lambda weight: tf.convert_to_tensor(weight.value), weights)


@functools.cache
def _buckets(sizes: Architecture) -> np.ndarray:
    """The position that stands for each distance from `-max_pieces` to `max_pieces`.

    Near distances have one each, and far ones share them on a logarithmic scale.
    """
    distance, near = np.arange(-sizes.max_pieces, sizes.max_pieces + 1), sizes.buckets // 2
    share = np.log(np.maximum(abs(distance), near) / near) / np.log((sizes.max_distance - 1) / near)
    far = np.sign(distance) * (near + np.ceil(share * (near - 1)))
    bucket = np.where(abs(distance) <= near, distance, far) + sizes.buckets
    return np.clip(bucket, 0, 2 * sizes.buckets - 1).astype(np.int32)


def read_dense(read: Read, name: str, inputs: int, outputs: int) -> Affine:
    """A dense layer's weights, with the kernel turned as Keras has it."""
    return Affine(read(f"{name}.weight", outputs, inputs).T, read(f"{name}.bias", outputs))


def _read_norm(read: Read, name: str, width: int) -> Affine:
    return Affine(read(f"{name}.weight", width), read(f"{name}.bias", width))


def _read_block(read: Read, name: str, positions: np.ndarray, sizes: Architecture) -> Block:
    width, inner = sizes.width, sizes.inner_width
    query, key, value = (
        read_dense(read, f"{name}.attention.self.{part}_proj", width, width)
        for part in ("query", "key", "value")
    )
    scale = (_TERMS * width / sizes.heads) ** -0.5
    query = Affine(scale * query.factor, scale * query.offset)

    def projected(weights: Affine) -> np.ndarray:
        flat = positions @ weights.factor + weights.offset
        return flat.reshape(len(flat), sizes.heads, -1).swapaxes(0, 1)

    return Block(
        query=query,
        key_and_value=Affine(*(np.concatenate(pair, -1) for pair in zip(key, value, strict=True))),
        position_keys=projected(key),
        position_queries=projected(query),
        mixed=read_dense(read, f"{name}.attention.output.dense", width, width),
        first_norm=_read_norm(read, f"{name}.attention.output.LayerNorm", width),
        widened=read_dense(read, f"{name}.intermediate.dense", width, inner),
        narrowed=read_dense(read, f"{name}.output.dense", inner, width),
        second_norm=_read_norm(read, f"{name}.output.LayerNorm", width),
    )
