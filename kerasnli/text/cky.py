"""The best binary tree for given span scores, by the CKY algorithm, in TensorFlow ops."""

import tensorflow as tf

from kerasnli.text.transitions import from_splits


def best_trees(scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Returns the transitions of the trees whose spans have the highest total score.

    Each step of the loop settles all spans of one width in all rows. For n tokens, time grows as
    batch * n^3 and memory as batch * n^2.

    Args:
        scores: float32 [batch, n + 1, n + 1]. `scores[row, i, j]` is for tokens i to j - 1.
        lengths: int32 [batch], each at most n. Scores past a row's length do not matter.
    """
    batch, n = tf.shape(scores)[0], tf.shape(scores)[1] - 1
    by_span = tf.reshape(tf.transpose(scores, [1, 2, 0]), [(n + 1) * (n + 1), batch])

    def widen(
        width: tf.Tensor, left: tf.Tensor, right: tf.Tensor, choices: tf.TensorArray
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.TensorArray]:
        # `left` and `right` hold the best totals of the two children, for each span of this
        # width and each way to split it: [n - width + 1, batch, width - 1].
        totals = left + right
        own = tf.gather(by_span, tf.range(n - width + 1) * (n + 2) + width)
        best = (tf.reduce_max(totals, axis=2) + own)[:, :, None]
        left_width = tf.argmax(totals, axis=2, output_type=tf.int32) + 1
        return (
            width + 1,
            tf.concat([left[:-1], best[:-1]], axis=2),
            tf.concat([best[1:], right[1:]], axis=2),
            choices.write(width - 1, tf.pad(left_width, [[0, width - 1], [0, 0]])),
        )

    # Every tree has all the spans of one token, so their scores are left out.
    words = tf.zeros([tf.maximum(n - 1, 0), batch, 1])
    choices = tf.TensorArray(
        tf.int32, size=tf.maximum(n, 1), element_shape=[None, None], infer_shape=False
    ).write(0, tf.zeros([n, batch], tf.int32))
    chart = tf.TensorShape([None, None, None])
    *_, choices = tf.while_loop(
        lambda width, *_: width <= n,
        widen,
        (tf.constant(2), words, words, choices),
        shape_invariants=(tf.TensorShape([]), chart, chart, tf.TensorShape(None)),
    )
    left_widths = tf.reshape(choices.stack(), [-1])  # [width - 1, start, batch], flattened
    row = tf.range(batch)[:, None]

    def split(start: tf.Tensor, end: tf.Tensor) -> tf.Tensor:
        return start + tf.gather(left_widths, ((end - start - 1) * n + start) * batch + row)

    return from_splits(lengths, split)
