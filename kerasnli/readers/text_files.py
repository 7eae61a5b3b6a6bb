"""Reads passages, claims and texts to classify, in the formats of pair files."""

import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.columns import OtherTexts, find_text_columns
from kerasnli.readers.containers import open_source
from kerasnli.readers.decoding import TextFile
from kerasnli.readers.detect import holds_rows, open_table
from kerasnli.readers.pairs import Pair
from kerasnli.readers.rows import TwoReadings, fields_of

logger = logging.getLogger(__name__)

_PASSAGE = [
    ("passage", "passages"),
    ("premise", "sentence1"),
    ("document", "context", "text"),
    ("documents", "contexts"),
]
_CLAIM = [("claim", "claims"), ("hypothesis", "sentence2"), ("statement", "summary")]


class Texts(OtherTexts):
    """A file of texts."""

    names: ClassVar = {
        "premise": [("text",), ("sentence", "document", "content", "passage", "premise")]
    }


class Claims(OtherTexts):
    """A file of claims."""

    names: ClassVar = {"premise": [*_CLAIM, ("text", "sentence")]}


class PassagesAndClaims(OtherTexts):
    """A file with a passage and a claim, or a list of either, in each row."""

    names: ClassVar = {"premise": _PASSAGE, "hypothesis": _CLAIM}


def stream_texts(
    path: str | Path,
    options: OtherTexts,
    read: Callable[[dict[str, Any], list[str]], list[Pair]],
) -> Iterator[Pair]:
    """Yields what `read` makes of each row, given the row and the names of its texts' columns.

    Where only one text is wanted, the file may also be plain, with one on each line.

    Raises:
        InputError: The file cannot be read or has no usable row, or a row is bad and
            `options.skip_bad_rows` is not set.
    """
    plain = options.names["premise"][0][0] if len(options.names) == 1 else None
    usable = False
    with open_source(path, lambda member: holds_rows(member, options)) as source:
        table = open_table(source, options, plain)
        try:
            fixed = table.header and find_text_columns(table.header, options)
        except InputError as error:
            raise InputError(f"{source.name}: {error}") from None
        for number, row in table.rows:
            try:
                if not isinstance(row, Mapping):
                    raise row
                pairs = read(fields_of(row), list(fixed or find_text_columns(list(row), options)))
            except InputError as error:
                message = f"{source.name}, {table.unit} {number}: {error}"
                if isinstance(error, TwoReadings):
                    raise InputError(message) from None
                if not options.skip_bad_rows:
                    hint = " --skip-bad-rows leaves such rows out." if usable else ""
                    raise InputError(message + hint) from None
                logger.warning("skipped %s", message)
            else:
                usable = True
                yield from pairs
    if not usable:
        raise InputError(f"{source.name} has no usable row.")


def read_document(path: str | Path, encoding: str | None, limit: int) -> str:
    """Returns a text file as it is written, or enough of it to show that it is past `limit`."""
    with open_source(path, lambda member: True) as source:
        return TextFile(source, ReadOptions(encoding=encoding).encoding).read(limit + 2)
