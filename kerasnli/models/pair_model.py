"""The base of all presets."""

import math
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.constants import SHIFT, UNKNOWN_ID
from kerasnli.errors import InputError
from kerasnli.layers import Classifier, Constituents, SequenceEncoder, TreeEncoder
from kerasnli.layers.batch_norm import sum_over_devices
from kerasnli.layers.packing import HOST
from kerasnli.models.single_trace import SingleTraceModel

FORMAT_VERSION = 1  # Of the config in a `.keras` file.

Batch = dict[str, tf.Tensor]
BATCH_SPEC = {
    f"{side}_{part}": tf.TensorSpec([None, None], tf.int32)
    for side in ("premise", "hypothesis")
    for part in ("ids", "transitions")
}


class Sentences(NamedTuple):
    """One side of a batch, padded on the right with 0."""

    ids: tf.Tensor  # [batch, words]
    transitions: tf.Tensor  # [batch, 2 * words - 1]


class Alignment(NamedTuple):
    """What each part of the hypothesis looked at. A span of padding is (0, 0)."""

    weights: tf.Tensor  # [batch, hypothesis parts, premise parts]
    premise_spans: tf.Tensor  # [batch, premise parts, 2]
    hypothesis_spans: tf.Tensor  # [batch, hypothesis parts, 2]


class Match(NamedTuple):
    """What a model makes of a pair before it classifies."""

    features: tf.Tensor  # [batch, width]
    alignment: Alignment | None = None


class PairModel(SingleTraceModel):
    """Maps a batch of pairs to probabilities of entailment, neutral and contradiction.

    A batch is a dict of `premise_ids`, `premise_transitions`, `hypothesis_ids` and
    `hypothesis_transitions`. A subclass writes `create_layers` and `match`.

    Args:
        config: The run's config, or its `to_dict()`.
        vocabulary_size, vector_width: The shape of the word vectors.
        embedding: Another model's word vectors, to share them.
    """

    encodes = False  # Whether the model has `encode`.
    explains = False  # Whether `match` gives an alignment.

    def __init__(
        self,
        config: RunConfig | dict[str, Any],
        vocabulary_size: int,
        vector_width: int,
        embedding: keras.layers.Embedding | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.config = config if isinstance(config, RunConfig) else RunConfig.from_dict(config)
        self.vocabulary_size = vocabulary_size
        self.vector_width = vector_width
        self.embedding = embedding or keras.layers.Embedding(vocabulary_size, vector_width)
        self.create_layers()
        self.embedding.trainable = self.config.train_vectors

    def create_layers(self) -> None:
        """Creates the layers, among them `self.classifier`."""
        raise NotImplementedError

    def match(self, premise: Sentences, hypothesis: Sentences, training: bool) -> Match:
        """Computes the classifier's input."""
        raise NotImplementedError

    def build(self, input_shape: Any = None) -> None:
        # All sizes are in the config, so any batch builds every layer.
        if not self.embedding.built:
            self.embedding.build()
        with tf.init_scope():
            self.call({name: tf.ones([1, 1], tf.int32) for name in BATCH_SPEC})

    def call(self, inputs: Batch, training: bool = False) -> tf.Tensor:
        return self.classifier(self.match_batch(inputs, training).features, training=training)

    def match_batch(self, inputs: Batch, training: bool = False) -> Match:
        """`match`, for a batch in the pipeline's form."""
        with tf.device(HOST):
            premise, hypothesis = (
                Sentences(*(tf.cast(inputs[f"{side}_{p}"], tf.int32) for p in Sentences._fields))
                for side in ("premise", "hypothesis")
            )
            if self.config.hypothesis_only:  # Every premise becomes the same single word.
                shape = [tf.shape(hypothesis.ids)[0], 1]
                premise = Sentences(tf.fill(shape, UNKNOWN_ID), tf.fill(shape, SHIFT))
        return self.match(premise, hypothesis, training)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> tf.Tensor:
        loss = super().compute_loss(x, y, y_pred, sample_weight, training)
        devices = tf.distribute.get_strategy().num_replicas_in_sync
        if training and devices > 1:
            # Keras counts each device alike. Count each pair alike, however a batch was split.
            rows = tf.cast(tf.shape(y_pred)[0], loss.dtype)
            loss *= devices * rows / sum_over_devices(rows)
        if training and self.config.l2:
            halved_squares = tf.add_n([tf.nn.l2_loss(w) for w in self.trainable_weights])
            loss += 2 * self.config.l2 * halved_squares / (devices * self.config.members)
        return loss

    def count_trainable(self) -> int:
        """The number of trainable parameters."""
        return sum(math.prod(weight.shape) for weight in self.trainable_weights)

    def new_classifier(self, **options: Any) -> Classifier:
        """The classifier that the config describes."""
        config = self.config
        return Classifier(
            config.mlp_units, config.mlp_layers, dropout=config.mlp_dropout, **options
        )

    def new_tanh_classifier(self, side_by_side: bool) -> Classifier:
        """de Lichy's classifier, for two sentence vectors side by side or for one state."""
        curved = "opposed" if side_by_side else "curved"
        start = curved if self.config.curved_start else "plain"
        return self.new_classifier(activation="tanh", batch_norm=False, start=start)

    def new_tree_encoder(self) -> TreeEncoder:
        """The tree encoder that the config describes."""
        return TreeEncoder(
            tracker_units=self.config.tracker_units,
            track_all_layers=self.config.track_all_layers,
            initializer=self.config.initializer,
            **self._encoder_options(),
        )

    def new_sequence_encoder(self, **options: Any) -> SequenceEncoder:
        """The LSTM encoder that the config describes."""
        return SequenceEncoder(**self._encoder_options(), **options)

    def _encoder_options(self) -> dict[str, Any]:
        return {
            "embedding": self.embedding,
            "units": self.config.units,
            "num_layers": self.config.num_layers,
            "dropout": self.config.embedding_dropout,
            "share_repeats": self.config.share_premises,
        }

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "format_version": FORMAT_VERSION,
            "config": self.config.to_dict(),
            "vocabulary_size": self.vocabulary_size,
            "vector_width": self.vector_width,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "PairModel":
        config = dict(config)
        if config.pop("format_version") > FORMAT_VERSION:
            raise InputError("this model was saved by a newer kerasnli. Upgrade kerasnli.")
        return cls(**config)


def both_sides(premise: Sentences, hypothesis: Sentences) -> Sentences:
    """Stacks premises on hypotheses, so that one loop encodes them all."""

    def stack(*parts: tf.Tensor) -> tf.Tensor:
        length = tf.reduce_max([tf.shape(part)[1] for part in parts])
        return tf.concat([tf.pad(p, [[0, 0], [0, length - tf.shape(p)[1]]]) for p in parts], 0)

    with tf.device(HOST):
        return Sentences(*map(stack, premise, hypothesis))


def split_sides(both: Constituents) -> tuple[Constituents, Constituents]:
    """Undoes `both_sides` on an encoder's result, and trims each side's padding."""

    def trimmed(side: Constituents) -> Constituents:
        longest = tf.reduce_max(tf.reduce_sum(tf.cast(side.mask, tf.int32), axis=1))
        width = tf.maximum(longest, 1)
        states, mask, spans = (part[:, :width] for part in side[:3])
        return Constituents(states, mask, spans, side.root)

    premise, hypothesis = zip(*(tf.split(part, 2) for part in both), strict=True)
    return trimmed(Constituents(*premise)), trimmed(Constituents(*hypothesis))
