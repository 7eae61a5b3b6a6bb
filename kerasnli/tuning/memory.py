"""Telling that a trial ran out of memory, and giving back the memory of a finished one."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager

import keras
import tensorflow as tf
from tensorflow.python.framework import ops

from kerasnli.errors import is_out_of_memory

# A GPU with no room for a copy, or for a library such as cuBLAS, gives an `InternalError`.
_NO_ROOM = re.compile(r"OUT_OF_MEMORY|ALLOC_FAILED|bad_alloc|Dst tensor is not initialized")


def ran_out(error: Exception) -> bool:
    """Whether a trial's error comes from a lack of memory."""
    is_internal = isinstance(error, tf.errors.OpError) and bool(_NO_ROOM.search(str(error)))
    return is_internal or is_out_of_memory(error)


@contextmanager
def temporary_gradients() -> Iterator[None]:
    """Forgets the custom gradients that the block traced. Graphs that are complete still run.

    TensorFlow files each traced `tf.custom_gradient` in a global table, which keeps the whole
    graph alive, and has no public way to take one out. A tiny `spinn` would leak 40 MB a trial.
    The table is private, so setup.cfg holds TensorFlow to the versions that are tested.
    """
    table = ops._gradient_registry._registry
    before = set(table)
    try:
        yield
    finally:
        for name in set(table) - before:
            if name.startswith("CustomGradient"):
                del table[name]


@contextmanager
def released() -> Iterator[None]:
    """Frees the models and graphs that the block made and no longer refers to."""
    try:
        with temporary_gradients():
            yield
    finally:
        keras.backend.clear_session()
        gc.collect()
