"""Streaming the rows of a GloVe, word2vec or fastText text file."""

import codecs
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from tqdm import tqdm

from kerasnli.errors import InputError
from kerasnli.readers.containers import open_source

logger = logging.getLogger(__name__)

MAX_LINE_BYTES = 1 << 20
MAX_VALUE = 1e6  # Real vectors stay near 1. Far larger ones overflow in training.

_SHAPES = bytes.maketrans(b"123456789EN-", b"000000000en ")


class Row(NamedTuple):
    """A word with its numbers still as text, since most rows are never needed."""

    line: int
    word: str
    values: bytes


class RowReader:
    """Iterates over a stream's rows, and checks that none is ragged or holds NaN or a huge value.

    Attributes:
        width: The numbers in a row, known from the first row on.
    """

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.width = 0
        self._stream = stream
        self._name = name
        self._width_line = 0

    def __iter__(self) -> Iterator[Row]:
        rows = blank = undecodable = promised = 0
        for line, text in self._lines():
            if text[:1].isspace() and self._is_blank_word(text.split()):
                rows, blank = rows + 1, blank + 1
                continue
            if not self.width:
                self._width_line = line
                fields = text.split()
                if len(fields) == 2 and all(map(bytes.isdigit, fields)):
                    promised, self.width = map(int, fields)
                    continue
                self.width = _trailing_numbers(fields)
                if not self.width:
                    raise self._not_vectors(line)
            if not rows and _is_binary(text.partition(b" ")[2]):
                raise self._not_vectors(line)
            rows += 1
            word, values = self._split(line, text)
            if _may_be_huge(values):
                self.vector(Row(line, word.decode(errors="replace"), values))
            try:
                yield Row(line, word.decode(), values)
            except UnicodeDecodeError:
                undecodable += 1
        if rows == blank:
            raise InputError(f"{self._name} holds no vectors.")
        if promised and promised != rows:
            logger.warning("%s has %d rows, but its header says %d.", self._name, rows, promised)
        if undecodable:
            logger.warning("%s: left out %d words that are not UTF-8.", self._name, undecodable)

    def vector(self, row: Row) -> np.ndarray:
        """Returns a row's numbers as float32 `[width]`."""
        fields = row.values.split()
        if len(fields) != self.width:
            raise self._ragged(row.line, len(fields))
        try:
            with np.errstate(over="ignore"):
                vector = np.array(list(map(float, fields)), np.float32)
        except ValueError:
            bad = next(field for field in fields if not _is_number(field))
        else:
            sound = abs(vector) < MAX_VALUE
            if sound.all():
                return vector
            bad = fields[sound.argmin()]
        raise self._error(
            row.line,
            f'the vector of "{row.word[:40]}" holds "{bad[:40].decode(errors="replace")}", '
            f"which is not a finite number under {MAX_VALUE:,.0f} in size. Mend or remove the row.",
        )

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        lines = iter(lambda: self._stream.readline(MAX_LINE_BYTES), b"")
        shown = tqdm(
            lines,
            "Reading vectors",
            unit=" rows",
            unit_scale=True,
            delay=2,
            leave=False,
            mininterval=2,
        )
        for line, text in enumerate(shown, 1):
            if len(text) == MAX_LINE_BYTES:
                raise self._error(line, "longer than 1 MiB. Expected one word's vector a line.")
            if line == 1:
                text = text.removeprefix(codecs.BOM_UTF8)
            if text := text.rstrip():
                yield line, text

    def _is_blank_word(self, fields: list[bytes]) -> bool:
        """Whether an indented row is the vector of white space, and not a word with its numbers."""
        fits = len(fields) == self.width if self.width else not fields[0].isdigit()
        return fits and all(map(_is_number, fields))

    def _split(self, line: int, text: bytes) -> tuple[bytes, bytes]:
        """Parts a word from its numbers. Only ASCII white space parts fields."""
        if text.count(b" ") == self.width and b"\t" not in text and text[:1] != b" ":
            word, _, values = text.partition(b" ")
            return word, values
        fields = text.split()
        words, numbers = fields[: -self.width], fields[-self.width :]
        if not words or (len(words) > 1 and not _ends_word(words[-1], numbers)):
            raise self._ragged(line, _trailing_numbers(fields))
        return b" ".join(words), b" ".join(numbers)

    def _ragged(self, line: int, found: int) -> InputError:
        return self._error(
            line,
            f"expected a word and {self.width} numbers, as line {self._width_line} has it, "
            f"but found {found}. Mend or remove the row, or fetch the file again if it was cut.",
        )

    def _not_vectors(self, line: int) -> InputError:
        return self._error(
            line,
            "expected a word and its numbers, parted by spaces, as UTF-8 text. "
            "Save binary vectors (.bin) in the text format (.txt or .vec) first.",
        )

    def _error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self._name}, line {line}: {problem}")


@contextmanager
def open_rows(file: str) -> Iterator[RowReader]:
    """Opens a file of vectors or `archive.zip::member`, compressed or not."""
    with open_source(file, lambda member: True) as source:
        stream: Any = source.stream  # A zip's member is slow to read by the line.
        yield RowReader(io.BufferedReader(stream, MAX_LINE_BYTES), source.name)


def _may_be_huge(values: bytes) -> bool:
    """Looks for nan, inf, a positive exponent or seven whole digits, far faster than parsing."""
    shape = b" " + values.translate(_SHAPES, b"+")
    return b"n" in shape or b" 0000000" in shape or (b"e" in shape and b"e0" in shape)


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _is_binary(text: bytes) -> bool:
    return b"\0" in text or "\ufffd" in text.decode(errors="replace")


def _trailing_numbers(fields: list[bytes]) -> int:
    """Counts the numbers that end a row. The first field is the word, whatever it looks like."""
    count = 0
    while count < len(fields) - 1 and _is_number(fields[-1 - count]):
        count += 1
    return count


def _ends_word(field: bytes, numbers: list[bytes]) -> bool:
    """Tells the end of a word with spaces ("new york", "route 66") from one number too many."""
    if field.isdigit():
        return not any(map(bytes.isdigit, numbers))
    return field.isalpha() or not _is_number(field)
