"""What the command line puts on the terminal besides its results."""

import io
import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2


class _Handler(logging.Handler):
    """Writes notes to standard error without tearing a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)


@contextmanager
def attached() -> Iterator[None]:
    """Shows the library's notes on standard error, and makes standard output UTF-8."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    logger, handler = logging.getLogger("kerasnli"), _Handler()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


def import_tensorflow_quietly() -> None:
    """Imports TensorFlow, hiding the banner that no log level turns off.

    `TF_CPP_MIN_LOG_LEVEL=0` shows it, and so does an import that fails.
    """
    if "tensorflow" in sys.modules or os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0":
        return
    os.environ["KERAS_BACKEND"] = "tensorflow"
    terminal = os.dup(_STDERR)
    with tempfile.TemporaryFile() as banner:
        os.dup2(banner.fileno(), _STDERR)
        try:
            import keras  # noqa: F401
            import tensorflow as tf

            tf.get_logger().setLevel(logging.ERROR)
        except Exception:
            banner.seek(0)
            os.write(terminal, banner.read())
            raise
        finally:
            os.dup2(terminal, _STDERR)
            os.close(terminal)
