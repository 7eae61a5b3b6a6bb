"""The layers as parts of a user's own Keras model."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from kerasnli import layers
from kerasnli.engine.packing import build_forest
from kerasnli.engine.schedule import plan_by_height
from kerasnli.layers.batch_norm import BatchNorm
from kerasnli.layers.lstm_cell import LSTMCell
from tests.layers import reference, support
from tests.layers.support import LEFT, RIGHT, batch_of

FOREST = [LEFT, RIGHT, 3, (1, 2)]


def embedding():
    return keras.layers.Embedding(support.VOCABULARY, 4)


def attention(kind, **options):
    def apply(ids, transitions):
        nodes = layers.TreeEncoder(embedding(), 5, tracker_units=0)(ids, transitions)
        return kind(6, **options)(nodes, nodes).state

    return apply


def on_vectors(apply):
    return lambda ids, _: apply(keras.layers.GlobalAveragePooling1D()(embedding()(ids)))


USES = {
    "TreeEncoder": lambda *x: layers.TreeEncoder(embedding(), 6, 2, 2, True, 0.1)(*x).root,
    "SequenceEncoder": lambda ids, _: layers.SequenceEncoder(embedding(), 6, 2, 0.1)(ids).root,
    "LinearAttention": attention(layers.LinearAttention),
    "TreeAttention": attention(layers.TreeAttention),
    "FinalAttention": attention(layers.FinalAttention),
    "FinalAttention, aligned": attention(layers.FinalAttention, aligned_start=True),
    "Classifier": on_vectors(lambda x: layers.Classifier(5, 1, "tanh", 0.1)(x)),
    "pair_features": on_vectors(lambda x: layers.pair_features(x, 2 * x)),
    "BatchNorm": on_vectors(lambda x: BatchNorm(0.5, 1e-2)(x)),
    "TreeLSTMCell": on_vectors(lambda x: layers.TreeLSTMCell(4)((x, x), (x, x), x)[0]),
    "LSTMCell": on_vectors(lambda x: LSTMCell(4)(x, (x, x))[0]),
}


def test_every_public_layer_is_used_in_a_functional_model():
    others = {"Attended", "Constituents", "forward_only", "TextToTrees"}  # The last has its own.
    assert set(layers.__all__) - others <= set(USES)


@pytest.mark.parametrize("name", USES)
def test_a_functional_model_trains_and_survives_a_keras_file(name, tmp_path):
    inputs = [keras.Input((None,), dtype="int32") for _ in range(2)]
    features = USES[name](*inputs)
    assert features.shape[0] is None and features.shape[1] is not None
    # Keras 3.13 refuses an input that leads nowhere, as the transitions do for some layers.
    unused = 0 * keras.ops.cast(inputs[1][:, :1], "float32")
    model = keras.Model(inputs, keras.layers.Dense(1)(features) + unused)
    batch = [part.numpy() for part in batch_of(FOREST)]
    before = model(batch).numpy()

    model.compile("sgd", "mse", run_eagerly=name != "TreeEncoder", jit_compile=False)
    model.fit(batch, np.ones(4), verbose=0)
    after = model(batch).numpy()
    assert not np.allclose(after, before)

    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded(batch), after, atol=1e-6)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: layers.TreeLSTMCell(0), "`units`.*Received: 0"),
        (lambda: layers.TreeEncoder(embedding(), dropout=1), "`dropout`.*Received: 1"),
        (lambda: layers.TreeEncoder(embedding(), 3, 0, 2, True), "needs a tracker"),
        (lambda: layers.Classifier(num_layers=-1), "`num_layers`.*Received: -1"),
        (lambda: layers.TreeAttention(2.5), "`units`.*Received: 2.5"),
    ],
)
def test_a_bad_argument_fails_at_construction(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    "ids, transitions",
    [
        ([1, 2], [1, 2, 1]),
        ([1, 2], [1, 1, 0]),
        ([1, 0], [1, 1, 2]),
        ([1, 2], [1, 1, 3]),
        ([1, 2], [1, 0, 1, 2]),
    ],
    ids=["early reduce", "two roots", "too few words", "unknown code", "inner padding"],
)
def test_transitions_that_make_no_tree_of_the_words_are_refused(ids, transitions):
    encoder = layers.TreeEncoder(embedding(), 3)
    with pytest.raises(tf.errors.InvalidArgumentError, match="one binary tree"):
        encoder(tf.constant([ids]), tf.constant([transitions]))


def test_the_tree_cell_alone_follows_the_equations():
    cell = layers.TreeLSTMCell(3, dtype="float64")
    x = tf.constant(np.random.default_rng(0).normal(size=(5, 1, 3)))
    ours = cell((x[0], x[1]), (x[2], x[3]), x[4])
    left, right = reference.Node(x[0, 0], x[1, 0]), reference.Node(x[2, 0], x[3, 0])
    support.assert_same(
        [part[0] for part in ours], reference.compose(cell, left, right, x[4, 0])[:2]
    )
    assert cell.bias.numpy().tolist() == [0] * 3 + [1] * 6 + [0] * 6


def test_a_loop_by_height_takes_one_step_for_each_height():
    balanced = (((1, 2), (3, 4)), ((5, 6), (7, 8)))
    schedule = plan_by_height(build_forest(batch_of([balanced, (1, (2, 3))])[1]))
    assert np.diff(schedule.splits).tolist() == [5, 3, 1]


def test_a_functional_model_exports_without_the_loops_gradient(tmp_path):
    inputs = [keras.Input((None,), dtype="int32") for _ in range(2)]
    model = keras.Model(inputs, layers.TreeEncoder(embedding(), 6, 2)(*inputs).root)
    batch = list(batch_of(FOREST))
    with layers.forward_only():
        model.export(str(tmp_path), verbose=False)
    loaded = tf.saved_model.load(str(tmp_path))
    np.testing.assert_allclose(loaded.serve(batch), model(batch), atol=1e-6)
