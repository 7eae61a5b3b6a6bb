"""What training minimises, and how several devices share that."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from kerasnli.layers.batch_norm import sum_over_devices


def training_loss(
    losses: Sequence[tf.Tensor], answer: tf.Tensor, weights: Sequence[keras.Variable], l2: float
) -> tf.Tensor:
    """One device's share of the members' mean loss, with `l2` times each one's squared weights.

    Args:
        losses: Keras's loss for each member of an ensemble, or for the one model.
        answer: The output for this device's part of the batch.
    """
    loss = tf.add_n(losses)
    devices = tf.distribute.get_strategy().num_replicas_in_sync
    if devices > 1:  # Keras counts each device alike. Count each pair alike, however they split.
        rows = tf.cast(tf.shape(answer)[0], loss.dtype)
        loss *= devices * rows / sum_over_devices(rows)
    if l2:
        loss += 2 * l2 * tf.add_n([tf.nn.l2_loss(weight) for weight in weights]) / devices
    return loss / len(losses)


def step_on_devices(model: keras.Model, data: Any) -> dict[str, tf.Tensor]:
    """One device's training step, with the whole batch's gradient clipped.

    Keras would clip each device's part, and then add them up.
    """
    x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
    devices, optimizer = tf.distribute.get_strategy().num_replicas_in_sync, model.optimizer
    with tf.GradientTape() as tape:
        answer = model(x, training=True)
        loss = model.compute_loss(x, y, answer, sample_weight)
        scaled = optimizer.scale_loss(loss)
    gradients = tape.gradient(scaled, model.trainable_weights)
    if optimizer.global_clipnorm or optimizer.clipnorm or optimizer.clipvalue:
        whole = sum_over_devices(list(map(tf.convert_to_tensor, gradients)))
        gradients = [gradient / devices for gradient in _clipped(whole, optimizer)]
    optimizer.apply(gradients, model.trainable_weights)
    return update_metrics(model, sum_over_devices(loss), x, y, answer, sample_weight)


def update_metrics(
    model: keras.Model, loss: tf.Tensor, x: Any, y: Any, answer: tf.Tensor, sample_weight: Any
) -> dict[str, tf.Tensor]:
    """Counts a batch in the model's mean loss and its other metrics, and returns them."""
    (mean_loss,) = (metric for metric in model.metrics if metric.name == "loss")
    mean_loss.update_state(loss, sample_weight=tf.shape(answer)[0])
    return model.compute_metrics(x, y, answer, sample_weight)


def _clipped(gradients: list[tf.Tensor], optimizer: keras.Optimizer) -> list[tf.Tensor]:
    if optimizer.global_clipnorm:
        return tf.clip_by_global_norm(gradients, optimizer.global_clipnorm)[0]
    if optimizer.clipnorm:
        return [tf.clip_by_norm(gradient, optimizer.clipnorm) for gradient in gradients]
    return [tf.clip_by_value(g, -optimizer.clipvalue, optimizer.clipvalue) for g in gradients]
