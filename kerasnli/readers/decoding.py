"""Turns bytes into lines of text."""

import io
import logging
import math
import re
from collections.abc import Iterator

import charset_normalizer

from kerasnli.errors import InputError
from kerasnli.readers.containers import Source
from kerasnli.readers.table import excerpt

logger = logging.getLogger(__name__)

MAX_LINE_CHARS = 1_000_000
LINE_TOO_LONG = f"the row is longer than the limit of {MAX_LINE_CHARS:,} characters."
NOT_TEXT = (
    "holds bytes that are not text in the file's encoding. "
    "Save the file as UTF-8, or name its encoding with --encoding."
)

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLE_BYTES = 8 * 2**20  # So that a large file is streamed.
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_text(text: str) -> bool:
    """Tells whether a string is free of NULs and of the surrogates that stand for bad bytes."""
    return "\0" not in text and (text.isascii() or not _SURROGATE.search(text))


class TextFile:
    """The text of a source, which can be read more than once, one pass at a time.

    Bytes that do not fit the encoding stay in the text as surrogates, so only their row is bad.
    """

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self.name = source.name
        self._stream = source.stream
        self._encoding = _choose_encoding(source, encoding)

    def read(self, size: int = -1, exact: bool = False) -> str:
        """Returns the whole text, or its first characters. `exact` keeps carriage returns."""
        return self._open("" if exact else None).read(size).removeprefix("\ufeff")

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Yields each line's number and its text without the ending, or None if it is too long."""
        text = self._open()
        pieces = iter(lambda: text.readline(MAX_LINE_CHARS + 1), "")
        for number, piece in enumerate(pieces, 1):
            line = piece.removesuffix("\n")
            if len(line) > MAX_LINE_CHARS:
                yield number, None
                while not piece.endswith("\n"):
                    piece = next(pieces, "\n")
            elif line != "\x1a":  # The end-of-file mark of DOS programs.
                yield number, line.removeprefix("\ufeff")  # On any line: files get joined.

    def _open(self, newline: str | None = None) -> io.TextIOWrapper:
        self._stream.seek(0)
        return _Borrowing(self._stream, self._encoding, "surrogateescape", newline)


class _Borrowing(io.TextIOWrapper):
    def close(self) -> None:
        """Leaves the stream open for the next pass."""


def _choose_encoding(source: Source, named: str | None) -> str:
    source.stream.seek(0)
    sample = bytearray(source.stream.read(_SAMPLE_BYTES))
    while not sample[-4:].isascii() and (more := source.stream.read(4)):
        sample += more  # Up to the end of a character.
    # The library ranks by how much the text looks like prose, which rows of symbols do not.
    # So no encoding is ruled out for that, and none is put before a UTF-8 that fits.
    fits = charset_normalizer.from_bytes(
        sample, steps=1, chunk_size=64, threshold=math.inf, cp_isolation=_ENCODINGS
    )
    texts = [fit for fit in fits if "\0" not in str(fit)[:16]]
    match = min(texts, key=lambda fit: fit.encoding != "utf_8", default=None)
    if named and not (match and match.bom):
        return named
    if match is None:
        raise InputError(
            f"{source.name} is not text in UTF-8, UTF-16 or Windows-1252, or is damaged. "
            "Give a CSV, TSV, JSON or Parquet file, or name its encoding with --encoding."
        )
    if match.encoding != "utf_8":
        beyond_ascii = re.search(r"[^\0-\x7f]", str(match))
        start = max(beyond_ascii.start() - 15, 0) if beyond_ascii else 0
        logger.warning(
            "%s is not UTF-8, so it is read as %s. If %s looks wrong, pass --encoding.",
            source.name,
            match.encoding.replace("_", "-").replace("cp1252", "Windows-1252 (cp1252)"),
            excerpt(str(match)[start : start + 30]),
        )
    return match.encoding
