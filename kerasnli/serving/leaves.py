"""Pretrained leaves for a request's rows."""

import tensorflow as tf

from kerasnli.pretrained.leaves import MARKS, TEXTS, WORDS, PretrainedLeaves, batch_entries
from kerasnli.serving.requests import Side
from kerasnli.text.spacing import written


class ServedLeaves:
    """The leaves' functions, traced once for all signatures. A server may have no XLA."""

    def __init__(self, leaves: PretrainedLeaves) -> None:
        self._count, self._limit = leaves.traced_count, leaves.max_pieces
        self._read = tf.function(leaves.read, [TEXTS, WORDS], autograph=False)

    def measure(self, premise: Side, hypothesis: Side) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns the pairs' texts [batch, 2], their counts of pieces, and long ones' errors."""
        sides = [written(s.tokens) if s.text is None else s.text for s in (premise, hypothesis)]
        texts = tf.stack(sides, axis=1)
        counts = tf.reshape(self._count(tf.reshape(texts, [-1])), [-1, 2])
        pieces = tf.reduce_sum(counts, axis=1) + MARKS
        too_long = f"the pair has more than {self._limit} word pieces"
        return texts, pieces, tf.where(pieces > self._limit, too_long, "")

    def entries(
        self, texts: tf.Tensor, premise: Side, hypothesis: Side, rows: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """What the leaves add to the batch of some rows."""
        both = tf.concat([tf.gather(side.tokens, rows) for side in (premise, hypothesis)], axis=0)
        in_turn = tf.transpose(tf.reshape(tf.range(2 * tf.size(rows)), [2, -1]))
        words = tf.gather(both, tf.reshape(in_turn, [-1]))
        reading = self._read(tf.reshape(tf.gather(texts, rows), [-1]), words)
        return batch_entries(reading, tf.reshape(tf.cast(words.row_lengths(), tf.int32), [-1, 2]))
