"""Tokens and trees for many sentences: made by tf.data, kept as flat arrays, cached on disk."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from kerasnli.constants import MAX_TOKENS
from kerasnli.storage.arrays import Arrays
from kerasnli.storage.cache import Cache
from kerasnli.text.chunks import chunk_bounds
from kerasnli.text.tokenizer import tokenize
from kerasnli.text.transitions import from_brackets
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.trees import Tree

_CACHE_VERSION = 1
_WORTH_CACHING = 1000  # Sentences. Fewer take about a second.
_READ_BATCH = 2048
_STRINGS = [tf.TensorSpec([None], tf.string)]
_tokenize = tf.function(tokenize, input_signature=_STRINGS, autograph=False)
_from_brackets = tf.function(from_brackets, input_signature=_STRINGS, autograph=False)


@dataclass(frozen=True)
class SentenceTable:
    """Sentence i has the tokens `starts[i]:starts[i + 1]`.

    Its transitions start at `2 * starts[i]`, and one PAD ends them. A sentence with no tokens,
    or with more than `MAX_TOKENS`, has only PAD.
    """

    spellings: list[str]  # The distinct tokens, in their own case.
    tokens: np.ndarray  # int32 [tokens]: indices into `spellings`.
    transitions: np.ndarray  # int8 [2 * tokens]
    starts: np.ndarray  # int64 [sentences + 1]

    @property
    def lengths(self) -> np.ndarray:
        """Each sentence's number of tokens."""
        return np.diff(self.starts)

    def tree(self, index: int) -> Tree:
        """One sentence's tokens and transitions."""
        start, end = self.starts[index : index + 2]
        tokens = tuple(self.spellings[token] for token in self.tokens[start:end])
        return Tree(tokens, tuple(self.transitions[2 * start : 2 * end - 1].tolist()))


def analyse(
    parses: Sequence[str], texts: Sequence[str], trees: TreeSource, cache: bool = False
) -> SentenceTable:
    """Reads checked binary `parses`, then tokenizes `texts` and gives them trees, in that order.

    With `cache`, which only training asks for, the result is kept on disk.
    """
    if not cache or len(parses) + len(texts) < _WORTH_CACHING:
        return _analyse(parses, texts, trees)
    key = hashlib.sha256(f"{_CACHE_VERSION} {trees.fingerprint()} {len(parses)}".encode())
    for sentence in (*parses, *texts):
        key.update(utf8(sentence) + b"\xff")

    def make() -> Arrays:
        table = _analyse(parses, texts, trees)
        spelled = np.frombuffer(json.dumps(table.spellings).encode(), np.uint8)
        return {**vars(table), "spellings": spelled}

    arrays = Cache("sentences").get(key.hexdigest(), make)
    return SentenceTable(json.loads(arrays.pop("spellings").tobytes()), **arrays)


def _analyse(parses: Sequence[str], texts: Sequence[str], trees: TreeSource) -> SentenceTable:
    numbers: dict[bytes, int] = {}
    tokens, lengths, given = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)], []

    def keep(batch: tf.RaggedTensor) -> None:
        distinct, index = tf.unique(batch.values)
        known = [numbers.setdefault(token, len(numbers)) for token in distinct.numpy()]
        tokens.append(np.array(known, np.int32)[index.numpy()])
        lengths.append(batch.row_lengths().numpy())

    for read in _mapped(_from_brackets, parses):
        keep(read.tokens)
        given.append(_flat(read.transitions.numpy(), lengths[-1]))
    for batch in _mapped(_tokenize, texts):
        keep(batch)

    all_tokens = np.concatenate(tokens)
    table = SentenceTable(
        [token.decode() for token in numbers],
        all_tokens,
        np.zeros(2 * len(all_tokens), np.int8),
        np.concatenate([[0], np.cumsum(np.concatenate(lengths))]),
    )
    if given:
        table.transitions[: 2 * table.starts[len(parses)]] = np.concatenate(given)
    _fill_trees(table, len(parses), trees)
    return table


def count_tokens(texts: Sequence[bytes]) -> np.ndarray:
    """Each text's number of tokens."""
    return _tokenize(tf.constant(texts, tf.string)).row_lengths().numpy()


def _mapped(
    function: tf.types.experimental.PolymorphicFunction, strings: Sequence[str]
) -> Iterator:
    encoded = [utf8(string) for string in strings]
    if len(encoded) > _READ_BATCH:
        dataset = tf.data.Dataset.from_tensor_slices(tf.constant(encoded)).batch(_READ_BATCH)
        yield from dataset.map(function, num_parallel_calls=tf.data.AUTOTUNE).prefetch(2)
    elif encoded:  # One batch is not worth the making of a dataset.
        yield function(tf.constant(encoded))


def _fill_trees(table: SentenceTable, first: int, trees: TreeSource) -> None:
    """Builds the trees of the sentences from `first` on, in batches of like length."""
    lengths = table.lengths
    wanted = first + np.flatnonzero((lengths[first:] > 0) & (lengths[first:] <= MAX_TOKENS))
    wanted = wanted[np.argsort(lengths[wanted], kind="stable")]
    bounds = chunk_bounds(lengths[wanted])
    spellings = tf.constant(table.spellings, tf.string)
    quiet = trees.parser is None or len(wanted) < _WORTH_CACHING
    with tqdm(
        total=len(wanted), desc="parsing", unit=" sentences", disable=quiet, delay=5, mininterval=2
    ) as progress:
        for begin, end in zip(bounds, bounds[1:], strict=False):
            starts, sizes = table.starts[wanted[begin:end]], lengths[wanted[begin:end]]
            words = tf.gather(spellings, table.tokens[ranges(starts, sizes)])
            built = trees.traced_build(
                tf.RaggedTensor.from_row_lengths(words, sizes, validate=False)
            )
            table.transitions[ranges(2 * starts, 2 * sizes)] = _flat(built.numpy(), sizes)
            progress.update(end - begin)


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Joins `range(start, start + size)` for each start and size."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def _flat(transitions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    padded = np.pad(transitions, [(0, 0), (0, 1)])
    return padded[np.arange(padded.shape[1]) < 2 * lengths[:, None]].astype(np.int8)


def utf8(text: str) -> bytes:
    """Encodes any text. The tokenizers deal with what is not valid."""
    return text.encode("utf-8", "surrogatepass")
