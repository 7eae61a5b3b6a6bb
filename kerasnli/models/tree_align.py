"""`tree-align`: the library's own model, after ESIM's tree variant (Chen et al., 2017)."""

import keras
import tensorflow as tf

from kerasnli.layers.batch_norm import BatchNorm
from kerasnli.layers.context_encoder import ContextEncoder
from kerasnli.layers.tree_comparison import TreeComparison
from kerasnli.models.pair_model import Alignment, Match, PairModel, Sentences, both_sides


@keras.saving.register_keras_serializable("kerasnli")
class TreeAlign(PairModel):
    """Encodes both trees, aligns all their constituents at once, and composes the comparisons."""

    explains = True

    def create_layers(self) -> None:
        config = self.config
        self.encoder = ContextEncoder(
            self.embedding, config.units, config.embedding_dropout, config.share_premises
        )
        self.comparison = TreeComparison(config.units)
        self.norm = BatchNorm(epsilon=1e-3)
        self.classifier = self.new_classifier(batch_norm=False)

    def match(self, premise: Sentences, hypothesis: Sentences, training: bool) -> Match:
        both = self.encoder(*both_sides(premise, hypothesis), training=training)
        compared = self.comparison(both)
        features = self.norm(compared.state, training=training)
        return Match(features, Alignment(compared.weights, *tf.split(both.spans, 2)))
