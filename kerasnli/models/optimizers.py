"""The recipes' optimizers and learning rate schedules."""

import logging

import keras
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.models.base import PairTask

logger = logging.getLogger(__name__)

WARM_UP_SHARE = 0.03


@keras.saving.register_keras_serializable("kerasnli")
class FusedAdam(keras.optimizers.Adam):
    """Keras's Adam, with each weight updated by one TensorFlow kernel in place of a dozen.

    Keras has no public way to a weight's slots. A test holds this class to Keras's own Adam, and
    setup.cfg keeps Keras to the versions that passed it.
    """

    def update_step(
        self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor
    ) -> None:
        if self.amsgrad:
            return super().update_step(gradient, variable, learning_rate)
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, variable.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=tf.cast(learning_rate, variable.dtype),
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )
        return None


def count_steps(config: RunConfig, steps_per_epoch: int) -> int:
    """How many steps a run takes unless it stops early."""
    return config.max_steps or config.epochs * steps_per_epoch


def compile_model(model: keras.Model, config: RunConfig, steps_per_epoch: int) -> None:
    """Compiles a built model with a config's optimizer, schedule and L2 penalty.

    With a `teacher`, the loss takes probabilities for labels, as `prepare` then gives them.
    """
    if isinstance(model, PairTask) and (config.l2 or "l2" in config.said):
        model.config = model.config.replace(l2=config.l2)
    elif config.l2:
        logger.warning("l2 has no effect on a model of your own. Give its layers regularizers.")
    schedules = keras.optimizers.schedules
    if config.schedule == "cosine":
        steps = count_steps(config, steps_per_epoch)
        warm_up = max(1, round(WARM_UP_SHARE * steps))
        rate = schedules.CosineDecay(
            config.learning_rate / warm_up,
            decay_steps=max(1, steps - warm_up),
            warmup_target=config.learning_rate,
            warmup_steps=warm_up,
        )
    else:
        rate = schedules.ExponentialDecay(
            config.learning_rate, config.decay_steps or steps_per_epoch, config.decay_rate
        )
    clip = config.clip_norm or None
    if config.optimizer == "adam":
        optimizer = FusedAdam(rate, global_clipnorm=clip)
    else:
        optimizer = keras.optimizers.RMSprop(rate, rho=0.9, epsilon=1e-6, global_clipnorm=clip)
    usual = "auto" if isinstance(model, PairTask) else False
    xla = usual if config.xla is None else config.xla
    loss = "categorical_crossentropy" if config.teacher else "sparse_categorical_crossentropy"
    model.compile(optimizer, loss, metrics=["accuracy"], jit_compile=xla)
    # Left to the first step, these variables would be missing from a checkpoint that is restored
    # before it, and making them would have TensorFlow trace the step twice.
    optimizer.build(model.trainable_variables)
    probabilities = tf.ones([1, len(config.labels)])
    label = probabilities if config.teacher else tf.zeros([1], tf.int32)
    model.compute_metrics(None, label, probabilities)
    model.reset_metrics()
