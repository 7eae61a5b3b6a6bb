"""From a pair's text to a vector for each of our words, in the graph."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import safetensors
import tensorflow as tf

from kerasnli.config.reading import label_key
from kerasnli.constants import LABELS, TWO_WAY
from kerasnli.errors import InputError
from kerasnli.pretrained.deberta import Deberta, Read, read_dense
from kerasnli.storage.hub import WEIGHTS, Checkpoint
from kerasnli.text.pieces import PieceTokenizer

logger = logging.getLogger(__name__)

MARKS = 3  # The pieces that a pair has besides its sentences': [CLS] premise [SEP] hypothesis [SEP]
TAPS = 3

TEXTS = tf.TensorSpec([None], tf.string)
WORDS = tf.RaggedTensorSpec([None, None], tf.string)


class Reading(NamedTuple):
    """What the leaves make of a batch of pairs. All is float32."""

    words: Any  # [words, width]: those of the first premise, its hypothesis, the next premise...
    pair_vector: Any  # [batch, width]: the states of [CLS].
    verdict: Any  # [batch, 3]: the checkpoint's own log-probabilities, in the order of `LABELS`.


class PretrainedLeaves(keras.layers.Layer):
    """A frozen DeBERTa-v3 that reads a pair as written, and pools its pieces into our words.

    A word's vector joins the states after a third of the layers, after two thirds, and before the
    last one. The middle layers know more of syntax than the top, which is given over to the label.

    Args:
        precision: "float32" or "bfloat16".
        xla: Whether `traced_read` compiles the layers. By default it does only with a GPU, since
            on a CPU oneDNN's products are the faster ones.

    Attributes:
        width: Of a word's vector.
        max_pieces: The most that a pair may have, with its `MARKS`.
        traced_read, traced_count: `read` and `count`, each traced once.
    """

    def __init__(
        self, checkpoint: Checkpoint, precision: str = "float32", xla: bool | None = None
    ) -> None:
        super().__init__(trainable=False, dtype="float32")
        self.checkpoint, self.precision = checkpoint, precision
        sizes = checkpoint.architecture
        self.width, self.max_pieces = TAPS * sizes.width, sizes.max_pieces
        self.tokenizer = PieceTokenizer.from_folder(checkpoint.folder)
        if len(self.tokenizer) > sizes.pieces:
            raise InputError(
                f"the tokenizer of {checkpoint.name} has {len(self.tokenizer):,} pieces, and its "
                f"model only {sizes.pieces:,}."
            )
        path = checkpoint.folder / WEIGHTS
        try:
            read = _reader(path)
            taps = (sizes.layers // 3, 2 * sizes.layers // 3, sizes.layers - 1)
            self.network = Deberta(sizes, read, taps, dtype=precision)
            self._read_classifier(read)
        except (safetensors.SafetensorError, OSError, TypeError, ValueError) as error:
            raise InputError(f"cannot use {path} ({error}).") from None
        compiles = bool(tf.config.list_logical_devices("GPU")) if xla is None else xla
        self.traced_count = tf.function(self.count, [TEXTS], autograph=False)
        self.traced_read = tf.function(
            lambda texts, words: self.read(texts, words, compiles), [TEXTS, WORDS], autograph=False
        )
        self.built = True

    def _read_classifier(self, read: Read) -> None:
        sizes, self.classifier = self.checkpoint.architecture, []
        self._shares = _shares(sizes.labels)
        if self._shares is None:
            logger.info(
                "%s has no labels of inference, so it gives no verdict", self.checkpoint.name
            )
            return
        for name, units, activation in (
            ("pooler.dense", sizes.width, "gelu"),
            ("classifier", len(sizes.labels), "softmax"),
        ):
            dense = keras.layers.Dense(units, activation, trainable=False, dtype="float32")
            dense.build((None, sizes.width))
            dense.set_weights(read_dense(read, name, sizes.width, units))
            self.classifier.append(dense)

    def count(self, texts: tf.Tensor) -> tf.Tensor:
        """Each text's number of pieces."""
        with tf.device("CPU"):
            return tf.cast(self.tokenizer.ids(texts).row_lengths(), tf.int32)

    def read(self, texts: tf.Tensor, words: tf.RaggedTensor, xla: bool = False) -> Reading:
        """Reads pairs that are within `max_pieces`.

        Args:
            texts: string [2 * batch]: each premise, followed by its hypothesis.
            words: string [2 * batch, (words)]: the texts' tokens, in their own case.
        """
        with tf.device("CPU"):
            pieces = self.tokenizer.tokenize(texts, words)
            ids, starts = self._joined(pieces.ids)
            bounds = pieces.word_pieces.values + tf.gather(starts, words.value_rowids())[:, None]
            of_words = tf.ragged.range(bounds[:, 0], bounds[:, 1])
        states, top = self.network(ids, xla=xla)
        pooled = tf.sparse.segment_mean(
            states, of_words.values, of_words.value_rowids(), num_segments=tf.size(words.values)
        )
        below = tf.gather(states, ids.row_starts())[:, : self.width - top.shape[1]]
        vectors = (tf.cast(x, tf.float32) for x in (pooled, tf.concat([below, top], axis=1)))
        return Reading(next(vectors), next(vectors), self._verdict(tf.cast(top, tf.float32)))

    def _joined(self, sides: tf.RaggedTensor) -> tuple[tf.RaggedTensor, tf.Tensor]:
        """Returns each pair's ids with their marks, and where in those each side starts."""
        lengths, side = tf.cast(sides.row_lengths(), tf.int32), tf.range(sides.nrows(tf.int32))
        starts = tf.cumsum(lengths, exclusive=True) + side + side // 2 + 1
        ends = starts + lengths
        firsts = starts[::2] - 1
        ids = tf.dynamic_stitch(
            [firsts, tf.ragged.range(starts, ends).values, ends],
            [
                tf.fill(tf.shape(firsts), self.tokenizer.cls_id),
                sides.values,
                tf.fill(tf.shape(ends), self.tokenizer.sep_id),
            ],
        )
        return tf.RaggedTensor.from_row_starts(ids, firsts, validate=False), starts

    def _verdict(self, top: tf.Tensor) -> tf.Tensor:
        if self._shares is None:
            return tf.fill([tf.shape(top)[0], len(LABELS)], -float(np.log(len(LABELS))))
        for dense in self.classifier:
            top = dense(top)
        return tf.math.log(tf.maximum(top @ self._shares, np.finfo(np.float32).tiny))


def batch_entries(reading: Reading, lengths: tf.Tensor) -> dict[str, tf.Tensor]:
    """Lays a reading out as a batch has it. `lengths` is [batch, 2]: each side's words."""
    starts = tf.reshape(tf.cumsum(tf.reshape(lengths, [-1]), exclusive=True), [-1, 2])
    entries = {"pair_vector": reading.pair_vector, "verdict": reading.verdict}
    table = tf.pad(reading.words, [[1, 0], [0, 0]])
    for number, side in enumerate(("premise", "hypothesis")):
        mask = tf.sequence_mask(lengths[:, number])
        rows = 1 + starts[:, number, None] + tf.range(tf.shape(mask)[1])
        entries[f"{side}_vectors"] = tf.gather(table, tf.where(mask, rows, 0))
    return entries


def _reader(path: Path) -> Read:
    with safetensors.safe_open(path, "numpy") as stored:
        names = {name.removeprefix("deberta."): name for name in stored.keys()}  # noqa: SIM118

    def read(name: str, *shape: int) -> np.ndarray:
        if name not in names:
            raise ValueError(f"it has no {name}")
        # Opened for each array, since what was read of an open file stays in memory.
        with safetensors.safe_open(path, "numpy") as stored:
            array = stored.get_tensor(names[name]).astype(np.float32, copy=False)
        if array.shape != shape:
            raise ValueError(f"{name} has the shape {array.shape}, and config.json says {shape}")
        return array

    return read


def _shares(labels: tuple[str, ...]) -> np.ndarray | None:
    """[a checkpoint's labels, `LABELS`]: how each one's probability is dealt out, if it can be."""
    shares = dict(zip(LABELS, np.eye(len(LABELS)).tolist(), strict=True))
    shares[TWO_WAY[1]] = [0.0, 0.5, 0.5]
    keys = list(map(label_key, labels))
    if sorted(keys) not in (sorted(LABELS), sorted(TWO_WAY)):
        return None
    return np.array([shares[key] for key in keys], np.float32)
