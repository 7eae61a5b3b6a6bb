"""Computing in bfloat16, with weights that stay float32, and which precisions a machine has."""

import functools
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from kerasnli.engine.precision import widened

logger = logging.getLogger(__name__)


@contextmanager
def computing_in(precision: str) -> Iterator[None]:
    """Layers that are made inside compute in this precision."""
    before = keras.config.dtype_policy()
    if precision == "bfloat16":
        keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def in_float32(results: Any) -> Any:
    """Widens the bfloat16 tensors of a nest, so that callers see float32 in either precision."""
    return tf.nest.map_structure(lambda x: None if x is None else widened(x), results)


def has_bfloat16() -> bool:
    """Whether TensorFlow has instructions here for products of bfloat16 numbers."""
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        return all(gpu.get("compute_capability", (8, 0)) >= (8, 0) for gpu in details)
    cpu, has_onednn = Path("/proc/cpuinfo"), os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    return has_onednn and cpu.exists() and "bf16" in cpu.read_text()


def is_int8_faster() -> bool:
    """Whether this is a CPU with VNNI, under a TensorFlow whose XLA uses that."""
    cpu, version = Path("/proc/cpuinfo"), tuple(map(int, tf.__version__.split(".")[:2]))
    has_vnni = cpu.exists() and "vnni" in cpu.read_text()
    return has_vnni and version >= (2, 22) and not tf.config.get_visible_devices("GPU")


@functools.cache
def usable_precision(asked: str) -> str:
    """The precision to compute in. Emulated bfloat16 can be a hundred times as slow as float32."""
    if asked == "bfloat16" and not has_bfloat16():
        logger.warning("this machine has no bfloat16 instructions, so float32 is used.")
        return "float32"
    return asked
