import numpy as np
import pytest

import kerasnli
from benchmarks import workload
from benchmarks.flops import flops_per_pair
from benchmarks.padded import PaddedSPINN
from kerasnli.data.corpus import build_corpus
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.text.tree_source import TreeSource
from tests import support
from tests.layers.support import randomise, with_gradients


@pytest.mark.parametrize("training", [False, True])
def test_the_padded_loop_gives_our_outputs_and_gradients(training):
    config = support.tiny_config("spinn", embedding_dropout=0, mlp_dropout=0)
    data = kerasnli.prepare(config, *support.corpus())
    ours, padded = (
        kerasnli.build_model(config, data.vectors),
        PaddedSPINN(config, *data.vectors.shape),
    )
    randomise(ours)
    padded.set_weights(ours.get_weights())
    batch, _ = data.train.load(np.arange(9))

    def results(model):
        weights = [weight.value for weight in model.trainable_weights]
        return with_gradients(lambda: [model(batch, training=training)], weights)

    for found, expected in zip(results(padded), results(ours), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3 * max(1, np.abs(expected).max()))


def test_flops_are_twice_the_weights_that_each_step_uses():
    corpus = build_corpus(PairSet([Pair("a b c", "d e")]), TreeSource("left"))
    projection, mlp = 5 * 300 * 600, 1200 * 1024 + 1024 * 1024 + 1024 * 3
    loops = 3 * 661 * 1500 + 8 * 961 * 244
    config = kerasnli.make_config("spinn")
    assert flops_per_pair(config, corpus, 300, False) == 2 * (projection + loops + mlp)
    assert flops_per_pair(config, corpus, 300, True) == 4 * projection + 6 * (loops + mlp)


def test_repeated_sentences_are_trees_of_that_many_copies():
    pairs = PairSet([Pair("a b", "c", 0, "( a b )", "c")])
    (longer,) = workload.repeated(pairs, 3).pairs
    assert longer.premise_parse == "( ( ( a b ) ( a b ) ) ( a b ) )"
    assert longer.hypothesis_parse == "( ( c c ) c )"
