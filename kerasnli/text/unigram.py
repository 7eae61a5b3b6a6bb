"""SentencePiece's unigram model (Kudo, 2018) in stock TensorFlow ops."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kerasnli.constants import UNKNOWN_ID
from kerasnli.text.vocabulary import Vocabulary

_UNKNOWN_PENALTY = 10.0  # How far an unknown character scores below the rarest piece.
_VECTOR = tf.TensorShape([None])


class Unigram:
    """Splits words into the pieces whose scores have the highest sum.

    Args:
        pieces: The pieces that a text may hold.
        ids: The id of each.
        scores: The log probability of each.
        unknown_id: The id for a run of characters that no piece holds.
    """

    def __init__(
        self, pieces: Sequence[str], ids: Sequence[int], scores: Sequence[float], unknown_id: int
    ) -> None:
        self._vocabulary = Vocabulary(pieces)
        self._longest = max(map(len, pieces))
        # By the vocabulary's numbers. Its padding stands for "no such piece".
        self._ids = np.array([unknown_id, unknown_id, *ids], np.int32)
        self._scores = np.array([-np.inf, min(scores) - _UNKNOWN_PENALTY, *scores], np.float32)

    def split(self, words: tf.Tensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Maps non-empty words, string [words], to their pieces' ids and text [words, (pieces)]."""
        characters = tf.strings.unicode_split(words, "UTF-8")
        bounds = tf.cast(characters.row_splits, tf.int32)
        rows = tf.cast(characters.value_rowids(), tf.int32)
        joined = tf.strings.reduce_join(words)
        offsets = tf.concat([[0], tf.cumsum(tf.strings.length(characters.values))], axis=0)

        def text(first: tf.Tensor, last: tf.Tensor) -> tf.Tensor:
            start = tf.gather(offsets, first)
            return tf.strings.substr(joined, start, tf.gather(offsets, last + 1) - start)

        # candidates[i, j] is the piece that ends with character i, and starts j characters before.
        index = tf.range(tf.size(rows))
        place = index - tf.gather(bounds, rows)
        width = tf.clip_by_value(tf.reduce_max(place) + 1, 1, self._longest)
        at = tf.cast(tf.where(tf.range(width) <= place[:, None]), tf.int32)
        found = self._vocabulary.lookup(text(at[:, 0] - at[:, 1], at[:, 0]))
        found = tf.where((found == UNKNOWN_ID) & (at[:, 1] > 0), 0, found)
        candidates = tf.tensor_scatter_nd_update(
            tf.zeros([tf.size(rows), width], tf.int32), at, found
        )

        # In float64 the sums are exact, so that ties do not depend on the order of the terms.
        reach = _best_reach(tf.cast(tf.gather(self._scores, candidates), tf.float64), bounds)
        last = _path(reach, place, bounds)
        numbers = tf.gather(candidates, last)
        numbers = tf.gather(numbers, tf.gather(reach, last), batch_dims=1)

        # Of unknown characters in a row, only the last ends a piece.
        unknown = numbers == UNKNOWN_ID
        goes_on = tf.gather(place, tf.minimum(last + 1, tf.size(place) - 1)) > 0
        goes_on &= last + 1 < tf.size(place)
        kept = tf.where(~(unknown & goes_on & tf.roll(unknown, -1, axis=0)))[:, 0]
        last, numbers = tf.gather(last, kept), tf.gather(numbers, kept)

        splits = tf.searchsorted(last, bounds, out_type=tf.int64)
        ids = tf.RaggedTensor.from_row_splits(tf.gather(self._ids, numbers), splits, validate=False)
        return ids, ids.with_values(text(tf.concat([[0], last + 1], axis=0)[:-1], last))


def _best_reach(scores: tf.Tensor, bounds: tf.Tensor) -> tf.Tensor:
    """Viterbi's search, a character of every word at a time, on scores [characters, width].

    Returns, for each character, how far back the last piece starts in the best split up to there.
    Of equal splits, that with the longer last piece wins.
    """
    width = tf.shape(scores)[1]

    def step(
        at: tf.Tensor, ends: tf.Tensor, totals: tf.Tensor, reach: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        # totals[:, j] is the best score of the word up to j characters before `at`.
        options = totals + tf.gather(scores, at)
        best = tf.reduce_max(options, axis=1, keepdims=True)
        chosen = tf.reduce_max(tf.where(options == best, tf.range(width), 0), axis=1)
        reach = tf.tensor_scatter_nd_update(reach, at[:, None], chosen)
        totals = tf.concat([best, totals[:, :-1]], axis=1)
        alive = tf.where(at + 1 < ends)[:, 0]
        return tf.gather(at + 1, alive), tf.gather(ends, alive), tf.gather(totals, alive), reach

    totals = tf.zeros([tf.size(bounds) - 1, width], tf.float64)
    return tf.while_loop(
        lambda at, *_: tf.size(at) > 0,
        step,
        (bounds[:-1], bounds[1:], totals, tf.zeros(tf.shape(scores)[:1], tf.int32)),
        shape_invariants=(_VECTOR, _VECTOR, tf.TensorShape([None, None]), _VECTOR),
    )[-1]


def _path(reach: tf.Tensor, place: tf.Tensor, bounds: tf.Tensor) -> tf.Tensor:
    """Follows `reach` back from each word's end. Returns every piece's last character, in order."""

    def step(at: tf.Tensor, ends: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        ends = tf.tensor_scatter_nd_update(ends, at[:, None], tf.ones_like(at))
        first = at - tf.gather(reach, at)
        return tf.gather(first - 1, tf.where(tf.gather(place, first) > 0)[:, 0]), ends

    _, ends = tf.while_loop(
        lambda at, _: tf.size(at) > 0,
        step,
        (bounds[1:] - 1, tf.zeros_like(reach)),
        shape_invariants=(_VECTOR, _VECTOR),
    )
    return tf.cast(tf.where(ends > 0)[:, 0], tf.int32)
