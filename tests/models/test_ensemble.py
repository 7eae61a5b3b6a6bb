import keras
import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.data.batches import batch_spec
from tests import support

TEXTS = (["A man is chasing a dog.", "Goats"], ["The dog is chasing the man.", "A goat"])


def ensemble_and_members(name, **settings):
    """An ensemble of two, and a model of its own with each member's weights."""
    config = support.tiny_config(name, members=2, embedding_dropout=0, mlp_dropout=0, **settings)
    data = kerasnli.prepare(config, *support.corpus())
    ensemble = kerasnli.build_model(config, data.vectors)
    alone = [kerasnli.build_model(config.replace(members=1), data.vectors) for _ in range(2)]
    for model, member in zip(alone, ensemble.members, strict=True):
        model.set_weights(member.get_weights())
    return data, [ensemble, *alone]


def test_fit_trains_each_member_as_if_it_were_alone():
    data, models = ensemble_and_members("bow", train_vectors=False, l2=0.01)
    batches = tf.data.Dataset.from_tensors(data.train.load(np.arange(16))).repeat(3)
    for model, rate in zip(models, (1.0, 0.5, 0.5), strict=True):  # Its loss is the members' mean.
        model.compile(keras.optimizers.SGD(rate), "sparse_categorical_crossentropy")
        model.fit(batches, class_weight={0: 1.0, 1: 2.0, 2: 0.5}, verbose=0, shuffle=False)
    for member, alone in zip(models[0].members, models[1:], strict=True):
        for ours, theirs in zip(member.get_weights(), alone.get_weights(), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_it_averages_probabilities_and_joins_sentence_vectors():
    data, models = ensemble_and_members("lstm-100")
    runs = [kerasnli.Run(model, data.preprocessor) for model in models]
    together, first, second = (support.as_array(run.predict(*TEXTS)) for run in runs)
    assert first != pytest.approx(second, abs=1e-3)
    assert together == pytest.approx((first + second) / 2, abs=1e-6)
    together, *each = (run.encode(TEXTS[0]) for run in runs)
    assert together == pytest.approx(np.hstack(each), abs=1e-6)
    with pytest.raises(kerasnli.InputError, match="no attention"):
        runs[0].explain(*TEXTS)


def test_it_averages_attention():
    data, models = ensemble_and_members("lstm-att")
    runs = [kerasnli.Run(model, data.preprocessor) for model in models]
    together, first, second = (run.explain(*TEXTS)[0].weights for run in runs)
    assert together == pytest.approx((first + second) / 2, abs=1e-6)


def test_the_loss_is_the_members_however_the_answer_reaches_it():
    data, (ensemble, *alone) = ensemble_and_members("bow")
    x, y = data.train.load(np.arange(16))
    for model in (ensemble, *alone):
        model.compile(loss="sparse_categorical_crossentropy")
    expected = np.mean([model.compute_loss(x, y, model(x, training=True)) for model in alone])
    assert ensemble.compute_loss(x, y, ensemble(x), training=False) < expected - 1e-3

    def forward(x):
        return ensemble(x, training=True)

    for answer_of in (forward, tf.function(forward), lambda x: tf.identity(forward(x))):
        assert float(ensemble.compute_loss(x, y, answer_of(x))) == pytest.approx(expected)
    assert float(ensemble.compute_loss(y=y, y_pred=forward(x))) == pytest.approx(expected)
    with pytest.raises(ValueError, match="Pass the batch too"):
        ensemble.compute_loss(y=y, y_pred=tf.identity(forward(x)))


def test_its_members_share_one_packing():
    def packings(members):
        config = support.tiny_config("tree-align", members=members)
        model = kerasnli.build_model(config, np.ones((5, 3), np.float32))
        with kerasnli.layers.forward_only():
            graph = (
                tf.function(model, autograph=False)
                .get_concrete_function(batch_spec(model.config.preset))
                .graph
            )
        return [op.type for op in graph.get_operations()].count("Where")

    assert packings(2) == packings(1) > 0
