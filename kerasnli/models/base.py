"""What a single model and an ensemble have in common, as Keras sees them."""

import math
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from kerasnli.backbones.deberta import DebertaBackbone
from kerasnli.config import RunConfig
from kerasnli.constants import FORMAT_VERSION, UNKNOWN_ID
from kerasnli.data.batches import OPEN, Batch
from kerasnli.data.preprocessor import Preprocessor
from kerasnli.engine.plans import Sentences
from kerasnli.models import objective
from kerasnli.models.compiling import with_rounded_length
from kerasnli.models.parts import Match, PackedPairs, pack_sentences
from kerasnli.models.policy import computing_in, in_float32, usable_precision
from kerasnli.models.pretrained import backbone_states
from kerasnli.models.single_trace import SingleTraceModel
from kerasnli.storage import manifest
from kerasnli.storage.hub import Checkpoint, find_checkpoint
from kerasnli.storage.stored_run import read_keras_config


def make_backbone(config: RunConfig, checkpoint: Checkpoint, rank: int) -> DebertaBackbone:
    """A config's backbone, with adapters of a rank."""
    dtype = "bfloat16" if usable_precision(config.precision) == "bfloat16" else "float32"
    return DebertaBackbone(checkpoint, rank, config.strict_checkpoint, dtype=dtype)


class PairTask(SingleTraceModel):
    """Maps a batch of pairs to the probabilities of the run's labels. It is built on creation.

    `data.batches.batch_spec` says what a batch holds.

    Args:
        vocabulary_size, vector_width: The shape of the word vectors.
        leaves: The backbone, or another model's word vectors, to share them.

    Attributes:
        embedding, backbone: The leaves. One of the two is None.
        preprocessor: The one that it learns with, if it knows. Its `.keras` file holds that too.
    """

    encodes: bool  # Whether `encode` works.
    preprocessor: Preprocessor | None = None

    def __init__(
        self,
        config: RunConfig,
        vocabulary_size: int,
        vector_width: int,
        leaves: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(config.xla, **kwargs)
        self.config = config.with_values({"precision": usable_precision(config.precision)})
        self.vocabulary_size, self.vector_width = vocabulary_size, vector_width
        self.backbone: Any = leaves if config.preset.has_backbone else None
        self.embedding: Any = None
        with computing_in(self.config.precision):
            if not self.backbone:
                self.embedding = leaves or keras.layers.Embedding(vocabulary_size, vector_width)
                self.embedding.build()
                self.embedding.trainable = config.train_vectors
            self.assemble()
        self.built = True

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
        if self.embedding and not self.config.hashed_words:  # The batch may still have hashed ids.
            ids = {n: tf.cast(x, tf.int32) for n, x in inputs.items() if n.endswith("_ids")}
            known = {n: tf.where(x < self.vocabulary_size, x, UNKNOWN_ID) for n, x in ids.items()}
            inputs = {**inputs, **known}
        states = backbone_states(self.backbone, inputs) if self.backbone else {}
        pairs = PackedPairs(inputs, self.config, states)
        return in_float32(pairs.as_written(self.match_packed(pairs, training)))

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
        loss_of, y = super().compute_loss, self._settled(x, y, y_pred)
        if not training:
            return loss_of(x, y, y_pred, sample_weight, training)
        losses = [loss_of(x, y, vote, sample_weight, training) for vote in self.votes(x, y_pred)]
        return objective.training_loss(losses, y_pred, self.trainable_weights, self.config.l2)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        return super().compute_metrics(x, self._settled(x, y, y_pred), y_pred, sample_weight)

    def _settled(self, inputs: Batch | None, labels: Any, answer: tf.Tensor) -> Any:
        """Where a label says only "not entailed", the likeliest such label counts as right."""
        if not inputs or OPEN not in inputs or labels.shape.rank > 1:
            return labels
        others = answer - tf.one_hot(self.config.labels.find("entailment"), answer.shape[1], 2.0)
        return tf.where(inputs[OPEN], tf.argmax(others, 1, labels.dtype), labels)

    def votes(self, inputs: Batch | None, answer: tf.Tensor) -> list[tf.Tensor]:
        """The answers that learn, each from a loss of its own, given the model's `answer`."""
        return [answer]

    def count_trainable(self) -> int:
        """The number of trainable parameters."""
        return sum(math.prod(weight.shape) for weight in self.trainable_weights)

    def stored_config(self) -> RunConfig:
        """Its config, with the trees and the checkpoint that it really has."""
        config, trees = self.config, self.preprocessor and self.preprocessor.trees.mode
        if trees and config.preset.uses_trees and (config.trees, trees) != ("given", "auto"):
            config = config.with_values({"trees": trees}) if trees != config.trees else config
        if self.backbone:
            config = config.with_values({"leaves": self.backbone.checkpoint.name})
        return config

    def get_config(self) -> dict[str, Any]:
        stored = {"format_version": FORMAT_VERSION, "config": self.stored_config().to_stored()}
        if self.backbone:
            stored |= {"leaves": self.backbone.checkpoint.pin._asdict(), "rank": self.backbone.rank}
        sizes = {"vocabulary_size": self.vocabulary_size, "vector_width": self.vector_width}
        return {"name": self.name, **stored, **sizes}

    @classmethod
    def from_config(cls, stored: dict[str, Any]) -> "PairTask":
        (config, pin), backbone = read_keras_config(stored), None
        if config.preset.has_backbone:
            checkpoint = find_checkpoint(str(config.leaves), pin)
            backbone = make_backbone(config, checkpoint, stored.get("rank", 0))
            backbone.trainable = config.lora_rank > 0
        sizes = stored["vocabulary_size"], stored["vector_width"]
        return cls(config, *sizes, backbone, name=stored["name"])

    def save_assets(self, folder: str) -> None:
        if self.preprocessor:
            self.preprocessor.write(Path(folder))

    def load_assets(self, folder: str | None) -> None:
        if folder and Path(folder, manifest.VOCABULARY).exists():
            checkpoint = self.backbone and self.backbone.checkpoint
            self.preprocessor = Preprocessor.read(Path(folder), self.config, checkpoint)
