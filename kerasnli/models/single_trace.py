"""A Keras model that is traced once, whatever the shapes of its batches."""

import inspect
import logging
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.framework.config import is_op_determinism_enabled

from kerasnli.engine.inplace import has_gpu
from kerasnli.models import objective
from kerasnli.models.compiling import on_rounded_rows

logger = logging.getLogger(__name__)


def compiles(xla: bool | None) -> bool:
    """Whether XLA is used. Unless asked, it is only with a GPU, and not where ops must repeat."""
    return has_gpu() and not is_op_determinism_enabled() if xla is None else xla


class SingleTraceModel(keras.Model):
    """Traces `fit`, `evaluate` and `predict` once each, with or without XLA.

    Keras traces again each time that another dimension turns out to vary, which costs seconds
    a time for these loops. And its own use of XLA would compile again for each new shape. So this
    class takes `jit_compile` over, and rounds each batch's shapes before the compiled step.

    Attributes:
        xla: Whether the steps are compiled.
    """

    train_function: Any
    test_function: Any

    def __init__(self, xla: bool | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        self.jit_compile = False
        self._asked_xla, self.xla = xla, compiles(xla)
        self.compiled_steps = _CompiledSteps(self)

    def rounded(self, inputs: Any) -> Any:
        """Pads a batch's sentences to one of a few lengths."""
        raise NotImplementedError

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Keras's `compile`. With `jit_compile="auto"` the model's own `xla` setting decides."""
        given = inspect.signature(super().compile).bind(*args, **kwargs).arguments
        asked = given.get("jit_compile", "auto")
        super().compile(**{**given, "jit_compile": False})
        wanted = compiles(self._asked_xla) if asked == "auto" else bool(asked)
        self.xla = wanted and not self.run_eagerly
        if self.xla and self.distribute_strategy.num_replicas_in_sync > 1:
            logger.warning("XLA is off, since batch norm's sums over devices cannot be compiled.")
            self.xla = False
        self.compiled_steps = _CompiledSteps(self)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Restores the optimizer, and leaves XLA to the machine that loads the model."""
        self.compile(**keras.saving.deserialize_keras_object({**config, "jit_compile": "auto"}))
        if self.optimizer is not None:
            self.optimizer.build(self.trainable_variables)

    def for_scoring(self, function: Callable) -> Callable:
        """A function of a batch that treats each row alone, compiled if the model's steps are."""
        if not self.xla:
            return function
        compiled = tf.function(function, jit_compile=True, autograph=False)
        return lambda inputs: on_rounded_rows(compiled, self.rounded(inputs))

    def train_step(self, data: Any) -> Any:
        if tf.distribute.get_strategy().num_replicas_in_sync > 1:
            return objective.step_on_devices(self, data)
        if self.xla:
            x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
            data = keras.utils.pack_x_y_sample_weight(self.rounded(x), y, sample_weight)
            return self.compiled_steps.train(data)
        return super().train_step(data)

    def test_step(self, data: Any) -> Any:
        if not self.xla:
            return super().test_step(data)
        # Only the answers are compiled, so that the rows can be rounded up too.
        x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
        answer = self.compiled_steps.predict(x)
        loss = self.compute_loss(x, y, answer, sample_weight, training=False)
        return objective.update_metrics(self, loss, x, y, answer, sample_weight)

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
        return self.compiled_steps.predict(inputs)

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


class _CompiledSteps:
    """A model's steps as functions that are traced when first called. Keras does not track them."""

    def __init__(self, model: SingleTraceModel) -> None:
        options = {"jit_compile": True, "autograph": False, "reduce_retracing": True}
        self.train = tf.function(lambda data: keras.Model.train_step(model, data), **options)
        self.predict = _with_unknown_shapes(model.for_scoring(lambda x: model(x, training=False)))


def _with_unknown_shapes(function: Callable) -> Callable:
    traced = tf.function(function, autograph=False)

    def call(batch: Any) -> Any:
        spec = tf.nest.map_structure(lambda x: tf.TensorSpec([None] * x.shape.rank, x.dtype), batch)
        return traced.get_concrete_function(spec)(batch)

    return call
