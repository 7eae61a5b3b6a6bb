import numpy as np
import tensorflow as tf

from kerasnli.text.span_scorer import SpanScorer, _fused, _read


def test_the_fused_lstm_has_the_outputs_and_gradients_of_the_keras_layer():
    lstm = SpanScorer().forwards[0]
    random = np.random.default_rng(0)
    inputs = tf.constant(random.normal(size=(3, 5, lstm.cell.kernel.shape[0])), tf.float32)
    factors = random.normal(size=(3, 5, lstm.units))

    def outputs_and_gradients(read):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            states = read(inputs)
            loss = tf.reduce_sum(states * factors)
        return [states, *tape.gradient(loss, [inputs, *lstm.trainable_weights])]

    fused = outputs_and_gradients(lambda x: _read(x, *_fused(lstm)))
    for found, expected in zip(fused, outputs_and_gradients(lstm), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)
