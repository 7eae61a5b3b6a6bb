"""DeBERTa-v3 (He, Gao and Chen, 2021), in stock TensorFlow ops. It has no dropout."""

import hashlib
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerasnli.backbones.attention import DisentangledAttention, Grid
from kerasnli.backbones.converter import load_checkpoint, verdict_shares
from kerasnli.backbones.frozen import FrozenDense, FrozenEmbedding, FrozenNorm, gelu
from kerasnli.backbones.int8 import Int8Blocks
from kerasnli.constants import LABELS
from kerasnli.storage.architecture import Architecture
from kerasnli.storage.hub import Checkpoint

TAPS = 3


class BackboneOutput(NamedTuple):
    """What the backbone makes of a batch of pairs."""

    states: tf.Tensor  # [batch, length, taps * width]. Padding has any.
    pair_vector: tf.Tensor  # [batch, taps * width]: the states of [CLS], the last from the top.
    verdict: tf.Tensor  # [batch, 3]: its classifier's log-probabilities, in the order of `LABELS`.


class Block(keras.layers.Layer):
    """One layer of the transformer. Its arguments are those of `DisentangledAttention`."""

    def __init__(self, sizes: Architecture, rank: int, only_first: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.attention = DisentangledAttention(sizes, rank, only_first, **kwargs)
        self.first_norm = FrozenNorm(sizes.width, sizes.epsilon, **kwargs)
        self.widened = FrozenDense(sizes.width, sizes.inner_width, rank, **kwargs)
        self.narrowed = FrozenDense(sizes.inner_width, sizes.width, rank, **kwargs)
        self.second_norm = FrozenNorm(sizes.width, sizes.epsilon, **kwargs)
        self.built = True

    def denses(self) -> dict[str, FrozenDense]:
        """Those that may have adapters, by the names that stored runs know them by."""
        own = self.attention
        attention = {"query": own.query, "key": own.key, "value": own.value, "mixed": own.mixed}
        return {**attention, "widened": self.widened, "narrowed": self.narrowed}

    def call(self, states: tf.Tensor, grid: Grid, positions: tf.Tensor) -> tf.Tensor:
        attended = self.attention(states, grid, positions)
        if self.attention.only_first:
            states = tf.gather(states, grid.piece_at[:, 0])
        states = self.first_norm(attended + states)
        return self.second_norm(self.narrowed(gelu(self.widened(states))) + states)


class DebertaBackbone(keras.layers.Layer):
    """A checkpoint's network and classifier. Only adapters learn, and only they are stored.

    A piece's states are tapped after a third of the layers, after two thirds, and before the last
    one: the middle layers know more of syntax than the top, which is given over to the label. So
    the last layer need work on [CLS] alone.

    Args:
        rank: Of the adapters on each dense layer of each block, or 0 for none.
        strict: Whether a classifier that cannot be read is refused. If not, the verdict is even.

    Call with `pieces` [batch, length], each row starting with [CLS], and their `counts` [batch].
    """

    def __init__(
        self, checkpoint: Checkpoint, rank: int = 0, strict: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.checkpoint, self.rank, sizes = checkpoint, rank, checkpoint.architecture
        width, like = sizes.width, {"dtype": self.dtype_policy}
        self.output_dim = TAPS * width
        self._taps = (sizes.layers // 3, 2 * sizes.layers // 3, sizes.layers - 1)
        self.int8: Int8Blocks | None = None
        self.embedding = FrozenEmbedding(sizes.pieces, width, "zeros", **like)
        self.positions = FrozenEmbedding(2 * sizes.buckets, width, "zeros", **like)
        self.embedding.build()
        self.positions.build()
        self.embedding_norm = FrozenNorm(width, sizes.epsilon, **like)
        self.position_norm = FrozenNorm(width, sizes.epsilon, **like)
        self.blocks = [
            Block(sizes, rank, number == sizes.layers, **like)
            for number in range(1, sizes.layers + 1)
        ]
        self._shares = verdict_shares(checkpoint, strict)
        if self._shares is not None:
            self.pooler = FrozenDense(width, width, dtype="float32")
            self.classifier = FrozenDense(width, len(sizes.labels), dtype="float32")
        self.built = True
        load_checkpoint(self, checkpoint, with_classifier=self._shares is not None)
        if not rank:
            self.merge_adapters()  # There are none, but it projects the positions.

    def adapters(self) -> dict[str, keras.Variable]:
        """All that a run stores of it, by name."""
        return {
            f"blocks.{number}.{name}.{half}": getattr(dense, half)
            for number, block in enumerate(self.blocks if self.rank else ())
            for name, dense in block.denses().items()
            for half in ("down", "up")
        }

    def merge_adapters(self) -> None:
        """Makes it as fast as one without adapters, and frozen for good."""
        positions = self.position_norm(self.positions.embeddings)
        for block in self.blocks:
            for dense in block.denses().values():
                dense.merge_adapter()
            block.attention.project(positions)

    def digest(self) -> str:
        """Changes with whatever its output depends on."""
        digest = hashlib.sha256(ascii([self.checkpoint.pin.digests, self.compute_dtype]).encode())
        for array in (self._shares, *(weight.numpy() for weight in self.adapters().values())):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()

    def use_int8(self) -> None:
        """From now on it only scores, in int8. Its adapters must be merged."""
        self.int8 = Int8Blocks(self.blocks, self.checkpoint.architecture, list(self._taps))

    def call(self, pieces: tf.Tensor, counts: tf.Tensor) -> BackboneOutput:
        grid = Grid.of(tf.sequence_mask(counts, tf.shape(pieces)[1]), self.compute_dtype)
        listed = tf.gather(tf.reshape(pieces, [-1]), grid.place_of)
        states = [self.embedding_norm(tf.gather(self.embedding.embeddings.value, listed))]
        if self.int8:
            tapped, top = self.int8(tf.gather(states[0], grid.piece_at), counts)
            firsts = [tapped[:, 0, : -top.shape[1]]]
        else:
            positions = self.position_norm(self.positions.embeddings)
            for block in self.blocks:
                states.append(block(states[-1], grid, positions))
            taps, top = [states[depth] for depth in self._taps], states[-1]
            firsts = [tf.gather(tap, grid.piece_at[:, 0]) for tap in taps[:-1]]
            tapped = tf.gather(tf.concat(taps, axis=1), grid.piece_at)
        return BackboneOutput(tapped, tf.concat([*firsts, top], axis=1), self._verdict(top))

    def _verdict(self, top: tf.Tensor) -> tf.Tensor:
        if self._shares is None:
            return tf.fill([tf.shape(top)[0], len(LABELS)], -float(np.log(len(LABELS))))
        logits = self.classifier(gelu(self.pooler(tf.cast(top, tf.float32))))
        return tf.math.log(tf.nn.softmax(logits) @ self._shares + np.finfo(np.float32).tiny)
