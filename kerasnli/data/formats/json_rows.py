"""Reads JSON Lines, and streams the objects of a JSON array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kerasnli.data.formats.decoding import LINE_TOO_LONG, MAX_LINE_CHARS, TextFile
from kerasnli.data.formats.table import Row
from kerasnli.errors import InputError

MAX_NESTING = 100

_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_NESTING}."
_DECODER = json.JSONDecoder(strict=False)  # Allows a raw tab within a string.
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def read_json_lines(file: TextFile) -> Iterator[Row]:
    """Yields the object on each line that is not blank."""
    for number, line in file.lines():
        if line is None:
            yield number, InputError(LINE_TOO_LONG)
        elif text := line.strip():
            try:
                value, end = _DECODER.raw_decode(text)
                if text[end:] not in ("", ","):
                    raise json.JSONDecodeError("More follows the first value", text, end)
            except (ValueError, RecursionError) as error:
                yield number, InputError(f"{_explain(error)} Each line must be one JSON object.")
            else:
                yield number, _as_row(value, text)


def read_json_values(file: TextFile) -> Iterator[Row]:
    """Yields the objects of an array, or objects that follow each other, however they are laid out.

    Rows are numbered from 1, since all may be on one line.

    Raises:
        InputError: The syntax is broken, so that the next row cannot be found.
    """
    pieces = file.pieces()
    buffer, position, lines_before = "", 0, 0
    exhausted = in_array = False
    number = 0
    while True:
        if not exhausted and len(buffer) - position <= MAX_LINE_CHARS:
            lines_before += buffer.count("\n", 0, position)
            more = _take(pieces, 2 * MAX_LINE_CHARS)
            buffer, position, exhausted = buffer[position:] + more, 0, not more
        gap = _BETWEEN_VALUES.match(buffer, position)
        if gap and gap.end() > position:
            position = gap.end()
        elif position == len(buffer):
            break
        elif buffer[position] == ("]" if in_array else "["):
            in_array = not in_array
            position += 1
        else:
            number += 1
            try:
                value, end = _DECODER.raw_decode(buffer, position)
            except (ValueError, RecursionError) as error:
                stop = getattr(error, "pos", position)
                line = lines_before + buffer.count("\n", 0, stop) + 1
                ran_out = stop >= len(buffer) - 10 or "Unterminated" in str(error)
                cause = LINE_TOO_LONG if ran_out and not exhausted else _explain(error)
                raise InputError(f"{file.name}, line {line} (row {number}): {cause}") from None
            if end - position > MAX_LINE_CHARS:
                yield number, InputError(LINE_TOO_LONG)
            else:
                yield number, _as_row(value, buffer[position:end])
            position = end
    if in_array:
        raise InputError(f'{file.name} is cut short: no "]" closes the array after row {number}.')


def _take(pieces: Iterator[str], size: int) -> str:
    taken = []
    for piece in pieces:
        taken.append(piece)
        size -= len(piece)
        if size <= 0:
            break
    return "".join(taken)


def _as_row(value: Any, text: str) -> dict[str, Any] | InputError:
    if not isinstance(value, dict):
        return InputError(
            'expected a JSON object, such as {"premise": "...", "hypothesis": "..."}.'
        )
    if text.count("[") + text.count("{") > MAX_NESTING:
        level: list[Any] = [value]
        for _ in range(MAX_NESTING):
            items = (item for v in level for item in (v.values() if isinstance(v, dict) else v))
            level = [item for item in items if isinstance(item, dict | list)]
        if level:
            return InputError(_TOO_DEEP)
    return value


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})."
    return "the JSON holds a number with too many digits."
