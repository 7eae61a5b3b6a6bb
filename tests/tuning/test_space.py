import keras_tuner
import pytest

from kerasnli import InputError, make_config
from kerasnli.config import read_toml
from kerasnli.tuning.space import PAPER_SPACE, Space
from kerasnli.tuning.tuner import draw
from tests.tuning.commands import ROOT

DECAY = {"decay_rate": {"min": 0.5, "max": 0.9}}


def space_in(name):
    settings = read_toml(ROOT / "tuning" / name)
    tables = settings.pop("space")
    return Space.checked(make_config(**settings), tables).tables


def test_the_papers_file_holds_the_default_space():
    assert space_in("paper.toml") == PAPER_SPACE


def test_the_small_search_varies_the_papers_settings():
    assert list(space_in("spinn-small.toml")) == list(PAPER_SPACE)


def test_the_papers_space_is_declared_to_keras_tuner():
    hp = keras_tuner.HyperParameters()
    Space.checked(make_config()).sample(hp)
    *ranges, layers = hp.space
    assert [(p.name, p.min_value, p.max_value, p.sampling) for p in ranges] == [
        ("learning_rate", 2e-4, 1e-2, "log"),
        ("l2", 1e-6, 1e-4, "log"),
        ("embedding_keep", 0.8, 0.95, "linear"),
        ("mlp_keep", 0.8, 0.95, "linear"),
    ]
    assert (layers.name, layers.values) == ("mlp_layers", [2, 3])


def test_values_of_every_type_make_a_config():
    tables = {
        "share_premises": {"values": [False, True]},
        "optimizer": {"values": ["rmsprop", "adam"]},
        "units": {"min": 8, "max": 64, "sampling": "log"},
        "clip_norm": {"values": [0, 2.5]},
        "mlp_keep": {"values": [0.9, 1]},
    }
    space = Space.checked(make_config(), tables)
    assert space.config_at(space.sample(keras_tuner.HyperParameters())) == make_config(
        share_premises=False, optimizer="rmsprop", units=8, clip_norm=0, mlp_dropout=0.1
    )


def test_a_fixed_setting_leaves_the_space():
    space = Space.checked(make_config(), fixed=["mlp_dropout", "l2"])
    assert list(space.tables) == ["learning_rate", "embedding_keep", "mlp_layers"]


def test_a_search_from_the_shipped_model_has_nothing_to_warn_of(caplog):
    space = Space.checked(make_config(init_from="shipped", train="mine.csv"))
    assert list(space.tables) == ["learning_rate", "l2", "embedding_keep", "mlp_keep"]
    assert not caplog.messages


def test_the_sizes_of_a_run_to_fine_tune_do_not_vary():
    config = make_config(init_from="shipped")
    assert "mlp_layers" not in Space.checked(config).tables
    with pytest.raises(InputError, match="fine-tune"):
        Space.checked(config, {"units": {"values": [8, 16]}})


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({}, "nothing to vary"),
        (3, "must be tables"),
        ({"l2": 0.1}, "list of values"),
        ({"l2": {"values": []}}, "list of values"),
        ({"l2": {"min": 0, "max": 1, "scale": "log"}}, "list of values"),
        ({"l2": {"min": 1, "max": 0}}, "min must be below max"),
        ({"l2": {"min": 1, "max": 1 + 1e-15}}, "min must be below max"),
        ({"l2": {"min": 0, "max": 1, "sampling": "log"}}, "above 0"),
        ({"l2": {"min": 0, "max": 1, "sampling": "cubic"}}, "linear"),
        ({"learning_rat": {"values": [1]}}, 'Did you mean "learning_rate"'),
        ({"units": {"min": 1.5, "max": 4}}, "whole number"),
        ({"optimizer": {"min": "adam", "max": "rmsprop"}}, "not a number"),
        ({"mlp_keep": {"min": 0, "max": 1}}, "keep rate"),
        ({"mlp_keep": {"values": [1]}, "mlp_dropout": {"values": [0]}}, "both"),
        ({"train_vectors": {"values": [True, False]}}, "one prepared data set"),
        ({"seed": {"values": [1, 2]}}, "one prepared data set"),
        ({"label_column": {"values": ["a", "b"]}}, "one prepared data set"),
    ],
)
def test_a_bad_space_is_refused(tables, message):
    with pytest.raises(InputError, match=message):
        Space.checked(make_config(), tables)


@pytest.mark.parametrize(
    ("settings", "tables", "unused"),
    [
        ({"model": "tree-align"}, {"num_layers": {"values": [1, 2]}}, ["num_layers"]),
        ({"model": "bow"}, {"units": {"min": 2, "max": 9}, "l2": {"values": [0]}}, ["units"]),
        ({"model": "lstm"}, {"num_layers": {"values": [1, 2]}}, []),
        ({"model": "bow"}, None, []),
        ({}, DECAY, ["decay_rate"]),
        ({}, {**DECAY, "schedule": {"values": ["cosine", "exponential"]}}, []),
        ({"recipe": "paper"}, {**DECAY, "schedule": {"values": ["cosine"]}}, ["decay_rate"]),
    ],
)
def test_a_setting_that_no_trial_reads_gets_a_warning(settings, tables, unused, caplog):
    Space.checked(make_config(**settings), tables)
    assert [message.split()[0] for message in caplog.messages] == unused


def test_a_value_that_the_default_space_overrules_gets_a_warning(caplog):
    Space.checked(make_config(l2=0.1, learning_rate=0.1), fixed=["learning_rate"])
    assert caplog.messages == ["the default space varies l2, so its given value is ignored."]


def test_the_trials_are_those_of_keras_tuners_random_search(tmp_path):
    tables = {
        "units": {"min": 2, "max": 5, "sampling": "log"},
        "share_premises": {"values": [False, True]},
        "optimizer": {"values": ["rmsprop", "adam"]},
    }
    space, hp = Space.checked(make_config(seed=3), tables), keras_tuner.HyperParameters()
    space.sample(hp)
    how = {"seed": 1 + (3 << 32), "hyperparameters": hp, "directory": tmp_path}
    oracle = keras_tuner.RandomSearch(lambda hp: None, "val_accuracy", **how).oracle
    theirs = [space.sample(oracle.create_trial(str(n)).hyperparameters) for n in range(10)]
    assert [trial.values for trial in draw(space, 10)] == theirs


@pytest.mark.parametrize("count", [12, 13])
@pytest.mark.parametrize("sampling", ["linear", "log"])
def test_every_seed_draws_every_point_of_a_small_space(count, sampling):
    tables = {"units": {"min": 2, "max": 5, "sampling": sampling}, "l2": {"values": [0, 1, 2]}}
    for seed in range(10):
        trials = list(draw(Space.checked(make_config(seed=seed), tables), count))
        assert [trial.number for trial in trials] == list(range(1, 13))
        assert len({tuple(trial.values.values()) for trial in trials}) == 12
