"""Checks the sentences and parses of a row, whatever format they came from."""

import math
import re
from collections.abc import Iterable, KeysView, Mapping, Set
from functools import lru_cache
from typing import Any

import numpy as np

from kerasnli.constants import MAX_TEXT_BYTES
from kerasnli.errors import InputError
from kerasnli.readers.decoding import NOT_TEXT, is_text
from kerasnli.readers.table import excerpt
from kerasnli.text.trees import format_tree, is_penn_tag, read_penn_tree, tidy_tree

Texts = str | Iterable[str]

_INVISIBLE = " \t\n\u00a0\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_PANDAS_GAPS = ("NAType", "NaTType")
_PENN_ROOT = re.compile(r"\(\s*(?:ROOT|TOP)\s*\(")
_PENN_PHRASE = re.compile(
    r"\(\s*(?:\(\s*)?(?:ROOT|TOP|S1?|SBARQ?|SINV|SQ|FRAG|[NVP]P|AD[JV]P|INTJ|UCP|X)(?:-\w+)*\s*\("
)
_TAG_FIRST = re.compile(r"[(\s]+([^()\sa-z]+)(?:\s+([^()\s]+)[)\s]+$|(?=[\s(]))")


def plain_value(value: Any) -> Any:
    """Turns bytes and NumPy scalars into Python's strings and numbers, and a gap into None."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if (isinstance(value, float) and math.isnan(value)) or type(value).__name__ in _PANDAS_GAPS:
        return None
    return value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else value


def read_sentence(value: Any, role: str) -> str:
    """Returns a sentence without the white space around it."""
    text = as_string(value, role).strip()
    if not text.strip(_INVISIBLE):
        missing = "" if isinstance(value, str | bytes) else ": its value is missing"
        raise InputError(f"the {role} is empty{missing}.")
    if len(text) > MAX_TEXT_BYTES // 4 and (size := len(text.encode())) > MAX_TEXT_BYTES:
        raise InputError(f"the {role} has {size:,} bytes. The limit is {MAX_TEXT_BYTES:,}.")
    return text


def read_parse(value: Any, column: str, sentence: str) -> str | None:
    """Returns a binary or Penn Treebank parse in SNLI's binary format, or None if it is empty."""
    try:
        text = as_string(value, "parse").strip()
        return _binary_parse(text, "binary" in column.lower(), sentence) if text else None
    except InputError as error:
        raise InputError(f"in {excerpt(column)}, {error}") from None


@lru_cache(maxsize=16)  # The pairs of one premise are adjacent, and then share one string.
def _binary_parse(text: str, said_to_be_binary: bool, sentence: str) -> str:
    is_penn = bool((_PENN_ROOT if said_to_be_binary else _PENN_PHRASE).match(text))
    if not is_penn and (tagged := _TAG_FIRST.match(text)):
        # `(VBG Waving)` could be two words. But a binary tree begins as its sentence does.
        tag, only_word = tagged.groups()
        not_a_word = is_penn_tag(tag) and not re.match(rf"\W*{re.escape(tag)}\b", sentence)
        is_penn = only_word == sentence or (not_a_word and not said_to_be_binary)
    return format_tree(*read_penn_tree(text)) if is_penn else tidy_tree(text)


def as_string(value: Any, role: str) -> str:
    """Returns a value as it is written, if it is text. A missing one is empty."""
    if not isinstance(value, str):
        value = plain_value(value)
        if value is None:
            return ""
        if not isinstance(value, str):
            raise InputError(
                f"the {role} must be text, not {type(value).__name__} {excerpt(value)}."
            )
    if not is_text(value):
        raise InputError(f"the {role} {NOT_TEXT}")
    return value


def listed(texts: Texts, name: str) -> list:
    """The sentences as a list. The reader then checks each."""
    if isinstance(texts, Mapping | Set) and not isinstance(texts, KeysView):
        raise InputError(
            f"the {name} must be a list, not a {type(texts).__name__}. "
            "Pass the column or the values that you mean."
        )
    if len(getattr(texts, "shape", ())) > 1:
        raise InputError(f"the {name} must be one column, not a table of shape {texts.shape}.")  # type: ignore[union-attr]
    if hasattr(texts, "numpy"):
        texts = texts.numpy()
    return [texts] if is_lone(texts) else list(texts)


def is_lone(texts: object) -> bool:
    """Whether it is one text, and not several."""
    is_scalar = getattr(texts, "shape", None) == () or not np.iterable(texts)
    return isinstance(texts, str | bytes) or is_scalar
