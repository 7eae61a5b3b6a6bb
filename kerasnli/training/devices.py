"""Choosing where training runs."""

import functools
import logging

import tensorflow as tf

from kerasnli.errors import InputError

logger = logging.getLogger(__name__)


def choose_strategy(devices: str | None) -> tf.distribute.Strategy:
    """Returns the strategy for "all" or a list such as "GPU:0,GPU:1", and logs the devices.

    Without `devices`, TensorFlow uses the first GPU, or else the CPU.
    """
    names = [device.name.removeprefix("/device:") for device in tf.config.list_logical_devices()]
    best = [name for name in names if name.startswith("GPU")] or names
    if devices is None:
        logger.info("training on %s", best[0])
        return tf.distribute.get_strategy()
    asked = [part.strip().upper() for part in devices.split(",")]
    chosen = best if asked == ["ALL"] else [f"GPU:{n}" if n.isdigit() else n for n in asked]
    for name in chosen:
        if name not in names:
            raise InputError(f'there is no device "{name}". This machine has {", ".join(names)}.')
    if len(set(chosen)) < len(chosen):
        raise InputError(f'--devices names a device twice: "{devices}".')
    logger.info("training on %s", ", ".join(chosen))
    return _mirrored(*chosen)


@functools.cache
def _mirrored(*devices: str) -> tf.distribute.Strategy:
    # A second strategy on the same devices would reuse the first one's collective keys, and fail.
    return tf.distribute.MirroredStrategy(devices)
