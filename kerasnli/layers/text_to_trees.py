"""Raw strings as the ids and transitions that the encoders take."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasnli.constants import MAX_TOKENS
from kerasnli.engine.packing import HOST
from kerasnli.readers.values import listed
from kerasnli.text.parser import Parser
from kerasnli.text.tokenizer import fold, tokenize
from kerasnli.text.transitions import fixed_shape
from kerasnli.text.tree_source import FIXED_SHAPES
from kerasnli.text.vocabulary import Vocabulary


@keras.saving.register_keras_serializable("kerasnli")
class TextToTrees(keras.layers.Layer):
    """Tokenizes, numbers and parses sentences in the graph, for a model of your own.

    The vocabulary and the parser are saved and exported with the model. Neither is trained.

    Args:
        vocabulary: The words that get an id, from 2 up, in any case. Id 0 is padding, and id 1 is
            every other word. Without it, call `adapt` before the layer is used.
        trees: "parser", or "balanced", "left" or "right" for trees that go by length alone.
        parser: A folder that `kerasnli train-parser` wrote, in place of the shipped parser.

    Call with `text`, strings of shape [batch] or [batch, 1]. It returns `ids` [batch, words] and
    `transitions` [batch, 2 * words - 1], both int32 and padded on the right with 0. A sentence
    with no words, or with more than 512 tokens, fails the batch.

    Example:
        >>> to_trees = TextToTrees()
        >>> to_trees.adapt(["A dog runs.", "A cat sleeps."])
        >>> ids, transitions = to_trees(tf.constant(["A dog sleeps."]))
    """

    def __init__(
        self,
        vocabulary: Sequence[str] | None = None,
        trees: str = "parser",
        parser: str | Path | Parser | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if trees not in (allowed := ("parser", *FIXED_SHAPES)):
            raise ValueError(f"`trees` must be one of {', '.join(allowed)}. Received: {trees!r}")
        self.trees, self.parser = trees, None
        if trees == "parser":
            self.parser = parser if isinstance(parser, Parser) else Parser.load(parser)
        self._vocabulary = None if vocabulary is None else _checked(vocabulary)
        self.supports_jit = False  # XLA has no strings.
        self.built = True

    def adapt(self, sentences: Iterable[Any], max_words: int | None = None) -> None:
        """Takes the vocabulary from sentences, or from batches of them, commonest word first."""
        counts: Counter[bytes] = Counter()
        batches = sentences if isinstance(sentences, tf.data.Dataset) else [_strings(sentences)]
        for batch in batches:
            counts.update(fold(tokenize(tf.reshape(batch, [-1])).values).numpy())
        self._vocabulary = Vocabulary([word.decode() for word, _ in counts.most_common(max_words)])

    def vocabulary_size(self) -> int:
        """The number of ids, which an `Embedding` needs."""
        return len(self._words)

    def get_vocabulary(self) -> list[str]:
        """The words, in the order of their ids from 2."""
        return list(self._words.words)

    @property
    def _words(self) -> Vocabulary:
        if self._vocabulary is None:
            raise ValueError("TextToTrees has no words. Pass `vocabulary`, or call `adapt` first.")
        return self._vocabulary

    def __call__(self, text: Any, **kwargs: Any) -> Any:
        if not (tf.is_tensor(text) or isinstance(text, keras.KerasTensor)):
            text = _strings(text)
        return super().__call__(text, **kwargs)

    def call(self, text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.device(HOST):
            tokens = tokenize(tf.reshape(text, tf.shape(text)[:1]))
            lengths = tf.cast(tokens.row_lengths(), tf.int32)
            fits = (lengths > 0) & (lengths <= MAX_TOKENS)
            reason = f"a sentence must have 1 to {MAX_TOKENS} tokens. These rows do not:"
            with tf.control_dependencies(
                [tf.Assert(tf.reduce_all(fits), [reason, tf.where(~fits)[:, 0]])]
            ):
                tokens = tokens.with_values(tf.identity(tokens.values))
            ids = tokens.with_values(self._words.lookup(fold(tokens.values))).to_tensor()
            if self.parser is None:
                return ids, fixed_shape(lengths, self.trees)  # type: ignore[arg-type]
            return ids, self.parser.parse(tokens)

    def compute_output_spec(self, text: Any) -> tuple[keras.KerasTensor, ...]:
        return tuple(keras.KerasTensor((text.shape[0], None), "int32") for _ in range(2))

    def get_config(self) -> dict[str, Any]:
        words = None if self._vocabulary is None else self.get_vocabulary()
        parser = keras.saving.serialize_keras_object(self.parser)
        return {**super().get_config(), "vocabulary": words, "trees": self.trees, "parser": parser}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "TextToTrees":
        return cls(**{**config, "parser": keras.saving.deserialize_keras_object(config["parser"])})


def _strings(sentences: Any) -> tf.Tensor:
    """A tensor of one sentence, or of a list, a Series or a table of one column."""
    if tuple(getattr(sentences, "shape", ()))[1:] == (1,):
        sentences = np.asarray(sentences)[:, 0]
    is_set = isinstance(sentences, set | frozenset)
    return tf.constant(sorted(sentences) if is_set else listed(sentences, "sentences"), tf.string)


def _checked(words: Sequence[str]) -> Vocabulary:
    if isinstance(words, str | Mapping) or len(getattr(words, "shape", ())) > 1:
        raise ValueError(f"`vocabulary` must be a list of words. Received: {words!r}")
    folded = [word.decode() for word in fold(tf.constant(list(words), tf.string)).numpy()]
    if repeated := [word for word, count in Counter(folded).items() if count > 1]:
        raise ValueError(f"`vocabulary` has {repeated[0]!r} twice. Letter case is ignored.")
    return Vocabulary(folded)
