"""What training minimises."""

from collections.abc import Sequence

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
