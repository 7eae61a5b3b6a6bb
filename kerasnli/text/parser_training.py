"""Training the parser on bracketed trees, and scoring it."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from kerasnli.constants import REDUCE, SHIFT
from kerasnli.errors import DivergedError, InputError
from kerasnli.outputs import check_vacant
from kerasnli.text.parser import Parser
from kerasnli.text.span_scorer import WORD_DIM
from kerasnli.text.tokenizer import fold
from kerasnli.text.trees import Tree

logger = logging.getLogger(__name__)

EPOCHS = 16

_BATCH_SIZE = 48
_LEARNING_RATE = 4e-3
_MAX_WORDS = 30_000  # Keeps a saved parser under 6 MB.
_MIN_COUNT = 2  # Rarer words learn nothing of their own.
_OFFSET_DROPOUT = 0.2  # How often a word is left with its pretrained vector alone,
_WORD_DROPOUT = 0.04  # and how often with only its spelling.

Vectors = tuple[Sequence[str], np.ndarray]


def bracket_f1(gold: Iterable[Sequence[int]], predicted: Iterable[Sequence[int]]) -> float:
    """Returns unlabelled bracket F1, from 0 to 100, of two lists of transition sequences.

    Spans are pooled over all sentences. Single tokens and whole sentences do not count, since
    every tree has them. With no span left to get wrong, the score is 100.
    """
    shared = total = 0
    for expected, found in zip(gold, predicted, strict=True):
        expected_spans, found_spans = set(_spans(expected)[:-1]), set(_spans(found)[:-1])
        shared += len(expected_spans & found_spans)
        total += len(expected_spans) + len(found_spans)
    return 200 * shared / total if total else 100.0


def score_parser(parser: Parser, trees: Sequence[Tree]) -> float:
    """Returns the parser's `bracket_f1` on the tokens of the given trees."""
    return _Judge(parser, trees).f1()


def train_parser(
    train: Sequence[Tree],
    dev: Sequence[Tree],
    out: Path,
    vectors: Vectors | None,
    epochs: int = EPOCHS,
    seed: int = 0,
) -> float:
    """Trains a parser, and saves the epoch that is best on `dev` in the new folder `out`.

    Args:
        train: The trees to learn from.
        dev: The trees to choose the epoch on.
        out: A folder that is absent or empty.
        vectors: Words, most frequent first, and their vectors [words, any width]; or None.
        epochs: How many passes to make. The learning rate decays to zero over them.
        seed: Seeds the weights, dropout and the order of batches.

    Returns:
        The saved parser's `bracket_f1` on `dev`.
    """
    check_vacant(out)
    if epochs < 1:
        raise InputError(f"epochs must be at least 1, not {epochs}.")
    for name, trees in (("training", train), ("dev", dev)):
        if not any(len(tree.tokens) > 2 for tree in trees):
            raise InputError(
                f"the {name} data has no tree of three or more tokens. The parser needs a file "
                "with binary parses, such as SNLI's."
            )
    keras.utils.set_random_seed(seed)
    random = np.random.default_rng(seed)
    lexicon = _Lexicon(train, vectors)
    parser = Parser(lexicon.words, trainable=True)
    examples = _examples(parser, train)
    steps = -(-len(examples) // _BATCH_SIZE)
    step = _training_step(parser, lexicon, steps * epochs)
    judge = _Judge(parser, dev)

    best_f1, best_weights = -1.0, parser.get_weights()
    for epoch in range(1, epochs + 1):
        batches = tqdm(
            _batches(examples, random), f"epoch {epoch}/{epochs}", steps, leave=False, disable=None
        )
        loss = np.mean([step(*batch) for batch in batches])
        if not np.isfinite(loss):
            raise DivergedError("the parser's loss is not finite. Check the word vectors.")
        parser.word_vectors.assign(lexicon.table())
        f1 = judge.f1()
        logger.info("epoch %d/%d: loss %.4f, dev F1 %.2f", epoch, epochs, loss, f1)
        if f1 > best_f1:
            best_f1, best_weights = f1, parser.get_weights()

    # Rounded as the file rounds them, so that the score is that of the saved parser.
    parser.set_weights([array.astype(np.float16).astype(np.float32) for array in best_weights])
    parser.save(out)
    return judge.f1()


def _spans(transitions: Sequence[int]) -> list[tuple[int, int]]:
    """Lists the (start, exclusive end) of each REDUCE. The last is the whole sentence."""
    starts: list[int] = []
    spans, shifted = [], 0
    for transition in transitions:
        if transition == SHIFT:
            starts.append(shifted)
            shifted += 1
        elif transition == REDUCE:
            starts.pop()
            spans.append((starts[-1], shifted))
    return spans


def _tokens(trees: Sequence[Tree]) -> tf.RaggedTensor:
    values = tf.constant([token for tree in trees for token in tree.tokens], tf.string)
    return tf.RaggedTensor.from_row_lengths(values, [len(tree.tokens) for tree in trees])


def _fold(words: Sequence[str] | tf.Tensor) -> list[str]:
    return [key.decode() for key in fold(tf.convert_to_tensor(words, tf.string)).numpy()]


class _Judge:
    """Scores a parser on fixed trees, as often as its weights change."""

    def __init__(self, parser: Parser, trees: Sequence[Tree]) -> None:
        trees = sorted(trees, key=lambda tree: len(tree.tokens))
        self.gold = [tree.transitions for tree in trees]
        self.batches = [_tokens(trees[at : at + 256]) for at in range(0, len(trees), 256)]
        signature = [tf.RaggedTensorSpec([None, None], tf.string)]
        self.parse = tf.function(parser.parse, input_signature=signature)

    def f1(self) -> float:
        rows = (row for batch in self.batches for row in self.parse(batch).numpy().tolist())
        return bracket_f1(self.gold, rows)


class _Lexicon:
    """Word vectors under training: a projection of pretrained ones, plus learned offsets.

    The saved parser keeps only the sum, so a word that the trees lack still has a vector that
    says what it was trained to say. Id 0 is the unknown word; words with offsets come next.
    """

    def __init__(self, trees: Sequence[Tree], vectors: Vectors | None) -> None:
        counts = Counter(_fold(_tokens(trees).values))
        frequent = [word for word, count in counts.most_common(_MAX_WORDS) if count >= _MIN_COUNT]
        names, matrix = vectors or ([], np.zeros((0, 1)))
        rows: dict[str, int] = {}
        for row, (name, key) in enumerate(zip(names, _fold(list(names)), strict=True)):
            if key not in rows or name == key:  # In a cased file, "rose" wins over "Rose".
                rows[key] = row
        seen = [word for word in counts if word in rows]
        self.words = list(dict.fromkeys([*frequent, *seen, *rows]))[:_MAX_WORDS]

        pretrained = np.zeros((len(self.words) + 1, matrix.shape[1]), np.float32)
        covered = [at for at, word in enumerate(self.words, 1) if word in rows]
        found = matrix[[rows[self.words[at - 1]] for at in covered]].astype(np.float32)
        # One length for all, so that the learning rate suits any file.
        pretrained[covered] = 6 * found / np.maximum(np.linalg.norm(found, axis=1)[:, None], 1e-6)
        self.pretrained = tf.Variable(pretrained, trainable=False)
        self.projection = keras.Variable("glorot_uniform", (matrix.shape[1], WORD_DIM))
        self.offsets = keras.Variable("zeros", (len(frequent) + 1, WORD_DIM))

    def embed(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Looks up ids of any shape."""
        has_offset = ids < self.offsets.shape[0]
        if training:
            chance = tf.random.uniform(tf.shape(ids))
            ids = tf.where(chance < _WORD_DROPOUT, 0, ids)
            has_offset = (ids == 0) | (has_offset & (chance > _OFFSET_DROPOUT))
        offsets = tf.gather(self.offsets, tf.where(has_offset, ids, 0))
        projected = tf.matmul(tf.gather(self.pretrained, ids), self.projection)
        return projected + tf.where(has_offset[..., None], offsets, 0.0)

    def table(self) -> tf.Tensor:
        """Returns every id's vector."""
        return self.embed(tf.range(len(self.words) + 1))


class _Example(NamedTuple):
    ids: np.ndarray  # [n]
    spellings: np.ndarray  # [n, 3]
    spans: np.ndarray  # [n - 1, 2]


def _examples(parser: Parser, trees: Sequence[Tree]) -> list[_Example]:
    trees = [tree for tree in trees if len(tree.tokens) > 2]  # Shorter ones have only one tree.
    ids, spellings = parser.features(_tokens(trees))
    cuts = ids.row_splits.numpy()[1:-1]
    columns = np.split(ids.values.numpy(), cuts), np.split(spellings.values.numpy(), cuts)
    spans = [np.array(_spans(tree.transitions)) for tree in trees]
    return [_Example(*fields) for fields in zip(*columns, spans, strict=True)]


def _batches(
    examples: Sequence[_Example], random: np.random.Generator
) -> Iterable[tuple[np.ndarray, ...]]:
    """Yields ids, spellings, lengths and gold charts, for sentences of about one length."""
    lengths = np.array([len(example.ids) for example in examples], np.int32)
    order = np.argsort(lengths + 2 * random.random(len(examples)))
    for start in random.permutation(range(0, len(order), _BATCH_SIZE)):
        rows = order[start : start + _BATCH_SIZE]
        n = lengths[rows].max()
        ids, spellings = np.zeros((len(rows), n), np.int32), np.zeros((len(rows), n, 3), np.int32)
        gold = np.zeros((len(rows), n + 1, n + 1), np.float32)
        for row, at in enumerate(rows):
            example = examples[at]
            ids[row, : lengths[at]] = example.ids
            spellings[row, : lengths[at]] = example.spellings
            gold[row, example.spans[:, 0], example.spans[:, 1]] = 1
        yield ids, spellings, lengths[rows], gold


def _training_step(
    parser: Parser, lexicon: _Lexicon, steps: int
) -> tf.types.experimental.PolymorphicFunction:
    """Returns a function that learns from one batch, with a logistic loss for each span."""
    weights = [*parser.scorer.trainable_weights, lexicon.projection, lexicon.offsets]
    warmup = steps // 25
    rate = keras.optimizers.schedules.CosineDecay(
        _LEARNING_RATE / 10, steps - warmup, warmup_target=_LEARNING_RATE, warmup_steps=warmup
    )
    optimizer = keras.optimizers.Adam(rate, beta_2=0.98, global_clipnorm=1.0)
    optimizer.build(weights)

    @tf.function(
        input_signature=[
            tf.TensorSpec([None, None], tf.int32),
            tf.TensorSpec([None, None, 3], tf.int32),
            tf.TensorSpec([None], tf.int32),
            tf.TensorSpec([None, None, None], tf.float32),
        ]
    )
    def step(
        ids: tf.Tensor, spellings: tf.Tensor, lengths: tf.Tensor, gold: tf.Tensor
    ) -> tf.Tensor:
        gap = tf.range(tf.shape(gold)[1])
        counted = (gap[None, :] - gap[:, None] > 1) & (gap <= lengths[:, None, None])
        with tf.GradientTape() as tape:
            words = lexicon.embed(ids, training=True)
            scores = parser.scorer(words, spellings, lengths, training=True)
            losses = tf.where(counted, tf.nn.sigmoid_cross_entropy_with_logits(gold, scores), 0.0)
            loss = tf.reduce_sum(losses) / tf.cast(tf.reduce_sum(lengths), tf.float32)
        gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, weights)]
        optimizer.apply(gradients, weights)
        return loss

    return step
