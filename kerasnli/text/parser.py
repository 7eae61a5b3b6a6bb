"""A constituency parser that runs wholly in the graph, and the folder that it is kept in."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from kerasnli.constants import UNKNOWN_ID
from kerasnli.errors import InputError
from kerasnli.outputs import output_folder
from kerasnli.storage.arrays import read_arrays
from kerasnli.text.cky import best_trees
from kerasnli.text.span_scorer import WORD_DIM, SpanScorer, spelling_ids
from kerasnli.text.tokenizer import fold
from kerasnli.text.vocabulary import Vocabulary

SHIPPED = Path(__file__).parents[1] / "assets" / "parser"

# A GPU rounds otherwise and would change a few trees, which a run's fingerprints would refuse.
_DEVICE = "/device:CPU:0"
_FORMAT_VERSION = 1
_DESCRIPTION, _WEIGHTS = "parser.json", "weights.npz"


@keras.saving.register_keras_serializable(package="kerasnli")
class Parser(keras.layers.Layer):
    """Gives each sentence a binary tree: a BiLSTM scores its spans, and CKY picks the best.

    A row's tree is always valid, and does not depend on the other rows. For a batch whose longest
    sentence has n tokens, memory is at most about `batch * (20 * n**2 + 8_000 * n)` bytes, so
    parse long sentences apart from short ones.

    Args:
        words: The folded words that have a vector. Others are known by their spelling alone.

    Example:
        >>> tokens = tokenize(tf.constant(["A dog chases a ball."]))
        >>> to_brackets(tokens, Parser.load().parse(tokens))
    """

    SHIPPED = SHIPPED

    def __init__(self, words: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**{"trainable": False, **kwargs, "dtype": "float32"})
        with tf.device(_DEVICE):
            self.scorer = SpanScorer()
            self.word_vectors = self.add_weight(
                (len(words) + 1, WORD_DIM), "zeros", trainable=False, name="word_vectors"
            )
        self.scorer.trainable = self.trainable
        self._vocabulary = Vocabulary(words)
        self.built = True

    @property
    def words(self) -> list[str]:
        """The words that have a vector, in the order of their ids, from 1."""
        return list(self._vocabulary.words)

    def features(self, tokens: tf.RaggedTensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Returns word ids [batch, (n)], 0 where unknown, and spelling ids [batch, (n), 3]."""
        keys = fold(tokens.values)
        ids = self._vocabulary.lookup(keys) - UNKNOWN_ID  # The parser has no id for padding.
        return tokens.with_values(ids), tokens.with_values(spelling_ids(tokens.values, keys))

    def parse(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        """Parses cased tokens, string [batch, (n)], into int32 [batch, max(2n - 1, 0)]."""
        with tf.device(_DEVICE):
            lengths = tf.cast(tokens.row_lengths(), tf.int32)
            ids, spellings = self.features(tokens)
            words = tf.gather(self.word_vectors, ids.to_tensor())
            return best_trees(self.scorer(words, spellings.to_tensor(), lengths), lengths)

    def call(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        """The same as `parse`."""
        return self.parse(tokens)

    def get_config(self) -> dict[str, Any]:
        """Returns the constructor's arguments."""
        return {**super().get_config(), "words": self.words}

    def save(self, folder: Path) -> None:
        """Writes the parser, with float16 weights, to a folder that is absent or empty."""
        description = {"format_version": _FORMAT_VERSION, "words": self.words}
        arrays: dict[str, Any] = {
            name: weight.numpy().astype(np.float16) for name, weight in self._stored().items()
        }
        with output_folder(Path(folder)) as partial:
            text = json.dumps(description, separators=(",", ":"))
            (partial / _DESCRIPTION).write_text(text + "\n", encoding="utf-8")
            np.savez_compressed(partial / _WEIGHTS, **arrays)

    @classmethod
    def load(cls, folder: str | Path | None = None) -> Self:
        """Reads a folder that `save` wrote. Without one, reads the parser in the package.

        Raises:
            InputError: The folder is missing, damaged, or in a newer format.
        """
        folder = SHIPPED if folder is None else Path(folder)
        if not (folder / _DESCRIPTION).is_file():
            raise InputError(
                f"{folder} is not a parser: it has no {_DESCRIPTION}. "
                "Give a folder that `kerasnli train-parser` wrote."
            )
        try:
            parser = cls(_read_words(folder))
            arrays, _ = read_arrays(folder / _WEIGHTS)
            for name, weight in parser._stored().items():
                if arrays[name].shape != tuple(weight.shape) or not np.isfinite(arrays[name]).all():
                    raise ValueError(f"wrong shape or values in {name}")
                weight.assign(arrays[name].astype(np.float32))
        except InputError:
            raise
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"the parser in {folder} is damaged ({error}). Copy it again, or train a new one "
                "with `kerasnli train-parser`."
            ) from error
        return parser

    def _stored(self) -> dict[str, keras.Variable]:
        """Names the weights for the file, whatever Keras calls and however it orders them."""
        scorer = self.scorer
        stored = {
            "word_vectors": self.word_vectors,
            "spelling": scorer.spelling,
            "boundaries": scorer.boundaries,
            "biaffine": scorer.biaffine,
            "ends.kernel": scorer.ends.kernel,
            "ends.bias": scorer.ends.bias,
        }
        for direction, layers in (("forward", scorer.forwards), ("backward", scorer.backwards)):
            for depth, layer in enumerate(layers):
                for name in ("kernel", "recurrent_kernel", "bias"):
                    stored[f"{direction}{depth}.{name}"] = getattr(layer.cell, name)
        return stored


def _read_words(folder: Path) -> list[str]:
    description = json.loads((folder / _DESCRIPTION).read_text(encoding="utf-8"))
    version = description["format_version"]
    if version > _FORMAT_VERSION:
        raise InputError(
            f"the parser in {folder} has format {version}, and this kerasnli reads up to "
            f"{_FORMAT_VERSION}. Upgrade kerasnli."
        )
    words = description["words"]
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError("its words are not a list of strings")
    return words
