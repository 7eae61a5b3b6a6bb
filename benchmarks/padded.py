"""The yardstick: SPINN as a textbook `tf.while_loop` over padded batches."""

import tensorflow as tf

from kerasnli.constants import PAD_ID, REDUCE, SHIFT
from kerasnli.layers import pair_features
from kerasnli.models.pair_model import PairModel
from kerasnli.models.parts import Batch, Match
from kerasnli.models.parts import stack as stack_sides


class PaddedSPINN(PairModel):
    """`spinn` with the same weights and outputs, but no packing.

    Each row has a full stack. At every step all rows track and compose, and each then keeps what
    its transition asks for. The gradient is TensorFlow's own.
    """

    def match(self, inputs: Batch, training: bool = False) -> Match:
        ids, transitions = (
            stack_sides(inputs[f"premise_{part}"], inputs[f"hypothesis_{part}"])
            for part in ("ids", "transitions")
        )
        return Match(pair_features(*tf.split(self._roots(ids, transitions, training), 2)))

    def _roots(self, ids: tf.Tensor, transitions: tf.Tensor, training: bool) -> tf.Tensor:
        encoder, units = self.encoder, self.config.units
        batch, length = tf.shape(ids)[0], tf.shape(ids)[1]
        real = tf.cast(tf.reshape(ids, [-1]) != PAD_ID, tf.float32)
        words = encoder.projection(self.embedding(tf.reshape(ids, [-1])))
        words = encoder.norm(words, real, training=training)
        words = encoder.word_dropout(words, training=training) * real[:, None]
        buffer = tf.pad(tf.reshape(words, [batch, length, 2 * units]), [[0, 0], [0, 1], [0, 0]])
        rows = tf.range(batch)

        def at(places: tf.Tensor) -> tf.Tensor:
            return tf.stack([rows, places], axis=1)

        def body(
            step: tf.Tensor, stack: tf.Tensor, depth: tf.Tensor, read: tf.Tensor, tracker: tuple
        ) -> tuple:
            # Each of these is [batch, 2 * units]: h, then c.
            word = tf.gather_nd(buffer, at(read))
            second, top = tf.gather_nd(stack, at(depth - 1)), tf.gather_nd(stack, at(depth))
            left, right = tf.split(second, 2, axis=1), tf.split(top, 2, axis=1)
            seen = tf.concat([word[:, :units], left[0], right[0]], axis=1)
            tracker = encoder.tracker.call(seen, tracker)
            parent = tf.concat(encoder.cells[0].call(left, right, tracker[0]), axis=1)

            shift, reduce = (transitions[:, step] == code for code in (SHIFT, REDUCE))
            new_top = tf.where(shift[:, None], word, tf.where(reduce[:, None], parent, top))
            depth += tf.cast(shift, tf.int32) - tf.cast(reduce, tf.int32)
            stack = tf.tensor_scatter_nd_update(stack, at(depth), new_top)
            return step + 1, stack, depth, read + tf.cast(shift, tf.int32), tracker

        empty = tf.zeros([batch, length + 2, 2 * units])  # Two slots of zeros lie at the bottom.
        tracker = (tf.zeros([batch, self.config.tracker_units]),) * 2
        start = (tf.constant(0), empty, tf.ones_like(rows), tf.zeros_like(rows), tracker)
        steps = tf.shape(transitions)[1]
        # XLA needs the bound, to size what autodiff keeps of each step.
        stack = tf.while_loop(lambda step, *_: step < steps, body, start, maximum_iterations=steps)[
            1
        ]
        return stack[:, 2, :units]
