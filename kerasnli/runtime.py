"""Process-wide settings. Nothing here runs on import: a program asks for it."""

import atexit
import ctypes
import gc
import logging
import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_STDERR = 2
# Keras imports these if it finds them, for features that no command uses.
_KERAS_EXTRAS = ("matplotlib", "pandas", "sklearn", "jax")
_BRIEF_CHARACTERS = 400
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # Python's own is 700.
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3  # From glibc's malloc.h.


def tune_process() -> None:
    """Applies the settings that the command line runs with. Call it before importing TensorFlow.

    It turns on oneDNN, lets GPU memory grow on demand and quiets TensorFlow's start-up log,
    each unless the environment already says otherwise. It also has glibc keep freed memory,
    so that each step's large tensors are not faulted in again page by page. And Python
    collects garbage less often, since importing and tracing make millions of lasting objects.
    """
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # The largest that glibc accepts.
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TOP_PAD, 64 << 20)  # With less, a thread's emptied heap is unmapped.


def import_tensorflow_quietly() -> None:
    """Imports TensorFlow as Keras's backend, hiding the banner that no log level turns off.

    `TF_CPP_MIN_LOG_LEVEL=0` shows it, and so does an import that fails.
    """
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if "tensorflow" in sys.modules or os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0":
        return
    terminal = os.dup(_STDERR)
    with tempfile.TemporaryFile() as banner:
        os.dup2(banner.fileno(), _STDERR)
        try:
            with _hidden(_KERAS_EXTRAS):
                import keras  # noqa: F401
                import tensorflow as tf

            atexit.register(gc.freeze)  # Or Python would sweep all their objects as it exits.
            tf.get_logger().setLevel(logging.ERROR)
        except Exception:
            banner.seek(0)
            os.write(terminal, banner.read())
            raise
        finally:
            os.dup2(terminal, _STDERR)
            os.close(terminal)


@contextmanager
def _hidden(packages: tuple[str, ...]) -> Iterator[None]:
    """Makes those of the packages that are not yet imported seem to be missing."""
    absent: dict[str, Any] = {name: None for name in packages if name not in sys.modules}
    sys.modules.update(absent)
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


@contextmanager
def untraced_if_brief(*texts: str | None) -> Iterator[None]:
    """Runs TensorFlow op by op if these texts are all the input: tracing would take far longer."""
    import tensorflow as tf

    before = tf.config.functions_run_eagerly()
    brief = all(text is not None and len(text) <= _BRIEF_CHARACTERS for text in texts)
    tf.config.run_functions_eagerly(before or brief)
    try:
        yield
    finally:
        tf.config.run_functions_eagerly(before)
