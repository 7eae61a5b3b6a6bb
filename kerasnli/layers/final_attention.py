"""One look at the premise, from the end of the hypothesis."""

import keras
import numpy as np
import tensorflow as tf

from kerasnli.layers.arguments import reshaped
from kerasnli.layers.attention import Attended, Attention, attend
from kerasnli.layers.encoder import Constituents

_DIFFERENCE_GAIN = 2.0


@keras.saving.register_keras_serializable("kerasnli")
class FinalAttention(Attention):
    """Attends once, with the whole hypothesis as the query (de Lichy, section 2.2).

    The result is tanh(W^r attended premise + W^x hypothesis).

    Args:
        units: The width of the attention and of the result.
        aligned_start: As in `LinearAttention`. The result then starts as a function of the
            difference between the attended premise and the hypothesis.

    Call with `premise` and `hypothesis` as `Constituents`. It returns `Attended`, whose weights
    have the shape [batch, 1, premise constituents].
    """

    def build(self, premise_shape: tuple, hypothesis_shape: tuple) -> None:
        premise_width, hypothesis_width = premise_shape[0][-1], hypothesis_shape[0][-1]
        self.build_attention(premise_width, hypothesis_width)
        start = keras.initializers.GlorotUniform()
        if self.aligned_start:
            half = _DIFFERENCE_GAIN * np.eye(premise_width, self.units)
            start = reshaped(start, lambda _: np.concatenate([half, -half]))
        self.output_kernel = self.new_kernel(
            "output_kernel", premise_width + hypothesis_width, start
        )

    def call(self, premise: Constituents, hypothesis: Constituents) -> Attended:
        premise, whole = Constituents(*premise), Constituents(*hypothesis).root
        tables = self.premise_tables(premise.states, premise.mask)
        attended, weights = attend(whole @ self.query_kernel, **tables)
        state = tf.tanh(tf.concat([attended, whole], axis=1) @ self.output_kernel)
        return Attended(state, tf.expand_dims(weights, 1))
