"""Unicode's composed normal form (NFC) in stock TensorFlow ops, which have no op for it."""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
import tensorflow as tf

_CODE_POINTS = 0x110000
_PLANE = 0x10000  # The tables cover the Basic Multilingual Plane. Other characters pass through.


class _Table(NamedTuple):
    """A constant map of integers, read by binary search. An export has nothing to initialise."""

    keys: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, entries: dict[int, int] | dict[int, list[int]]) -> "_Table":
        keys = sorted(entries)
        values = np.array([entries[key] for key in keys], np.int32)
        missing = np.zeros_like(values[:1])
        return cls(np.array([*keys, _CODE_POINTS**2]), np.concatenate([values, missing]))

    def get(self, keys: tf.Tensor) -> tf.Tensor:
        """Returns each key's value, or zeros where it has none."""
        keys, known = tf.cast(keys, tf.int64), tf.constant(self.keys, tf.int64)
        at = tf.searchsorted(known, keys)
        return tf.gather(
            self.values, tf.where(tf.gather(known, at) == keys, at, len(self.keys) - 1)
        )


@cache
def _tables() -> tuple[_Table, _Table, _Table]:
    """Returns full decompositions, combining classes, and what each pair composes to."""
    parts, classes, pairs = {}, {}, {}
    for code in range(_PLANE):
        character = chr(code)
        if unicodedata.combining(character):
            classes[code] = unicodedata.combining(character)
        mapping = unicodedata.decomposition(character)
        if mapping and not mapping.startswith("<") and not "\uac00" <= character <= "\ud7a3":
            parts[code] = [*map(ord, unicodedata.normalize("NFD", character).ljust(4, "\0"))]
            if unicodedata.is_normalized("NFC", character):
                first, second = (int(part, 16) for part in mapping.split())
                pairs[first * _CODE_POINTS + second] = code
    return _Table.of(parts), _Table.of(classes), _Table.of(pairs)


def compose(text: tf.Tensor) -> tf.Tensor:
    """Returns string [batch] in NFC, so that "e" and a combining acute become one "é"."""
    # Text below U+0300, which includes all ASCII, is composed already.
    at = tf.where(~tf.strings.regex_full_match(text, r"[\x00-\x{2ff}]*"))
    characters = tf.strings.unicode_decode(tf.gather_nd(text, at), "UTF-8")
    codes, rows = _decompose(characters.values, characters.value_rowids())
    codes, rows, _ = tf.while_loop(
        lambda codes, rows, changed: changed,
        _compose_once,
        (codes, rows, tf.size(codes) > 0),
        shape_invariants=(tf.TensorShape([None]), tf.TensorShape([None]), tf.TensorShape([])),
    )
    characters = tf.RaggedTensor.from_value_rowids(codes, rows, characters.nrows(), validate=False)
    return tf.tensor_scatter_nd_update(text, at, tf.strings.unicode_encode(characters, "UTF-8"))


def _decompose(codes: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Takes characters apart, and sorts the marks on each by their combining class."""
    decompositions, combining, _ = _tables()
    parts = decompositions.get(codes)  # [characters, 4]
    first = tf.range(4) == 0
    parts = tf.where(first & (parts == 0), codes[:, None], parts)
    at = tf.where(first | (parts != 0))
    codes, rows = tf.gather_nd(parts, at), tf.gather(rows, at[:, 0])
    classes = tf.cast(combining.get(codes), tf.int64)
    cluster = tf.cumsum(tf.cast(classes == 0, tf.int64)) + rows
    size = tf.size(codes, tf.int64)
    return tf.gather(codes, tf.argsort((cluster * 256 + classes) * size + tf.range(size))), rows


def _compose_once(
    codes: tf.Tensor, rows: tf.Tensor, _: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Joins each base character with the first later character that it can take."""
    _, combining, pairs = _tables()
    size, classes = tf.size(codes), combining.get(codes)
    index = tf.range(size)
    # Where the latest base before each character is, or -1.
    bases = tf.concat([[-1], tf.cast(tf.where(classes == 0)[:, 0], tf.int32)], axis=0)
    base = tf.gather(bases, tf.cumsum(tf.cast(classes == 0, tf.int32), exclusive=True))
    unblocked = (base == index - 1) | (tf.roll(classes, 1, axis=0) < classes)
    unblocked &= base >= 0
    base = tf.maximum(base, 0)
    unblocked &= tf.gather(rows, base) == rows

    first = tf.gather(codes, base)
    joined = pairs.get(tf.cast(first, tf.int64) * _CODE_POINTS + tf.cast(codes, tf.int64))
    joined = tf.maximum(joined, _hangul(first, codes))
    earliest = tf.math.unsorted_segment_min(
        tf.where(unblocked & (joined > 0), index, size), base, size
    )
    taken = tf.gather(earliest, base) == index
    codes = tf.where(earliest < size, tf.gather(joined, tf.minimum(earliest, size - 1)), codes)
    kept = tf.where(~taken)[:, 0]
    return tf.gather(codes, kept), tf.gather(rows, kept), tf.reduce_any(taken)


def _hangul(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Returns the Korean syllable that a pair makes, or 0. Unicode gives these by arithmetic."""
    lead, vowel, syllable, tail = first - 0x1100, second - 0x1161, first - 0xAC00, second - 0x11A7
    starts = (lead >= 0) & (lead < 19) & (vowel >= 0) & (vowel < 21)
    ends = (syllable >= 0) & (syllable < 11_172) & (syllable % 28 == 0) & (tail > 0) & (tail < 28)
    return tf.where(starts, 0xAC00 + (lead * 21 + vowel) * 28, tf.where(ends, first + tail, 0))
