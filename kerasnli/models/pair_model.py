"""A preset's parts, put together."""

import functools

import keras
import tensorflow as tf

from kerasnli.engine.plans import Sentences
from kerasnli.models.architectures import PARTS
from kerasnli.models.base import PairTask
from kerasnli.models.parts import Encoder, Head, Match, Matcher, PackedPairs


class PairModel(PairTask):
    """Leaves, encoder, matcher and head, as the config's preset names them."""

    def assemble(self) -> None:
        encoder, matcher, head = PARTS[self.config.model]
        self.encoder_part: Encoder = encoder(self.config, self.backbone or self.embedding)
        self.matcher_part: Matcher = matcher(self.config, self.encoder_part.width)
        self.head_part: Head = head(self.config, self.matcher_part)
        for part in (self.encoder_part, self.matcher_part, self.head_part):
            for name, layer in vars(part).items():  # Keras tracks and stores them by these names.
                if isinstance(layer, keras.layers.Layer):
                    setattr(self, name, layer)
        self.encodes = self.matcher_part.encodes

    def match_packed(self, pairs: PackedPairs, training: bool) -> Match:
        both = self.encoder_part.encode_pairs(pairs, training)
        return self.matcher_part.match(both, pairs, training)

    def encode_packed(self, sentences: Sentences) -> tf.Tensor:
        return self.matcher_part.vector(self.encoder_part.encode(sentences, training=False))

    def classify(self, features: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.head_part.classifier(features, training=training)


@functools.cache
def model_class(stored_as: str) -> type[PairModel]:
    """`PairModel` under the class name that a preset has in Keras files, and registered so."""
    named = type(stored_as, (PairModel,), {"__module__": __name__})
    return keras.saving.register_keras_serializable("kerasnli")(named)
