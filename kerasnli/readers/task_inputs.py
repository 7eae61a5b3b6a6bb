"""Checks what a user gives to `check` and `classify`, before any model is loaded."""

import json
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

from kerasnli.errors import InputError
from kerasnli.readers.table import excerpt
from kerasnli.readers.values import as_string, listed, plain_value

MAX_CHARACTERS = 500_000  # In a row's passages together, or in a text to classify.
MAX_CLAIM_CHARACTERS = 20_000
MAX_PASSAGES = 1000
MAX_STATEMENT_SIZE = 160  # In syllable-like runs and symbols: about 100 words.
_SYLLABLE = re.compile(r"[A-Z]?[a-z]{1,5}|\S")
_BLANK = re.compile("[\\s\ufe00-\ufe0f\ufffd]")


def read_text(value: Any, role: str) -> str:
    """Returns a passage or the like as it is written, or raises InputError."""
    text = as_string(value, role)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"the {role} is longer than the limit of {MAX_CHARACTERS:,} characters. Split it."
        )
    if not any(character.isprintable() and not _BLANK.match(character) for character in text):
        raise InputError(f"the {role} is empty.")
    return text


def read_statement(value: Any, role: str) -> str:
    """The same for what becomes a hypothesis, which must leave room for a premise."""
    text = read_text(value, role).strip()
    if len(_SYLLABLE.findall(text)) > MAX_STATEMENT_SIZE:
        raise InputError(f"the {role} is longer than the limit of about 100 words. Split it.")
    return text


def read_claim(value: Any, role: str = "claim") -> str:
    """The same for a claim, which may be a whole answer."""
    claim = read_text(value, role)
    if len(claim) > MAX_CLAIM_CHARACTERS:
        raise InputError(
            f"the {role} is longer than the limit of {MAX_CLAIM_CHARACTERS:,} characters. Split it."
        )
    return claim


def read_passage(value: Any, role: str = "passage") -> str:
    """The same for a text in which to look for evidence."""
    passage = read_text(value, role)
    if not any(map(str.isalnum, passage)):
        raise InputError(f"the {role} has no words.")
    return passage


def read_passages(value: Any) -> tuple[str, ...]:
    """Reads one passage, or a list of them."""
    given = listed(value, "passages") or [None]
    if len(given) > MAX_PASSAGES:
        raise InputError(f"there are {len(given):,} passages, and the limit is {MAX_PASSAGES:,}.")
    passages = read_each(given, read_passage, "passage") if given[1:] else [read_passage(given[0])]
    if sum(map(len, passages)) > MAX_CHARACTERS:
        raise InputError(f"together, the passages pass the limit of {MAX_CHARACTERS:,} characters.")
    return tuple(passages)


def read_spans(value: Any, claim: str) -> tuple[tuple[int, int], ...]:
    """Reads a claim's unsupported parts: for each, [start, end] or an object with those keys."""
    value = plain_value(value)
    try:
        given = json.loads(value.strip() or "[]") if isinstance(value, str) else value
        each = () if given is None else given
        spans = [(s["start"], s["end"]) if isinstance(s, dict) else tuple(s) for s in each]
        if all(
            0 <= operator.index(start) < operator.index(end) <= len(claim) for start, end in spans
        ):
            return tuple((int(start), int(end)) for start, end in spans)
    except (KeyError, TypeError, ValueError, RecursionError):
        pass
    raise InputError(
        f"the spans must be a list of [start, end] within the claim's {len(claim):,} characters, "
        f"not {excerpt(value)}."
    )


def read_each(values: Iterable[Any], read: Callable[[Any, str], str], role: str) -> list[str]:
    """Applies `read` to each value, and says which one it refused."""
    texts = []
    for number, value in enumerate(values, 1):
        try:
            texts.append(read(value, role))
        except InputError as error:
            raise InputError(f"{role} {number}: {error}") from None
    return texts
