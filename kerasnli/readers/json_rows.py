"""Reads JSON Lines, and the objects of a JSON array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kerasnli.errors import InputError
from kerasnli.readers.decoding import LINE_TOO_LONG, TextFile
from kerasnli.readers.table import Row

MAX_NESTING = 100

_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_NESTING}."
_ONE_FOR_EACH = (
    'Write one object for each pair, such as {"premise": "...", "hypothesis": "..."}. '
    'In pandas, that is to_json(orient="records").'
)
_DECODER = json.JSONDecoder(strict=False)  # Allows a raw tab within a string.
_NEXT_TOKEN = re.compile(r"[^\s,\ufeff]")


def read_json_lines(file: TextFile, lists_for_text: bool) -> Iterator[Row]:
    """Yields the object on each line that is not blank."""
    for number, line in file.lines():
        if line is None:
            yield number, InputError(f"{LINE_TOO_LONG} {_ONE_FOR_EACH}")
        elif line.strip():
            try:
                yield (
                    number,
                    _as_row(_DECODER.decode(line.strip().removesuffix(",")), lists_for_text),
                )
            except (ValueError, RecursionError) as error:
                yield number, InputError(f"{_explain(error)} Each line must be one JSON object.")


def read_json_values(file: TextFile, lists_for_text: bool) -> Iterator[Row]:
    """Yields the objects of an array, or objects that follow each other, however they are laid out.

    Rows are numbered from 1, since all may be on one line.

    Raises:
        InputError: The syntax is broken, so that the next row cannot be found.
    """
    text, end, number, in_array = file.read(), 0, 0, False
    while found := _NEXT_TOKEN.search(text, end):
        if found[0] == ("]" if in_array else "["):
            in_array, end = not in_array, found.end()
            continue
        number += 1
        try:
            value, end = _DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, getattr(error, "pos", found.start())) + 1
            where = f"{file.name}, line {line} (row {number})"
            raise InputError(f"{where}: {_explain(error)}") from None
        yield number, _as_row(value, lists_for_text)
    if in_array:
        raise InputError(f'{file.name} is cut short: no "]" closes the array after row {number}.')


def _as_row(value: Any, lists_for_text: bool) -> dict[str, Any] | InputError:
    if not isinstance(value, dict):
        return InputError(f"expected a JSON object. {_ONE_FOR_EACH}")
    level = _nested_in(value)
    if level and len(level) == len(value) and not lists_for_text:
        return InputError(f"the object holds a whole table, or lists for text. {_ONE_FOR_EACH}")
    for _ in range(MAX_NESTING):  # Predictions repeat the row, and writing it recurses.
        if not level:
            return value
        level = [inner for outer in level for inner in _nested_in(outer)]
    return InputError(_TOO_DEEP)


def _nested_in(value: dict | list) -> list[Any]:
    items = value.values() if isinstance(value, dict) else value
    return [item for item in items if type(item) in (dict, list)]


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})."
    return "the JSON holds a number with too many digits."
