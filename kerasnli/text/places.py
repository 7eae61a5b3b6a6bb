"""Finds a sentence's tokens in its text."""

from collections.abc import Iterable

from kerasnli.constants import BRACKETS

_PLAIN = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2010\u2011", "'''\"\"--")
_WRITTEN = {name: mark for mark, name in BRACKETS.items()} | {"``": '"', "''": '"', "`": "'"}
_SLACK = 8  # Characters, beside those of the tokens that were not found.


def token_places(text: str, tokens: Iterable[str]) -> list[tuple[int, int]]:
    """Each token's start and end. One that the tokenizer has respelled gets an empty place."""
    plain, places, end, reach = text.translate(_PLAIN), [], 0, _SLACK
    for token in (_WRITTEN.get(token, token) for token in tokens):
        start = plain.find(token, end, end + reach + len(token))
        if start < 0:
            start, reach = end, reach + 2 * len(token) + _SLACK
        else:
            end, reach = start + len(token), _SLACK
        places.append((start, end))
    return places
