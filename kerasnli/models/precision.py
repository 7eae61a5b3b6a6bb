"""Computing in bfloat16, with weights that stay float32."""

import functools
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from kerasnli.engine.inplace import has_gpu
from kerasnli.engine.precision import widened

logger = logging.getLogger(__name__)


@contextmanager
def computing_in(precision: str) -> Iterator[None]:
    """Layers that are made inside compute in this precision."""
    before = keras.config.dtype_policy()
    if precision == "bfloat16":
        _warn_if_emulated()
        keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def in_float32(results: Any) -> Any:
    """Widens the bfloat16 tensors of a nest, so that callers see float32 in either precision."""
    return tf.nest.map_structure(lambda x: None if x is None else widened(x), results)


def has_bfloat16() -> bool:
    """Whether this machine has instructions for products of bfloat16 numbers."""
    cpu = Path("/proc/cpuinfo")
    return has_gpu() or (cpu.exists() and "bf16" in cpu.read_text())


@functools.cache
def _warn_if_emulated() -> None:
    if not has_bfloat16():
        logger.warning(
            "found no bfloat16 instructions on this CPU, so bfloat16 will be slower than float32."
        )
