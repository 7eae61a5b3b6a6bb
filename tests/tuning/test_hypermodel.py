import gc
import runpy

import keras
import keras_tuner
import numpy as np
import pytest
import tensorflow as tf

from kerasnli import HyperModel, load, make_config, train
from kerasnli.tuning.memory import released
from tests.tuning.commands import ROOT, read, write_space

VALUES = {
    "learning_rate": 4e-3,
    "l2": 7e-5,
    "embedding_keep": 0.83,
    "mlp_keep": 0.94,
    "mlp_layers": 3,
}
TINY_TREE = {"model": "spinn", "units": 4, "tracker_units": 2, "trees": "right", "max_steps": 2}


def hyperparameters(values):
    hp = keras_tuner.HyperParameters()
    hp.values.update(values)
    return hp


def count_graphs():
    gc.collect()
    return sum(issubclass(type(thing), tf.Graph) for thing in gc.get_objects())


def assert_values_reached(model):
    rates = []
    for step in range(model.config.max_steps):
        model.optimizer.iterations.assign(step)
        rates.append(float(model.optimizer.learning_rate))
    assert max(rates) == pytest.approx(4e-3)

    labels, guess = tf.constant([0]), tf.constant([[1.0, 0.0, 0.0]])
    squares = sum(np.square(weight.numpy()).sum() for weight in model.trainable_weights)
    assert float(model.compute_loss(None, labels, guess)) == pytest.approx(7e-5 * squares, rel=1e-3)

    layers = model._flatten_layers()
    drops = [layer.rate for layer in layers if isinstance(layer, keras.layers.Dropout)]
    assert sorted(drops) == [0.06, 0.17]
    assert model.classifier.drop.rate == 0.06
    assert len(model.classifier.denses) == 3 + 1


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_each_value_reaches_the_model_or_the_optimizer(settings, data, recipe):
    hypermodel = HyperModel(make_config(recipe=recipe, **settings), data=data)
    assert_values_reached(hypermodel.build(hyperparameters(VALUES)))


def test_a_tree_trial_gets_its_values_and_leaves_no_graph_behind(settings, data):
    hypermodel = HyperModel(make_config(recipe="paper", **{**settings, **TINY_TREE}), data=data)
    data.train.from_step(0, 16, 0), data.dev.by_length()  # All trials share these traces.
    hp, before = hyperparameters(VALUES), count_graphs()
    with released():
        model = hypermodel.build(hp)
        hypermodel.fit(hp, model, verbose=0)
        assert_values_reached(model)
        during = count_graphs()
        del model
    assert count_graphs() - before < (during - before) / 5


def test_a_trial_trains_as_train_does(config, data, tmp_path):
    hypermodel = HyperModel(config.replace(max_steps=14, eval_every=4), data=data)
    hp = hyperparameters(VALUES)
    history = hypermodel.fit(hp, hypermodel.build(hp), verbose=0).history
    train(hypermodel.config_for(hp), tmp_path, data)
    expected = [row["dev_loss"] for row in read(tmp_path / "history.json")]
    assert len(expected) == 4
    assert history["val_loss"] == pytest.approx(expected, rel=1e-5)


def test_a_diverged_trial_fails_and_cannot_win(config, data, tmp_path):
    hypermodel = HyperModel(
        config.replace(l2=1e-4), {"learning_rate": {"values": [1e30, 1e-3]}}, data
    )
    tuner = keras_tuner.GridSearch(hypermodel, "val_accuracy", directory=tmp_path)
    tuner.search()
    trials = tuner.oracle.trials.values()
    statuses = {trial.hyperparameters["learning_rate"]: trial.status for trial in trials}
    assert statuses == {1e30: "FAILED", 1e-3: "COMPLETED"}
    assert tuner.get_best_models()[0].config.learning_rate == 1e-3


def test_hyperband_continues_a_promoted_trial(config, data, tmp_path):
    stretches = []

    class Watch(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            self.first = int(self.model.optimizer.iterations)

        def on_epoch_begin(self, epoch, logs=None):
            self.rate = float(self.model.optimizer.learning_rate)

        def on_train_end(self, logs=None):
            stretches.append((self.first, int(self.model.optimizer.iterations), self.rate > 0))

    # The config's own schedule ends after one of Hyperband's epochs.
    hypermodel = HyperModel(config, {"l2": {"values": [0, 1e-6]}}, data)
    tuner = keras_tuner.Hyperband(
        hypermodel, "val_accuracy", max_epochs=2, factor=2, seed=1, directory=tmp_path
    )
    tuner.search(callbacks=[Watch()], verbose=0)
    assert {trial.status for trial in tuner.oracle.trials.values()} == {"COMPLETED"}
    assert stretches == [(0, 10, True), (0, 10, True), (10, 20, True)]


def test_the_example_script_leaves_a_run(settings, tmp_path):
    space = write_space(tmp_path, settings, {"l2": {"min": 0.25, "max": 0.5}})
    script = runpy.run_path(str(ROOT / "tuning" / "bayesian.py"))
    script["main"]([str(space), str(tmp_path / "out"), "--trials", "1"])
    assert 0.25 <= load(tmp_path / "out" / "best").config.l2 <= 0.5


def test_each_execution_of_a_trial_has_its_own_seed(config, data, tmp_path):
    seeds = []

    class Watch(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            seeds.append(self.model.config.seed)

    hypermodel = HyperModel(config.replace(max_steps=1), {"l2": {"values": [0, 1e-6]}}, data)
    tuner = keras_tuner.GridSearch(
        hypermodel, "val_accuracy", executions_per_trial=2, directory=tmp_path
    )
    tuner.search(callbacks=[Watch()], verbose=0)
    assert seeds == [0, 1, 0, 1]


def test_a_trial_runs_out_of_patience_where_train_does(config, data, tmp_path):
    still = config.replace(max_steps=20, eval_every=2, patience=2, learning_rate=1e-12)
    hypermodel, hp = HyperModel(still, {"l2": {"values": [0]}}, data), hyperparameters({})
    history = hypermodel.fit(hp, hypermodel.build(hp), verbose=0).history
    assert 2 * len(history["loss"]) == train(still, tmp_path, data)["steps"] == 6
