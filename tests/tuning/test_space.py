import keras_tuner
import pytest

from kerasnli import InputError, make_config
from kerasnli.config import read_toml
from kerasnli.tuning.space import PAPER_SPACE, Space
from tests.tuning.commands import ROOT


@pytest.mark.parametrize("name", ["paper.toml", "spinn-small.toml"])
def test_the_files_hold_the_papers_space(name):
    settings = read_toml(ROOT / "tuning" / name)
    tables = settings.pop("space")
    assert Space.checked(make_config(**settings), tables).tables == PAPER_SPACE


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


def test_the_sizes_of_a_run_to_fine_tune_do_not_vary():
    config = make_config().replace(init_from="some-run")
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
