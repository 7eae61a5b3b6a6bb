"""Turns bytes into lines of text."""

import io
import logging
import re
from collections.abc import Iterator

import chardet

from kerasnli.errors import InputError
from kerasnli.readers.containers import Source
from kerasnli.readers.table import excerpt

logger = logging.getLogger(__name__)

ENDINGS = "\r\n"
MAX_LINE_CHARS = 1_000_000
LINE_TOO_LONG = f"the row is longer than the limit of {MAX_LINE_CHARS:,} characters."
NOT_TEXT = (
    "holds bytes that are not text in the file's encoding. "
    "Save the file as UTF-8, or name its encoding with --encoding."
)

_MARKED = ["utf-8-sig", "utf-16", "utf-32"]  # A byte-order mark overrules `--encoding`.
_ENCODINGS = [*_MARKED, "ascii", "utf-8", "utf-16-le", "utf-16-be", "cp1252"]
_SAMPLE_BYTES = 8 * 2**20  # So that a large file is streamed.
_END_MARK = "\x1a"  # What DOS programs put at the end of a file.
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

    def read(self, size: int = -1) -> str:
        """Returns the whole text, or its first characters, without a byte-order mark."""
        return self._open().read(size).removeprefix("\ufeff").removesuffix(_END_MARK)

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Yields each line's number and its text with the ending, or None if it is too long."""
        text = self._open()
        pieces = iter(lambda: text.readline(MAX_LINE_CHARS + 2), "")
        for number, piece in enumerate(pieces, 1):
            line = piece.rstrip(ENDINGS)
            if len(line) > MAX_LINE_CHARS:
                yield number, None
                while piece[-1] not in ENDINGS:
                    piece = next(pieces, "\n")
            elif line != _END_MARK:  # A mark may start any line, since files get joined.
                yield number, piece.removeprefix("\ufeff").removesuffix(_END_MARK)

    def _open(self) -> io.TextIOWrapper:
        self._stream.seek(0)
        return _Borrowing(self._stream, self._encoding, "surrogateescape", newline="")


class _Borrowing(io.TextIOWrapper):
    def close(self) -> None:
        """Leaves the stream open for the next pass."""


def _choose_encoding(source: Source, named: str | None) -> str:
    source.stream.seek(0)
    sample = source.stream.read(_SAMPLE_BYTES + 1).replace(_END_MARK.encode(), b" ")
    found = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, compat_names=False, include_encodings=_ENCODINGS
    )["encoding"]
    if named and found not in _MARKED:
        return named
    if found is None:
        raise InputError(
            f"{source.name} is not text in UTF-8, UTF-16 or Windows-1252, or is damaged. "
            "Give a CSV, TSV, JSON or Parquet file, or name its encoding with --encoding."
        )
    if found not in ("ascii", "utf-8", "utf-8-sig"):
        text = sample.decode(found, "replace")
        unusual = re.search(r"[^\0-\x7f]", text)
        logger.warning(
            "%s is not UTF-8, so it is read as %s. If %s looks wrong, pass --encoding.",
            source.name,
            found.replace("cp1252", "Windows-1252 (cp1252)"),
            excerpt(text[max(unusual.start() - 15, 0) if unusual else 0 :][:30]),
        )
    return "utf-8" if found == "ascii" else found  # What follows the sample may not be ASCII.
