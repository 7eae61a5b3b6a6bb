"""Shaping the outputs of a request, so that no row's answer harms another's or misleads."""

import tensorflow as tf

from kerasnli.serving.chunking import Outputs
from kerasnli.serving.requests import first_error


def with_error(outputs: Outputs, error: tf.Tensor) -> Outputs:
    """Adds `error`. A row with a number that is not finite becomes a bad row."""
    numbers = {name: value for name, value in outputs.items() if value.dtype.is_floating}
    finite = tf.reduce_all(
        [tf.reduce_all(tf.math.is_finite(x), range(1, x.shape.rank)) for x in numbers.values()], 0
    )
    cleared = {
        name: tf.where(
            tf.reshape(finite, [-1] + [1] * (x.shape.rank - 1)), x, tf.zeros([], x.dtype)
        )
        for name, x in outputs.items()
    }
    damage = tf.where(finite, "", "the model's answer is not finite")
    return {**cleared, "error": first_error(error, damage)}


def unpadded(outputs: Outputs) -> Outputs:
    """Writes each row's spans and weights as JSON text, which a batch need not pad."""
    real = {name: outputs[name][:, :, 1] > 0 for name in ("premise_spans", "hypothesis_spans")}
    texts = {name: _json(outputs[name], mask, True) for name, mask in real.items()}
    columns = tf.expand_dims(real["premise_spans"], 1)
    texts["weights"] = _json(outputs["weights"], real["hypothesis_spans"], columns)
    return {**outputs, **texts}


def _json(matrices: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor | bool) -> tf.Tensor:
    # [batch, rows, columns] -> [batch], of the rows and columns that the masks keep.
    text = tf.strings.as_string(matrices, shortest=matrices.dtype.is_floating)
    for kept in (columns, rows):
        text = "[" + tf.strings.reduce_join(tf.where(kept, text + ",", ""), axis=-1) + "]"
    return tf.strings.regex_replace(text, r",\]", "]")
