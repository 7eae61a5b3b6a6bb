import random

import keras
import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.data.batches import batch_spec
from kerasnli.models.optimizers import FusedAdam
from kerasnli.readers.pairs import PairSet
from tests import support


@pytest.mark.parametrize(
    "name, count",
    [("spinn", 3_698_523), ("tree", 3_372_295), ("deep-tree", 5_050_023), ("lstm", 3_010_195)],
)
def test_the_papers_sizes(name, count):
    model = kerasnli.build_model(kerasnli.make_config(name), np.zeros((5, 300), np.float32))
    assert model.count_trainable() == count


def test_a_tree_model_learns_swapped_roles_and_a_bag_of_words_cannot():
    train, dev = support.corpus(6000, 600)
    roles = PairSet([pair for pair in dev.pairs if pair.fields["kind"] in ("kept", "swapped")])
    accuracy = {}
    for name in ("tree", "bow"):
        sizes = {"units": 32, "vector_width": 32, "mlp_units": 64, "batch_size": 64}
        config = support.tiny_config(name, **sizes, learning_rate=5e-3, epochs=3)
        data = kerasnli.prepare(config, train, roles)
        model = kerasnli.build_model(config, data.vectors)
        kerasnli.compile_model(model, config, data.train.steps_per_epoch(64))
        model.fit(data.train.shuffled(64), epochs=3, verbose=0, shuffle=False)
        predicted = kerasnli.Run(model, data.preprocessor).probabilities(data.dev).argmax(axis=1)
        accuracy[name] = np.mean(predicted == data.dev.corpus.labels)
    assert accuracy["tree"] > 0.95 and accuracy["bow"] < 0.55


def test_a_curved_start_makes_the_first_layer_see_only_the_difference():
    def answers(**settings):
        config = support.tiny_config("bow", **settings)
        model = kerasnli.build_model(config, np.ones((5, 3), np.float32))
        features = tf.constant([[0.0] * 6, [1.0, 2, 3] * 2, [1.0, 2, 3, 0, 0, 0]])
        return model.classifier(features).numpy()

    zeros, equal, unequal = answers()
    assert equal == pytest.approx(zeros, abs=1e-6) and unequal != pytest.approx(zeros, abs=1e-3)
    assert zeros != pytest.approx([1 / 3] * 3, abs=1e-3)  # The biases are not zero.
    zeros, equal, _ = answers(curved_start=False)
    assert zeros == pytest.approx([1 / 3] * 3) and equal != pytest.approx(zeros, abs=1e-3)


def test_an_aligned_lstm_att_starts_by_attending_to_the_hypothesis_word():
    vectors = np.random.default_rng(0).normal(0, 0.35, (9, 300)).astype(np.float32)
    model = kerasnli.build_model(kerasnli.make_config("lstm-att"), vectors)
    words = np.arange(2, 9)
    premise = np.tile(words, (7, 1))
    batch = dict.fromkeys(batch_spec(model.config.preset), premise)
    batch["hypothesis_ids"] = premise.T  # One word, often enough to outweigh the premise.
    weights = model.match(batch).alignment.weights
    assert np.argmax(weights[:, 0], axis=1).tolist() == list(range(7))


def test_fit_evaluate_and_predict_each_trace_once_whatever_the_shapes():
    config = support.tiny_config("spinn")
    data = kerasnli.prepare(config, *support.corpus())
    model = kerasnli.build_model(config, data.vectors)
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    assert model.jit_compile is False
    kerasnli.compile_model(model, config, steps_per_epoch=5)
    traces, call = [], model.call
    model.call = lambda inputs, training=False: traces.append(training) or call(inputs, training)

    dev = data.dev.by_length(7)
    assert len({tuple(batch["premise_ids"].shape) for batch, _ in dev}) > 2
    history = model.fit(
        data.train.shuffled(20), validation_data=dev, epochs=2, verbose=0, shuffle=False
    )
    predicted = model.predict(dev, verbose=0).argmax(axis=1)
    assert traces == [True, False, False]
    labels = data.dev.corpus.labels[np.concatenate(data.dev.scoring_rows(7))]
    assert history.history["val_accuracy"][-1] == pytest.approx(np.mean(predicted == labels))


def test_l2_adds_lambda_times_the_sum_of_squares_in_training_only():
    model = kerasnli.build_model(support.tiny_config("bow", l2=0.01), np.ones((5, 3), np.float32))
    model.compile(loss="sparse_categorical_crossentropy")
    y, y_pred = tf.constant([0]), tf.constant([[0.5, 0.25, 0.25]])
    squares = sum(np.square(weight.numpy()).sum() for weight in model.trainable_weights)
    assert float(model.compute_loss(y=y, y_pred=y_pred, training=False)) == pytest.approx(np.log(2))
    assert float(model.compute_loss(y=y, y_pred=y_pred)) == pytest.approx(
        np.log(2) + 0.01 * squares
    )


def test_fused_adam_takes_the_steps_of_keras_adam():
    gradients = np.random.default_rng(0).normal(size=(5, 4, 3)).astype(np.float32)
    ends = []
    for kind in (FusedAdam, keras.optimizers.Adam):
        variable, optimizer = (
            keras.Variable(np.ones((4, 3), np.float32)),
            kind(0.1, global_clipnorm=2),
        )
        for gradient in gradients:
            optimizer.apply([tf.constant(gradient)], [variable])
        ends.append(variable.numpy())
    np.testing.assert_allclose(*ends, atol=1e-5)


def test_the_paper_recipes_decay_as_the_papers_say():
    def rates(name, *steps):
        config = support.tiny_config(name, "paper")
        model = kerasnli.build_model(config, np.ones((5, 3), np.float32))
        kerasnli.compile_model(model, config, steps_per_epoch=100)
        found = [type(model.optimizer).__name__, model.optimizer.global_clipnorm]
        for step in steps:
            model.optimizer._iterations.assign(step)
            found.append(pytest.approx(float(model.optimizer.learning_rate)))
        return found

    assert rates("spinn", 0, 20_000) == ["RMSprop", None, 7e-3, 7e-3 * 0.75**2]
    assert rates("lstm-att", 0, 100) == ["FusedAdam", 5, 1e-3, 9e-4]
    assert rates("bow", 0, 100) == ["FusedAdam", None, 1e-3, 1e-3]


def test_the_seed_decides_the_first_weights_and_the_global_generator_is_left_alone():
    def first(seed):
        config = support.tiny_config("lstm", seed=seed)
        return kerasnli.build_model(config, np.ones((5, 3), np.float32)).get_weights()[1]

    state = random.getstate()
    assert (first(1) == first(1)).all() and not np.allclose(first(1), first(2))
    assert random.getstate() == state


def test_the_l2_given_to_compile_model_takes_effect():
    config = support.tiny_config("bow")
    model = kerasnli.build_model(config, np.ones((5, 3), np.float32))
    y, y_pred = tf.constant([0]), tf.constant([[0.5, 0.25, 0.25]])
    squares = sum(np.square(weight.numpy()).sum() for weight in model.trainable_weights)
    for l2 in (0.01, 0):
        kerasnli.compile_model(model, config.replace(l2=l2), 1)
        loss = float(model.compute_loss(y=y, y_pred=y_pred))
        assert loss == pytest.approx(np.log(2) + l2 * squares) and model.config.l2 == l2
