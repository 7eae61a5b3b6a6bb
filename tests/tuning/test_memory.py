import gc
import weakref

import tensorflow as tf

from kerasnli.tuning.memory import temporary_gradients


def traced_graph():
    @tf.custom_gradient
    def square(x):
        return x * x, lambda upstream: 2 * x * upstream

    traced = tf.function(square, autograph=False).get_concrete_function(tf.TensorSpec([]))
    return weakref.ref(traced.graph)


def test_tensorflows_private_table_of_gradients_is_still_what_keeps_a_graph_alive():
    kept = traced_graph()
    with temporary_gradients():
        freed = traced_graph()
    gc.collect()
    assert freed() is None
    assert kept() is not None, "TensorFlow no longer leaks: `temporary_gradients` can go"
