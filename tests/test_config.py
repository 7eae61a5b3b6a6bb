import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from kerasnli.config import RunConfig, read_toml
from kerasnli.config.presets import PRESETS
from kerasnli.errors import InputError
from kerasnli.runtime import import_tensorflow_quietly
from kerasnli.storage.configs import make_config

PIPELINES = Path(__file__).parents[1] / "pipelines"


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"model": "spin"}, 'unknown model "spin"'),
        ({"epoch": 3}, 'Did you mean "epochs"'),
        ({"units": 0}, "units must be at least 2, not 0"),
        ({"units": True}, "units must be a whole number"),
        ({"learning_rate": float("nan")}, "learning_rate must be a number"),
        ({"mlp_dropout": 1}, "mlp_dropout must be below 1"),
        ({"trees": "bushy"}, "trees must be one of auto"),
        ({"model": "tree", "track_all_layers": True}, "needs a tracker"),
        ({"model": "tree-align", "recipe": "paper"}, "comes from no paper"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        make_config(**settings)


@pytest.mark.parametrize("name", PRESETS)
def test_a_config_survives_toml(name):
    order = ("neutral", "entailment", "contradiction")
    config = make_config(name, train=Path("a b.csv"), label_order=order, max_steps=7)
    assert make_config(**tomllib.loads(config.to_toml())) == config
    assert RunConfig.from_dict(config.to_dict()) == config


def test_each_model_of_the_papers_has_a_pipeline_and_every_pipeline_is_a_config():
    configs = {path: make_config(**read_toml(path)) for path in PIPELINES.glob("*/*.toml")}
    of_papers = {name for name, preset in PRESETS.items() if preset.paper is not None}
    for folder in ("subset", "full"):
        assert {c.model for path, c in configs.items() if path.parent.name == folder} >= of_papers


def test_importing_changes_no_setting_and_help_needs_no_tensorflow():
    program = (
        "import os, sys; before = dict(os.environ)\n"
        "import kerasnli, kerasnli.cli\n"
        "kerasnli.cli.build_parser().format_help(), kerasnli.make_config('spinn')\n"
        "assert 'tensorflow' not in sys.modules and os.environ == before"
    )
    subprocess.run([sys.executable, "-c", program], check=True, env={}, cwd=PIPELINES.parent)


@pytest.mark.parametrize(
    "model, settings",
    [
        ("bow", {"tracker_units": 8}),
        ("match-lstm", {"mlp_units": 8}),
        ("spinn", {"track_all_layers": True}),
        ("bow", {"trees": "left"}),
        ("tree-align", {"tracker_units": 8}),
        ("tree-align", {"num_layers": 2}),
        ("spinn", {"aligned_start": True}),
        ("spinn", {"decay_rate": 0.5}),
        ("spinn", {"vector_width": 50}),
    ],
)
def test_a_setting_with_no_effect_gets_a_warning_that_names_it(caplog, model, settings):
    config = make_config(model, batch_size=8)
    assert not caplog.records
    make_config(model, **settings), config.replace(**settings)
    assert [record.levelname for record in caplog.records] == ["WARNING"] * 2
    assert all(next(iter(settings)) in message for message in caplog.messages)


@pytest.mark.parametrize("name", PRESETS)
def test_a_runs_own_toml_gets_no_warning(caplog, name):
    make_config(**tomllib.loads(make_config(name).to_toml()))
    assert not caplog.records


def test_another_model_brings_its_own_values_for_what_was_not_said():
    assert make_config("spinn", units=8).replace(model="tree") == make_config("tree", units=8)
    assert make_config("spinn").replace(recipe="paper") == make_config("spinn", "paper")
    stored = RunConfig.from_stored({"config": make_config("spinn", units=8).to_stored()})
    assert stored.replace(model="tree") == make_config("tree", units=8)


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"units": 1_000_000}, "units must be at most 4,096"),
        ({"members": 100_000}, "members must be at most 100"),
        ({"units": 4096, "members": 50}, "weights, and the limit is 1e"),
        ({"epochs": 10**30}, "epochs must be at most"),
        ({"train": []}, "a path or a list of paths"),
    ],
)
def test_a_size_past_the_limits_is_refused_before_anything_is_built(settings, message):
    with pytest.raises(InputError, match=message):
        make_config("spinn", **settings)


def test_a_config_survives_json():
    config = make_config(train=["a.csv", Path("b.csv")], label_map="1=neutral", hashed_words=0)
    stored = json.loads(json.dumps({"config": config.to_stored()}))
    assert RunConfig.from_stored(stored) == config == make_config(**tomllib.loads(config.to_toml()))


@pytest.mark.parametrize(
    "start, change",
    [
        ({"model": "spinn"}, {"vectors": "none"}),
        ({"model": "spinn", "vectors": "none"}, {"vectors": "a.txt"}),
        ({"model": "spinn", "train_vectors": False}, {"vectors": "none"}),
        ({"model": "lstm-100", "vectors": "none"}, {"vectors": "a.txt"}),
        ({"model": "checker"}, {"init_from": "large"}),
        ({"init_from": "large"}, {"init_from": "shipped"}),
    ],
)
def test_replace_gives_what_make_config_would(start, change):
    assert make_config(**start).replace(**change) == make_config(**{**start, **change})


def test_a_run_to_fine_tune_passes_on_what_changes_its_answers():
    assert make_config(init_from="large-trees").restraint == 0.02
    assert make_config(init_from="large-trees", restraint=0).restraint == 0


def test_showing_tensorflows_log_still_sets_the_backend(monkeypatch):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "0")
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    import_tensorflow_quietly()
    assert os.environ["KERAS_BACKEND"] == "tensorflow"
