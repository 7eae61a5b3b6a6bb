"""Trains on one logical CPU and on two. They must be set up before TensorFlow first runs."""

import json
import sys

import keras
import numpy as np
import tensorflow as tf

import kerasnli
from kerasnli.cli import main
from kerasnli.data.batches import batch_spec
from kerasnli.training.devices import choose_strategy

(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

request = json.load(sys.stdin)
config = kerasnli.RunConfig.from_dict(request["config"])
data = kerasnli.prepare(config)
# An even split, an uneven one, and a last batch that leaves the second device empty.
batches = [data.train.load(np.arange(*bounds)) for bounds in [(0, 16), (16, 23), (23, 24)]]
dataset = tf.data.Dataset.from_generator(
    lambda: iter(batches),
    output_signature=(batch_spec(config.preset), tf.TensorSpec([None], tf.int32)),
).apply(tf.data.experimental.assert_cardinality(3))

answer = {}
for name, devices in (("one", None), ("two", "CPU:0,CPU:1")):
    with choose_strategy(devices).scope():
        model = kerasnli.build_model(config, data.vectors)
        answer["start"] = np.concatenate([w.ravel() for w in model.get_weights()]).tolist()
        model.compile(
            keras.optimizers.SGD(0.01, global_clipnorm=1), "sparse_categorical_crossentropy"
        )
    answer[f"{name} loss"] = model.fit(dataset, verbose=0, shuffle=False).history["loss"]
    answer[name] = np.concatenate([w.ravel() for w in model.get_weights()]).tolist()

with (strategy := choose_strategy("all")).scope():
    head = kerasnli.layers.Classifier(dropout=0.5)
    head.build((None, 2))
masks = tf.function(lambda: strategy.run(lambda: head.drop(tf.ones(64), training=True)))()
answer["masks"] = [mask.numpy().tolist() for mask in masks.values]
answer["status"] = main(request["command"])
print(json.dumps(answer))
