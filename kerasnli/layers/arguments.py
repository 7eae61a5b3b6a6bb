"""What the layers' constructors share: the papers' initializers and checks of arguments."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

MOST_CURVED = 0.66  # Where the second derivative of tanh is largest.


def wide_normal(scale: float = 1.0) -> keras.initializers.Initializer:
    """SPINN's initializer for composition and the MLP: variance 4 / (fan in + fan out)."""
    return keras.initializers.VarianceScaling(2 * scale**2, "fan_avg", "untruncated_normal")


def narrow_uniform() -> keras.initializers.Initializer:
    """SPINN's initializer for its other kernels."""
    return keras.initializers.RandomUniform(-0.005, 0.005)


def by_gate(*values: float) -> Callable:
    """Starts each equal block of a bias at its own value."""
    return lambda shape, dtype: tf.constant(np.repeat(values, shape[0] // len(values)), dtype)


def reshaped(initializer: Callable, change: Callable[[tf.Tensor], Any]) -> Callable:
    """Starts a weight at a function of what another initializer gives."""
    return lambda shape, dtype: tf.cast(change(initializer(shape, dtype)), dtype)


def check_count(name: str, value: int, minimum: int = 1) -> int:
    """Returns `value` if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, int) or value < minimum:
        raise ValueError(f"`{name}` must be an integer of at least {minimum}. Received: {value!r}")
    return value


def check_rate(name: str, value: float) -> float:
    """Returns `value` if it is a drop rate."""
    if not 0 <= value < 1:
        raise ValueError(f"`{name}` must be at least 0 and below 1. Received: {value!r}")
    return value
