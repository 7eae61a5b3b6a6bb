"""What a single model and an ensemble have in common, as Keras sees them."""

import math
from typing import Any

import keras
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.engine.plans import Sentences
from kerasnli.errors import InputError
from kerasnli.models import objective
from kerasnli.models.compiling import with_rounded_length
from kerasnli.models.leaves import make_leaves
from kerasnli.models.parts import (
    BATCH_SPEC,
    Batch,
    Match,
    PackedPairs,
    pack_sentences,
    pretrained_spec,
)
from kerasnli.models.precision import computing_in, in_float32
from kerasnli.models.single_trace import SingleTraceModel

FORMAT_VERSION = 2  # Of the config in a `.keras` file. It is 1 if no added setting is in use.


class PairTask(SingleTraceModel):
    """Maps a batch of pairs to the probabilities of the run's labels. It is built on creation.

    A batch is a dict of `premise_ids`, `premise_transitions`, `hypothesis_ids` and
    `hypothesis_transitions`. With pretrained leaves it has more: see `batch_spec`.

    Args:
        vocabulary_size, vector_width: The shape of the word vectors, which are the leaves.
        leaves: Another model's, to share them.
    """

    encodes: bool  # Whether `encode` works.
    explains: bool  # Whether `match` gives an alignment.

    def __init__(
        self,
        config: RunConfig,
        vocabulary_size: int,
        vector_width: int,
        leaves: keras.layers.Layer | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(config.xla, **kwargs)
        self.config, self.vocabulary_size, self.vector_width = config, vocabulary_size, vector_width
        with computing_in(config.precision):
            self.embedding = leaves or make_leaves(config, vocabulary_size, vector_width)
            self.embedding.build()
            self.assemble()
        self.embedding.trainable = config.train_vectors
        self.built = True

    @property
    def batch_spec(self) -> dict[str, tf.TensorSpec]:
        """What a batch holds."""
        return BATCH_SPEC | (pretrained_spec(self.vector_width) if self.config.leaves else {})

    def assemble(self) -> None:
        """Makes and builds all that follows the leaves."""
        raise NotImplementedError

    def match_packed(self, pairs: PackedPairs, training: bool) -> Match:
        """Runs the encoder and the matcher."""
        raise NotImplementedError

    def encode_packed(self, sentences: Sentences) -> tf.Tensor:
        """Gives each sentence's vector."""
        raise NotImplementedError

    def classify(self, features: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Runs the head."""
        raise NotImplementedError

    def match(self, inputs: Batch, training: bool = False) -> Match:
        """Computes the head's input."""
        return in_float32(self.match_packed(PackedPairs(inputs, self.config), training))

    def encode(self, ids: tf.Tensor, transitions: tf.Tensor) -> tf.Tensor:
        """Gives one vector for each sentence, if the model `encodes`."""
        return in_float32(self.encode_packed(pack_sentences(ids, transitions, self.config)))

    def rounded(self, inputs: Batch) -> Batch:
        return with_rounded_length(inputs, self.config.preset.uses_trees)

    def build(self, input_shape: Any = None) -> None:
        """Has nothing left to do."""

    def call(self, inputs: Batch, training: bool = False) -> tf.Tensor:
        return self.classify(self.match(inputs, training).features, training)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> tf.Tensor:
        loss_of = super().compute_loss
        if not training:
            return loss_of(x, y, y_pred, sample_weight, training)
        losses = [loss_of(x, y, vote, sample_weight, training) for vote in self.votes(x, y_pred)]
        return objective.training_loss(losses, y_pred, self.trainable_weights, self.config.l2)

    def votes(self, inputs: Batch | None, answer: tf.Tensor) -> list[tf.Tensor]:
        """The answers that learn, each from a loss of its own, given the model's `answer`."""
        return [answer]

    def count_trainable(self) -> int:
        """The number of trainable parameters."""
        return sum(math.prod(weight.shape) for weight in self.trainable_weights)

    def get_config(self) -> dict[str, Any]:
        sizes = {"vocabulary_size": self.vocabulary_size, "vector_width": self.vector_width}
        stored = self.config.to_stored()
        version = 2 if "added_settings" in stored else 1
        return {"name": self.name, "format_version": version, **stored, **sizes}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "PairTask":
        if config["format_version"] > FORMAT_VERSION:
            raise InputError("this model was saved by a newer kerasnli. Upgrade kerasnli.")
        sizes = config["vocabulary_size"], config["vector_width"]
        return cls(RunConfig.from_stored(config), *sizes, name=config["name"])
