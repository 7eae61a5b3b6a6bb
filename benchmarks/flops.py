"""The arithmetic that a model's equations need, and the rate at which a machine can do it."""

import time

import numpy as np
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.data.corpus import Corpus

TREE_MODELS = ("tree", "spinn", "deep-tree", "linear-att", "tree-att")


def flops_per_pair(config: RunConfig, corpus: Corpus, vector_width: int, training: bool) -> float:
    """Counts the matrix products of a model in `TREE_MODELS`, at two FLOPs a multiply-add.

    Each sentence counts once for each of its pairs, and nothing counts for padding or for a
    word's absent children. Training takes three products for one, and two for frozen vectors.
    """
    units, tracker, mlp = config.units, config.tracker_units, config.mlp_units
    premise, hypothesis = (corpus.sentences.lengths[s] for s in (corpus.premise, corpus.hypothesis))
    words = premise + hypothesis
    phrases = words - 2

    projection = words * vector_width * 2 * units
    rest = phrases * (2 * units + tracker) * 5 * units
    rest += (words + phrases) * (3 * units + tracker) * 4 * tracker
    rest += (config.num_layers - 1) * phrases * 3 * units * 5 * units
    features = 4 * units
    if config.model.endswith("-att"):
        features, keys, queries = units, 2 * premise - 1, 2 * hypothesis - 1
        rest += (keys + queries) * units**2 + keys * queries * 2 * units
        if config.model == "linear-att":
            rest += queries * (1 + 3 * 4) * units**2
        else:
            rest += (queries * 2 * 5 + (hypothesis - 1) * (2 + 2 * 5)) * units**2
    widths = [features, *[mlp] * config.mlp_layers, 3]
    rest += sum(a * b for a, b in zip(widths, widths[1:], strict=False))
    return float(2 * np.mean(2 * projection + 3 * rest if training else projection + rest))


class MatrixProduct:
    """Times large float32 products on the default device."""

    def __init__(self) -> None:
        sizes = (4096, 8192) if tf.config.get_visible_devices("GPU") else (1536, 2048)
        self._matrices = [tf.random.normal([size, size]) for size in sizes]
        self.rate()

    def rate(self) -> float:
        """Returns the best of the sizes' rates, in FLOP/s."""
        rates = []
        for matrix in self._matrices:
            start = time.perf_counter()
            (matrix @ matrix)[0, 0].numpy()  # Reading the result waits for a GPU.
            rates.append(2 * len(matrix) ** 3 / (time.perf_counter() - start))
        return max(rates)
