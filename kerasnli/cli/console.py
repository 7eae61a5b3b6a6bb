"""The command line's terminal. No control character from a user's text gets through here."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TextIO, cast

from kerasnli.errors import printable


def note(message: str) -> None:
    """Writes one line to standard error, without tearing a progress bar."""
    from tqdm import tqdm

    with suppress(OSError):  # After a hang-up, there is no terminal to tell.
        tqdm.write(printable(message), file=sys.stderr)


def escaping(stream: TextIO) -> TextIO:
    """Wraps a stream so that it spells out all control characters but tabs and line feeds."""
    return cast(TextIO, _Escaping(stream))


@contextmanager
def attached() -> Iterator[None]:
    """Shows the library's notes on standard error, and makes standard output UTF-8 and escaped.

    A pipe is escaped too, since what reads it may well pass it on to a terminal.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logger, handler = logging.getLogger("kerasnli"), _Handler()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        with redirect_stdout(escaping(sys.stdout)):
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


class _Escaping:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(printable(text, keep="\t\n"))
        return len(text)

    def writelines(self, lines: Iterator[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
