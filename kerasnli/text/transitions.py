"""Binary trees as SHIFT and REDUCE transitions, to and from brackets, in TensorFlow ops.

A tree of n tokens has 2n - 1 transitions. `( ( the cat ) sat )` is SHIFT SHIFT REDUCE SHIFT
REDUCE. A batch is an int32 tensor, padded on the right with PAD to its longest row.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import tensorflow as tf

from kerasnli.constants import PAD, REDUCE, SHIFT

# Only ASCII white space divides words: SNLI joins a token such as "2 1/2" with a no-break space.
_WHITESPACE = r"[ \t-\r]+"


class Trees(NamedTuple):
    """A batch of trees. A row that is not valid has no tokens and only PAD."""

    tokens: tf.RaggedTensor  # string [batch, (tokens)]
    transitions: tf.Tensor  # int32 [batch, steps]
    valid: tf.Tensor  # bool [batch]


def from_brackets(parses: tf.Tensor) -> Trees:
    """Reads trees in SNLI's binary format. A malformed one spoils only its own row.

    Args:
        parses: string [batch]. A one-word sentence is `word` or `( word )`. Brackets may
            touch words.
    """
    text = tf.strings.unicode_transcode(parses, "UTF-8", "UTF-8", errors="replace")
    text = tf.strings.regex_replace(text, r"[()]", r" \0 ")
    text = tf.strings.regex_replace(text, _WHITESPACE, " ")
    text = tf.strings.regex_replace(text, r"^ ?\( ([^ ()]+) \) ?$", r"\1")
    items = tf.strings.split(text)
    rows, batch = items.value_rowids(), items.nrows()
    opens, closes = items.values == "(", items.values == ")"
    words = ~(opens | closes)

    valid = _is_binary_tree(opens, closes, items)
    kept = tf.gather(valid, rows)

    def select(values: tf.Tensor, mask: tf.Tensor) -> tf.RaggedTensor:
        at = tf.where(mask & kept)[:, 0]
        return tf.RaggedTensor.from_value_rowids(
            tf.gather(values, at), tf.gather(rows, at), batch, validate=False
        )

    transitions = select(tf.where(words, SHIFT, REDUCE), ~opens).to_tensor(PAD)
    return Trees(select(items.values, words), transitions, valid)


def _is_binary_tree(opens: tf.Tensor, closes: tf.Tensor, items: tf.RaggedTensor) -> tf.Tensor:
    """Says for each row of brackets and words whether it is exactly one binary tree."""
    rows, batch = items.value_rowids(), items.nrows()
    opened, closed = tf.cast(opens, tf.int64), tf.cast(closes, tf.int64)

    def row_sum(values: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(tf.cast(values, tf.int64), rows, batch)

    # How many brackets are open before each item.
    balance = row_sum(opened - closed)
    depth = tf.cumsum(opened - closed, exclusive=True)
    depth -= tf.gather(tf.cumsum(balance, exclusive=True), rows)

    # A word or "(" starts a child of the enclosing bracket, and ")" ends that bracket. Grouped
    # by row and depth, the items within brackets must therefore read: child, child, ")".
    inside = tf.where(depth > 0)[:, 0]
    level = tf.gather(depth + tf.gather(items.row_starts(), rows), inside)
    size = tf.size(rows, tf.int64)
    order = tf.gather(inside, tf.argsort(level * size + inside))
    ordered_rows = tf.gather(rows, order)
    first = tf.gather(tf.cumsum(row_sum(depth > 0), exclusive=True), ordered_rows)
    third = (tf.range(tf.size(order, tf.int64)) - first) % 3 == 2
    misplaced = tf.math.unsorted_segment_sum(
        tf.cast(third != tf.gather(closes, order), tf.int64), ordered_rows, batch
    )
    one_root = (row_sum(depth <= 0) == 1) & (balance == 0)
    return one_root & (misplaced == 0)


def to_brackets(tokens: tf.RaggedTensor, transitions: tf.Tensor) -> tf.Tensor:
    """Writes valid trees in SNLI's binary format, as string [batch]. No tokens give ""."""
    # [batch, steps] -> [batch, steps + 1], so that no axis is empty but the batch's.
    transitions = tf.pad(tf.cast(transitions, tf.int32), [[0, 0], [0, 1]], constant_values=PAD)
    shifts, reduces = transitions == SHIFT, transitions == REDUCE
    batch, steps = tf.shape(transitions)[0], tf.shape(transitions)[1]
    height = tf.cumsum(tf.cast(shifts, tf.int32) - tf.cast(reduces, tf.int32), axis=1)

    # A REDUCE that leaves the stack at some height opens its bracket before the latest word
    # shifted to that height. Sorted by height, each SHIFT is followed by just those REDUCEs.
    live = tf.cast(tf.where(shifts | reduces), tf.int32)  # [transitions, 2]
    level = tf.cast(live[:, 0] * steps + tf.gather_nd(height, live), tf.int64)
    count = tf.size(level, tf.int64)
    order = tf.argsort(level * count + tf.range(count))
    is_shift = tf.gather_nd(shifts, live)
    places = tf.where(tf.gather(is_shift, order))[:, 0]
    opens = tf.concat([places, [count]], axis=0)[1:] - places - 1
    opens = tf.scatter_nd(tf.gather(order, places)[:, None], opens, [tf.size(level)])

    # Each transition writes one word or ")", after its opening brackets.
    words = tf.concat([[")"], tokens.values], axis=0)
    shifted = tf.cast(is_shift, tf.int32)
    written = tf.gather(words, tf.cumsum(shifted) * shifted)
    ends = tf.cumsum(opens + 1)
    items = tf.fill([tf.reduce_sum(opens + 1)], "(")
    items = tf.tensor_scatter_nd_update(items, ends[:, None] - 1, written)
    rows = tf.gather(live[:, 0], tf.searchsorted(ends, tf.range(tf.size(items, tf.int64)), "right"))
    return tf.strings.unsorted_segment_join(items, rows, batch, separator=" ")


def fixed_shape(lengths: tf.Tensor, shape: Literal["balanced", "left", "right"]) -> tf.Tensor:
    """Returns the transitions of trees whose shape depends only on their length.

    Args:
        lengths: int32 [batch], in tokens.
        shape: "left" is `( ( a b ) c )` and "right" is `( a ( b c ) )`. "balanced" halves each
            span, and gives the left half the odd token.
    """
    splits = {
        "balanced": lambda start, end: (start + end + 1) // 2,
        "left": lambda start, end: end - 1,
    }
    if shape == "right":  # Models that read no trees get these, so they take no loop.
        words = tf.cast(lengths, tf.int32)[:, None]
        steps = tf.range(tf.maximum(2 * tf.maximum(tf.reduce_max(words), 0) - 1, 0))
        return tf.where(steps < words, SHIFT, tf.where(steps < 2 * words - 1, REDUCE, PAD))
    if shape not in splits:
        raise ValueError(f"`shape` must be one of balanced, left, right. Received: shape={shape!r}")
    return from_splits(lengths, splits[shape])


def from_splits(
    lengths: tf.Tensor, split: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
) -> tf.Tensor:
    """Builds trees from the top down, one level of the whole batch at a time.

    Args:
        lengths: int32 [batch], in tokens.
        split: Given the start and (exclusive) end of the span that each token is in, both
            [batch, tokens], returns where that span's right child starts.

    Returns:
        int32 [batch, max(2 * max(lengths) - 1, 0)]: valid trees, whatever `split` returns.
    """
    lengths = tf.cast(lengths, tf.int32)[:, None]
    longest = tf.maximum(tf.reduce_max(lengths), 0)
    token = tf.range(longest)[None, :] + tf.zeros_like(lengths)  # [batch, tokens]
    real = token < lengths

    def descend(start: tf.Tensor, end: tf.Tensor, reduces: tf.Tensor) -> tuple[tf.Tensor, ...]:
        wide = end - start > 1
        middle = tf.maximum(tf.minimum(split(start, end), end - 1), start + 1)
        return (
            tf.where(wide & (token >= middle), middle, start),
            tf.where(wide & (token < middle), middle, end),
            reduces + tf.cast(wide & (token == end - 1), tf.int32),
        )

    # `reduces` counts the constituents that end at each token. Padding is in spans of one.
    _, _, reduces = tf.while_loop(
        lambda start, end, _: tf.reduce_any(end - start > 1),
        descend,
        (tf.where(real, 0, token), tf.where(real, lengths, token + 1), tf.zeros_like(token)),
        shape_invariants=(tf.TensorShape([None, None]),) * 3,
    )
    at = tf.cast(tf.where(real), tf.int32)
    step = tf.gather_nd(token + tf.cumsum(reduces, axis=1, exclusive=True), at)
    used = tf.range(tf.maximum(2 * longest - 1, 0))[None, :] < 2 * lengths - 1
    return tf.tensor_scatter_nd_update(
        tf.where(used, REDUCE, PAD),
        tf.stack([at[:, 0], step], axis=1),
        tf.fill(tf.shape(step), SHIFT),
    )
