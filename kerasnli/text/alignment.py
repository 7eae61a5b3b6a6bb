"""Joins two splits of a text, into words and into pieces, by their positions in it.

Both are first reduced to a skeleton, which leaves out what tokenizers disagree on: spaces, case,
and the shapes of quotes and dashes. Nearly always the two skeletons are then the same string, and
lengths alone give every position. Otherwise, as when a parse has "color" for "colour", each word
is looked for near where it was expected.
"""

import tensorflow as tf

from kerasnli.constants import BRACKETS
from kerasnli.text.tokenizer import rewrite

# Each rule reads one character, so it does not matter where a text was cut.
_SKELETON = (
    (r"[\p{Cc}\p{Cf}\p{Z}\x{fe00}-\x{fe0f}\x{fffd}▁]", ""),
    ("[`\u2018-\u201b\u2039\u203a\u02bc]", "'"),
    ('["\u201c-\u201f\u00ab\u00bb]', "''"),
    ("[\u2010\u2011]", "-"),
    ("[\u2012-\u2015]", "--"),
    ("\u2026", "..."),
)
_UNESCAPE = tuple((f"^{name}$", bracket) for bracket, name in BRACKETS.items())
_REACH = 32  # How many bytes from its expected place a word may be found.
# Nearest first. Text is more often left out of a parse than made up, so ahead comes before behind.
_SHIFTS = [0, *(sign * distance for distance in range(1, _REACH + 1) for sign in (1, -1))]


def align(words: tf.RaggedTensor, pieces: tf.RaggedTensor) -> tf.RaggedTensor:
    """Returns int32 [batch, (words), 2]: the start and end of each word among its text's pieces.

    A word has the pieces that overlap it, and any that stand between it and the next word.

    Args:
        words: string [batch, (words)].
        pieces: string [batch, (pieces)].
    """
    words = words.with_values(_skeleton(words.values, _UNESCAPE))
    pieces = pieces.with_values(_skeleton(pieces.values))
    rows = words.value_rowids()

    # Positions count bytes, through the skeletons of all texts in a row.
    piece_bounds = _bounds(pieces.values)
    text_bounds = tf.gather(piece_bounds, pieces.row_splits)
    text_start, text_end = tf.gather(text_bounds[:-1], rows), tf.gather(text_bounds[1:], rows)
    word_bounds = _bounds(words.values)
    starts = text_start + word_bounds[:-1]
    starts -= tf.gather(word_bounds, tf.gather(words.row_splits, rows))
    starts = _search(words, pieces, starts, text_bounds)

    starts = tf.maximum(tf.minimum(starts, text_end - 1), text_start)
    is_last = tf.range(tf.size(rows, tf.int64)) + 1 == tf.gather(words.row_limits(), rows)
    ends = tf.maximum(tf.where(is_last, text_end, tf.roll(starts, -1, axis=0)), starts + 1)
    # A piece that only marks a word's start has no length, and goes with what follows it.
    first = tf.minimum(
        tf.searchsorted(piece_bounds[1:], starts, side="right"),
        tf.searchsorted(piece_bounds[:-1], starts),
    )
    after = tf.searchsorted(piece_bounds[:-1], ends)

    offset = tf.cast(tf.gather(pieces.row_splits, rows), tf.int32)
    count = tf.cast(tf.gather(pieces.row_lengths(), rows), tf.int32)
    first = tf.maximum(tf.minimum(first - offset, count - 1), 0)
    after = tf.where(is_last, count, tf.minimum(tf.maximum(after - offset, first + 1), count))
    return words.with_values(tf.stack([first, after], axis=1))


def _skeleton(strings: tf.Tensor, before: tuple[tuple[str, str], ...] = ()) -> tf.Tensor:
    # Most strings are letters and digits, which no rule changes.
    distinct, index = tf.unique(strings)
    at = tf.where(~tf.strings.regex_full_match(distinct, "[A-Za-z0-9]*"))
    changed = rewrite(tf.gather_nd(distinct, at), (*before, *_SKELETON))
    return tf.gather(tf.strings.lower(tf.tensor_scatter_nd_update(distinct, at, changed)), index)


def _bounds(strings: tf.Tensor) -> tf.Tensor:
    return tf.concat([[0], tf.cumsum(tf.strings.length(strings))], axis=0)


def _search(
    words: tf.RaggedTensor, pieces: tf.RaggedTensor, starts: tf.Tensor, text_bounds: tf.Tensor
) -> tf.Tensor:
    """Corrects `starts` in the texts whose words do not spell them, a word of each at a time."""
    texts = tf.strings.reduce_join(pieces, axis=1)
    differ = (tf.strings.reduce_join(words, axis=1) != texts) & (words.row_lengths() > 0)
    joined = tf.strings.reduce_join(texts)

    def step(
        rows: tf.Tensor, at: tf.Tensor, earliest: tf.Tensor, expected: tf.Tensor, starts: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        word, text_end = tf.gather(words.values, at), tf.gather(text_bounds, rows + 1)
        length = tf.strings.length(word)
        places = tf.maximum(expected[:, None] + _SHIFTS, earliest[:, None])
        places = tf.minimum(places, text_end[:, None])  # [rows, shifts]
        sizes = tf.minimum(length[:, None], text_end[:, None] - places)
        seen = tf.strings.substr(joined, tf.reshape(places, [-1]), tf.reshape(sizes, [-1]))
        matches = tf.reshape(seen, tf.shape(places)) == word[:, None]
        # A short word is found by chance far off, so it may move only a little.
        matches &= tf.abs(_SHIFTS) <= 4 + 4 * length[:, None]
        # With no match, this is the first shift, which is none.
        nearest = tf.reduce_min(tf.where(matches, tf.range(len(_SHIFTS)), len(_SHIFTS)), axis=1)
        start = tf.gather(places, nearest % len(_SHIFTS), batch_dims=1)
        starts = tf.tensor_scatter_nd_update(starts, at[:, None], start)
        alive = tf.where(at + 1 < tf.gather(words.row_splits, rows + 1))[:, 0]
        state = (rows, at + 1, start + tf.minimum(length, 1), start + length)
        return *(tf.gather(part, alive) for part in state), starts

    rows = tf.where(differ)[:, 0]
    begin = tf.gather(text_bounds, rows)
    return tf.while_loop(
        lambda rows, *_: tf.size(rows) > 0,
        step,
        (rows, tf.gather(words.row_splits, rows), begin, begin, starts),
        shape_invariants=(tf.TensorShape([None]),) * 5,
    )[-1]
