"""Turns bytes into lines of text, in whichever ordinary encoding they were saved."""

import codecs
import io
import logging
import re
from collections.abc import Iterator
from contextlib import suppress

from kerasnli.data.formats.containers import Source
from kerasnli.data.formats.table import excerpt
from kerasnli.errors import InputError

logger = logging.getLogger(__name__)

MAX_LINE_CHARS = 1_000_000
LINE_TOO_LONG = f"the row is longer than the limit of {MAX_LINE_CHARS:,} characters."
NOT_TEXT = (
    "holds bytes that are not text in the file's encoding. "
    "Save the file as UTF-8, or name its encoding with --encoding."
)

_SURROGATE = re.compile("[\ud800-\udfff]")
_BOMS = (  # UTF-32's mark begins with UTF-16's, so it comes first.
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def is_text(text: str) -> bool:
    """Tells whether a string is free of NULs and of the surrogates that stand for bad bytes."""
    return "\0" not in text and (text.isascii() or not _SURROGATE.search(text))


class TextFile:
    """The text of a source, which can be read more than once, one pass at a time.

    A byte-order mark decides the encoding, or else `encoding`. Otherwise it is UTF-16 if every
    other byte is zero, UTF-8 if the first line beyond ASCII is valid UTF-8, or Windows-1252.
    Bytes that do not fit stay in the text as surrogates, so that only their row is bad.
    """

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self.name = source.name
        self._stream = source.stream
        head = source.head(4096)
        marked = (name for mark, name in _BOMS if head.startswith(mark))
        self._encoding = next(marked, None) or encoding or _unmarked_utf16(head)
        self._warned = False
        if not self._encoding and b"\0" in head.split(b"\n", 1)[0]:
            raise InputError(f"{self.name} is not text. Give a CSV, TSV, JSON or Parquet file.")

    def pieces(self) -> Iterator[str]:
        """Yields lines ending in a line feed. The last may lack it; a long one comes in parts."""
        self._stream.seek(0)
        text = io.TextIOWrapper(
            _Borrowed(self._stream), self._encoding or "utf-8", "surrogateescape"
        )
        guessing = self._encoding is None
        try:
            while piece := text.readline(MAX_LINE_CHARS + 1):
                if not piece.isascii():
                    piece = piece.removeprefix("\ufeff")  # On any line: files get concatenated.
                    if guessing and _SURROGATE.search(piece):
                        piece = self._as_windows_1252(piece)
                    elif not self._warned:
                        guessing = False
                yield piece
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not whole {self._encoding} text ({error}). "
                "Save it as UTF-8, or name its encoding with --encoding."
            ) from None

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Yields each line's number and its text without the ending, or None if it is too long."""
        pieces = self.pieces()
        for number, piece in enumerate(pieces, 1):
            line = piece.removesuffix("\n")
            if len(line) > MAX_LINE_CHARS:
                yield number, None
                while not piece.endswith("\n"):
                    piece = next(pieces, "\n")
            elif line != "\x1a":  # The end-of-file mark of DOS programs.
                yield number, line

    def _as_windows_1252(self, piece: str) -> str:
        with suppress(UnicodeError):
            piece = piece.encode("utf-8", "surrogateescape").decode("cp1252")
            if not self._warned:
                self._warned = True
                start = next(i for i, character in enumerate(piece) if not character.isascii())
                logger.warning(
                    "%s is not UTF-8, so it is read as Windows-1252. If %s looks wrong, "
                    "name the encoding with --encoding.",
                    self.name,
                    excerpt(piece[max(start - 15, 0) : start + 15].strip()),
                )
        return piece


class _Borrowed(io.BufferedReader):
    """A view of a stream that leaves it open, where a `TextIOWrapper` would close it."""

    def __init__(self, stream: object) -> None:
        super().__init__(stream)  # type: ignore[arg-type]

    def close(self) -> None:
        pass


def _unmarked_utf16(head: bytes) -> str | None:
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 > 2 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
