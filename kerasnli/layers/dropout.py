"""Dropout that differs from device to device."""

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("kerasnli")
class Dropout(keras.layers.Dropout):
    """Keras's dropout. Its random state is mirrored, which would give all devices one mask."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not (training and self.rate) or tf.distribute.get_strategy().num_replicas_in_sync == 1:
            return super().call(inputs, training)
        device = tf.distribute.get_replica_context().replica_id_in_sync_group
        seed = tf.random.fold_in(
            tf.cast(self.seed_generator.next(), tf.int64), tf.cast(device, tf.int64)
        )
        return tf.nn.experimental.stateless_dropout(inputs, self.rate, seed)
