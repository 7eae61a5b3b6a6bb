"""Reads a JSON document as blocks: each value with its keys."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kerasnli.tasks.blocks import Block, Traced, labelled

_SCALAR = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\s{}\[\]:,"]+')  # Keys too.
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.|.", re.DOTALL)
_WITHIN_KEY = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")


def json_blocks(text: str) -> list[Block] | None:
    """The blocks of a JSON object or array. Any other text gives None."""
    try:
        value = json.loads(text, object_pairs_hook=tuple)
        if not isinstance(value, list | tuple):
            return None
        blocks = list(_blocks(value, (), _SCALAR.finditer(text)))
    except (ValueError, RecursionError):
        return None
    return sorted(blocks, key=lambda block: block.body.span)


def _blocks(
    value: Any, keys: tuple[str, ...], tokens: Iterator[re.Match[str]], is_record: bool = False
) -> Iterator[Block]:
    """Walks a value, and `tokens` in step. An object in an array is read whole, as a row is."""
    fields: list[Traced] = []
    for key, member in value if isinstance(value, tuple) else ((None, each) for each in value):
        name = "" if key is None else _WITHIN_KEY.sub(" ", _read(next(tokens)).text)
        if isinstance(member, list | tuple):
            path = (*keys, *(field.text for field in fields[:1]), *filter(None, [name]))
            yield from _blocks(member, path, tokens, key is None and isinstance(member, tuple))
        elif not (field := labelled(name, _read(next(tokens)))).text:
            continue
        elif is_record:
            fields.append(field)
        else:
            yield Block(field, keys, subject=name and f"{name}:")
    if fields:
        yield Block(Traced.joined(fields, ", "), keys, subject=f"{fields[0].text},")


def _read(token: re.Match[str]) -> Traced:
    if token[0] == "null":  # It says nothing.
        return Traced("", [])
    if not token[0].startswith('"'):
        return Traced.of(token.string, *token.span())
    written = _CHARACTER.finditer(token.string, token.start() + 1, token.end() - 1)
    return Traced.joined(
        Traced.at(json.loads(f'"{each[0]}"') if each[0][1:] else each[0], each.start())
        for each in written
    )
