"""Tokens as they would be written, for a reader of text that is given only a parse."""

import tensorflow as tf

_RULES = (
    *((f"-L{name}B- ?", mark) for name, mark in zip("RSC", "([{", strict=True)),
    *((f" ?-R{name}B-", mark) for name, mark in zip("RSC", ")]}", strict=True)),
    ("`` ?| ?''", '"'),
    ("` ", "'"),
    (r"(?i) (n't\b|'(?:s|m|d|re|ve|ll)\b|'(?: |$)|[.,;:!?%]+(?:$|[^\pL\pN]))", r"\1"),
    (r" ([.,;:!?])($|[^\pL\pN])", r"\1\2"),  # Again, for the second of two marks.
    (r"(?i)\b(can) (not)\b|(\$) (\d)", r"\1\2\3\4"),
)


def written(tokens: tf.RaggedTensor) -> tf.Tensor:
    """Joins [batch, (tokens)] into sentences, undoing most of what `tokenize` does."""
    text = tf.strings.reduce_join(tokens, axis=1, separator=" ")
    for pattern, replacement in _RULES:
        text = tf.strings.regex_replace(text, pattern, replacement)
    return text
