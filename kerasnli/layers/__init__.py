"""Keras layers for sentences and trees. Each works alone in a model of your own."""

from kerasnli.engine.executor import forward_only
from kerasnli.layers.attention import Attended
from kerasnli.layers.classifier import Classifier, pair_features
from kerasnli.layers.encoder import Constituents
from kerasnli.layers.final_attention import FinalAttention
from kerasnli.layers.linear_attention import LinearAttention
from kerasnli.layers.sequence_encoder import SequenceEncoder
from kerasnli.layers.text_to_trees import TextToTrees
from kerasnli.layers.tree_attention import TreeAttention
from kerasnli.layers.tree_encoder import TreeEncoder
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell

__all__ = [
    "Attended",
    "Classifier",
    "Constituents",
    "FinalAttention",
    "LinearAttention",
    "SequenceEncoder",
    "TextToTrees",
    "TreeAttention",
    "TreeEncoder",
    "TreeLSTMCell",
    "forward_only",
    "pair_features",
]
