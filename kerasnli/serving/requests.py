"""Reading a request's strings, so that a bad row spoils only itself."""

from typing import NamedTuple

import tensorflow as tf

from kerasnli.constants import MAX_PARSE_BYTES, MAX_TEXT_BYTES, MAX_TOKENS
from kerasnli.text.tokenizer import tokenize
from kerasnli.text.transitions import from_brackets


class Side(NamedTuple):
    """The premises or the hypotheses of a request."""

    tokens: tf.RaggedTensor  # string [batch, (words)]
    transitions: tf.Tensor | None  # [batch, steps], if the request gave trees.
    error: tf.Tensor  # string [batch]: what is wrong with each row, or "".
    text: tf.Tensor | None = None  # string [batch], if the request gave text.

    @property
    def lengths(self) -> tf.Tensor:
        """Each row's number of tokens."""
        return tf.cast(self.tokens.row_lengths(), tf.int32)


def read_text(text: tf.Tensor) -> Side:
    """Tokenizes sentences. One past the limit in bytes is not even tokenized."""
    text, too_large = _within(text, MAX_TEXT_BYTES)
    tokens = tokenize(text)
    return Side(tokens, None, first_error(too_large, _length_error(tokens)), text)


def read_parses(parses: tf.Tensor) -> Side:
    """Reads bracketed binary trees."""
    parses, too_large = _within(parses, MAX_PARSE_BYTES)
    trees = from_brackets(parses)
    blank = tf.equal(tf.strings.strip(parses), "")
    malformed = tf.where(trees.valid | blank, "", "is not a well-formed binary tree")
    error = first_error(too_large, malformed, _length_error(trees.tokens))
    return Side(trees.tokens, trees.transitions, error)


def limited(side: Side, tokens: int, advice: str) -> Side:
    """Makes bad rows of those that have more tokens than one signature takes."""
    too_long = tf.where(side.lengths > tokens, f"has more than {tokens} tokens: {advice}", "")
    return side._replace(error=first_error(side.error, too_long))


def named_error(name: str, side: Side) -> tf.Tensor:
    """Turns a side's errors into sentences about the input `name`."""
    return tf.where(tf.equal(side.error, ""), "", f"the {name} " + side.error)


def first_error(*errors: tf.Tensor) -> tf.Tensor:
    """Picks each row's first message that is not empty."""
    first = errors[0]
    for later in errors[1:]:
        first = tf.where(tf.equal(first, ""), later, first)
    return first


def _within(strings: tf.Tensor, limit: int) -> tuple[tf.Tensor, tf.Tensor]:
    over = tf.strings.length(strings) > limit
    return tf.where(over, "", strings), tf.where(over, f"is longer than {limit} bytes", "")


def _length_error(tokens: tf.RaggedTensor) -> tf.Tensor:
    lengths = tokens.row_lengths()
    too_long = tf.where(lengths > MAX_TOKENS, f"has more than {MAX_TOKENS} tokens", "")
    return tf.where(tf.equal(lengths, 0), "has no words", too_long)
