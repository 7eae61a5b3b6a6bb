"""The manual's recipe for adding a model, followed to the letter."""

import importlib
import re
from pathlib import Path

import pytest

import kerasnli
import kerasnli.models
from kerasnli.config import presets
from kerasnli.models import architectures
from tests import support

MANUAL = Path(__file__).parents[2] / "docs" / "models.md"


def test_one_file_and_two_lines_add_a_model(tmp_path, monkeypatch):
    recipe = MANUAL.read_text().partition("## Adding a model")[2]
    module, line, parts = re.findall(r"```python\n(.*?)```", recipe, re.DOTALL)
    (tmp_path / "max_pool.py").write_text(module)
    monkeypatch.setattr("kerasnli.models.__path__", [*kerasnli.models.__path__, str(tmp_path)])
    ((name, preset),) = eval(f"{{{line}}}", vars(presets)).items()
    monkeypatch.setitem(presets.PRESETS, name, preset)
    known = {**vars(architectures), "max_pool": importlib.import_module("kerasnli.models.max_pool")}
    monkeypatch.setitem(architectures.PARTS, name, eval(f"{{{parts}}}", known)[name])

    config = support.tiny_config(name, trees="left")
    data = kerasnli.prepare(config, *support.corpus())
    run = kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor)
    run.save(tmp_path / "run")
    batch, _ = support.encoded(run, ["A man is chasing a dog."], ["No"]).load([0])
    states = run.model.encoder(batch["premise_ids"], batch["premise_transitions"]).states
    vector = kerasnli.load(tmp_path / "run").encode("A man is chasing a dog.")
    assert vector == pytest.approx(states.numpy().max(axis=1), abs=1e-6)
