import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from kerasnli.config import RunConfig, read_toml
from kerasnli.config.presets import PRESETS
from kerasnli.errors import InputError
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
