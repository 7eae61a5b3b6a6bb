"""Additive attention over a premise: what the three attention layers share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerasnli.engine.affine import affine
from kerasnli.engine.packing import Chain, Forest
from kerasnli.engine.precision import widened
from kerasnli.engine.schedule import Schedule
from kerasnli.engine.stage import Rows, Stage, Tables
from kerasnli.layers.arguments import MOST_CURVED, by_gate, check_count, reshaped
from kerasnli.layers.loops import empty_table

MASKED_SCORE = -1e9
# An aligned start: the kernels' deviation as a multiple of Glorot's, and the sum of the scorer.
_ALIGNED_GAIN, _ALIGNED_SHARPNESS = 4.0, 30.0


class Attended(NamedTuple):
    """An attention layer's result."""

    state: tf.Tensor  # [batch, units]: the last attention state.
    weights: tf.Tensor  # [batch, hypothesis constituents, premise constituents], 0 on padding.


def softmax(scores: tf.Tensor) -> tf.Tensor:
    """A softmax that is worked out in float32 even where its scores and result are bfloat16."""
    return tf.cast(tf.nn.softmax(widened(scores)), scores.dtype)


def attend(
    query: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, scorer: tf.Tensor, penalty: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Gupta and Desai's equations 7 and 8, after their projections, for a batch of queries.

    Args:
        query: [rows, units].
        scorer: [1, units], the equations' w.
        keys, values: [rows, premise constituents, width].
        penalty: [rows, premise constituents]: 0, or `MASKED_SCORE` on padding.

    Returns:
        The attended premise [rows, width], and the weights [rows, premise constituents].
    """
    match = tf.tanh(keys + tf.expand_dims(query, 1))
    scores = tf.matmul(tf.reshape(match, [-1, scorer.shape[-1]]), scorer, transpose_b=True)
    weights = softmax(tf.reshape(scores, tf.shape(penalty)) + tf.stop_gradient(penalty))
    # Unlike a product and a squeeze, einsum has a gradient that does not need its own result.
    return tf.einsum("rp,rpw->rw", weights, values), weights


class Attention(keras.layers.Layer):
    """The weights of additive attention, and its stage in a loop. Subclasses add a recurrence."""

    def __init__(self, units: int = 300, aligned_start: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False  # Packing is work for the host.
        self.units = check_count("units", units)
        self.aligned_start = aligned_start

    def build_attention(self, premise_width: int, hypothesis_width: int) -> None:
        """Makes the kernels of the keys and the query, and the scorer."""
        key, query, scorer = (keras.initializers.GlorotUniform() for _ in range(3))
        if self.aligned_start:
            if premise_width != hypothesis_width:
                raise ValueError(
                    "`aligned_start` needs premise and hypothesis states of one width. "
                    f"Received: {premise_width} and {hypothesis_width}"
                )
            # The score starts highest where two states are equal. Without a bias b it is odd in
            # the two, and cannot say how alike they are. With it, each two units sum to
            # tanh(b + d) + tanh(b - d), where d projects the states' difference.
            units = np.arange(self.units)
            signs = _ALIGNED_GAIN * np.where(units % 2, -1, 1)
            key = reshaped(key, lambda kernel: tf.gather(kernel, units // 2, axis=1) * signs)
            query = reshaped(key, tf.negative)
            scorer = keras.initializers.Constant(_ALIGNED_SHARPNESS / self.units)
        self.key_kernel = self.new_kernel("key_kernel", premise_width, key)
        self.query_kernel = self.new_kernel("query_kernel", hypothesis_width, query)
        self.scorer = self.new_kernel("scorer", 1, scorer)
        if self.aligned_start:
            self.key_bias = self.add_weight((self.units,), by_gate(MOST_CURVED), name="key_bias")

    def new_kernel(self, name: str, rows: int, start: Any = "glorot_uniform") -> keras.Variable:
        """Makes a [rows, units] weight."""
        return self.add_weight((rows, self.units), start, name=name)

    def premise_tables(self, states: tf.Tensor, mask: tf.Tensor) -> Tables:
        """Projects the premise, once. The tables are the arguments of `attend`."""
        shape = tf.shape(states)
        rows = tf.reshape(states, [-1, states.shape[-1]])
        if self.aligned_start:
            keys = affine([rows], self.key_kernel, self.key_bias)
        else:
            keys = rows @ self.key_kernel
        return {
            "keys": tf.reshape(keys, [shape[0], shape[1], self.units]),
            "values": states,
            "scorer": tf.convert_to_tensor(self.scorer),
            "penalty": MASKED_SCORE * tf.cast(~mask, states.dtype),
        }

    def loop_tables(self, states: tf.Tensor, mask: tf.Tensor, packed: Chain | Forest) -> Tables:
        """The premise's tables, and the empty ones that `attention_stage` fills."""
        return {
            **self.premise_tables(states, mask),
            "attended": empty_table(packed, states.shape[-1], states.dtype),
            "weights": empty_table(packed, tf.shape(states)[1], states.dtype),
        }

    def attention_stage(
        self,
        packed: Chain | Forest,
        schedule: Schedule,
        hypothesis: tf.Tensor,
        earlier: Sequence[tf.Tensor],
        kernel: tf.Tensor | None,
    ) -> Stage:
        """Attends for each scheduled item.

        Args:
            hypothesis: The items' own states, in the schedule's order.
            earlier: The rows of table "h" that feed the query, through `kernel`.
        """

        def values_gradient(tables: Tables, d_tables: Tables) -> tf.Tensor:
            weights = tf.gather(tables["weights"], packed.grid)
            d_attended = tf.gather(d_tables["attended"], packed.grid)
            return tf.matmul(weights, d_attended, transpose_a=True)

        keys, values, penalty = (Rows(t, packed.sentence) for t in ("keys", "values", "penalty"))
        return Stage(
            schedule,
            multiplied=[Rows("h", index) for index in earlier],
            kernel=kernel,
            offset=hypothesis @ self.query_kernel,
            squashes=[tf.identity],
            carried=[keys, values, Rows("scorer"), penalty],
            combine=attend,
            written=[Rows("attended", packed.row), Rows("weights", packed.row)],
            deferred={"values": values_gradient},
        )

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "aligned_start": self.aligned_start}
