import json
import shutil

import pytest

from kerasnli import make_config, prepare
from kerasnli.corpora.demo_corpus import make_corpus
from tests.tuning.commands import tune, write_space


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    """A `bow` that trains in about a second."""
    folder, files = tmp_path_factory.mktemp("pairs"), {}
    for name, pairs in zip(("train", "dev"), make_corpus(160, 60), strict=True):
        rows = [
            {"premise": p.premise, "hypothesis": p.hypothesis, "label": p.label}
            for p in pairs.pairs
        ]
        files[name] = str(folder / f"{name}.jsonl")
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    sizes = {"vector_width": 8, "mlp_units": 8, "batch_size": 16, "max_steps": 10, "patience": 0}
    return {"model": "bow", "vectors": "none", **files, **sizes}


@pytest.fixture(scope="session")
def config(settings):
    return make_config(**settings)


@pytest.fixture(scope="session")
def data(config):
    return prepare(config)


@pytest.fixture(scope="session")
def two_trials(settings, tmp_path_factory):
    """A folder with a `space.toml`, and in `out` its search of two trials, never interrupted."""
    folder = tmp_path_factory.mktemp("search")
    space = write_space(folder, {**settings, "max_steps": 40, "eval_every": 20})
    assert tune(space, "--trials", 2, "--out", folder / "out") == 0
    return folder


@pytest.fixture
def moved(two_trials, tmp_path):
    """The arguments that continue a copy of that search."""
    shutil.copytree(two_trials / "out", tmp_path / "out")
    return [two_trials / "space.toml", "--trials", 2, "--out", tmp_path / "out"]
