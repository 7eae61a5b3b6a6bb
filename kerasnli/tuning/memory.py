"""Giving back the memory of a finished trial."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import keras
from tensorflow.python.framework import ops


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
