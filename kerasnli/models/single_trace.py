"""A Keras model that is traced once, whatever the shapes of its batches."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf


class SingleTraceModel(keras.Model):
    """Traces `fit`, `evaluate` and `predict` once each, and never compiles them with XLA.

    Keras traces again each time that another dimension turns out to vary, which costs seconds
    a time for these loops. And its `jit_compile="auto"` turns XLA on wherever there is a GPU,
    although XLA cannot compile a loop whose shapes change from step to step.
    """

    train_function: Any
    test_function: Any

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        self.jit_compile = False

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is None or force:
            super().make_train_function(force)
            self.train_function = self._on_iterator(self.train_step, self.train_function)

    def make_test_function(self, force: bool = False) -> None:
        if self.test_function is None or force:
            super().make_test_function(force)
            self.test_function = self._on_iterator(self.test_step, self.test_function)

    def predict_step(self, data: Any) -> Any:
        inputs = keras.utils.unpack_x_y_sample_weight(data)[0]
        if self.run_eagerly or tf.distribute.has_strategy():
            return self(inputs, training=False)
        # Keras still traces its thin wrapper again, but reuses this function inside it.
        if not hasattr(self, "_infer"):
            self._infer = _with_unknown_shapes(lambda batch: self(batch, training=False))
        return self._infer(inputs)

    def _on_iterator(self, step: Callable, keras_function: Callable) -> Callable:
        """Takes the batch inside the graph, where its shapes are the dataset's unknown ones."""
        if self.run_eagerly or self.steps_per_execution != 1:
            return keras_function
        strategy = self.distribute_strategy

        @tf.function(autograph=False)
        def run_step(iterator: Any) -> Any:
            logs = strategy.run(step, args=(next(iterator),))
            return strategy.experimental_local_results(logs)[0]

        def function(iterator: Any) -> Any:
            if not isinstance(iterator, tf.data.Iterator | tf.distribute.DistributedIterator):
                return keras_function(iterator)
            try:
                return run_step(iterator)
            except tf.errors.OutOfRangeError:
                raise StopIteration from None

        return function


def _with_unknown_shapes(function: Callable) -> Callable:
    traced = tf.function(function, autograph=False)

    def call(batch: Any) -> Any:
        spec = tf.nest.map_structure(lambda x: tf.TensorSpec([None] * x.shape.rank, x.dtype), batch)
        return traced.get_concrete_function(spec)(batch)

    return call
