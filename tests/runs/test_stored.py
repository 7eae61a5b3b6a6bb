"""Files that released versions wrote must open for ever. Add to `stored/`; never remake it."""

import json
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest

import kerasnli
from kerasnli.former_presets import as_started
from kerasnli.presets import PRESETS
from kerasnli.runs.manifest import Manifest
from tests import support

FORMAT_1 = Path(__file__).with_name("stored") / "format-1.zip"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with zipfile.ZipFile(FORMAT_1) as archive:
        archive.extractall(folder)
    return folder, json.loads((folder / "expected.json").read_text())


def test_runs_and_keras_files_of_format_1_give_their_old_answers(stored):
    folder, expected = stored
    assert len(expected["probabilities"]) == 11
    for name, probabilities in expected["probabilities"].items():
        run = kerasnli.load(folder / name)
        batch, _ = run._encode_texts(*expected["pair"]).load(np.arange(1))
        for model in (run.model, keras.saving.load_model(folder / f"{name}.keras")):
            np.testing.assert_allclose(model(batch), probabilities, atol=1e-5, err_msg=name)


def test_fine_tuning_keeps_an_attention_that_was_stored_without_a_bias(stored):
    folder, _ = stored
    files = {name: folder / f"{name}.jsonl" for name in ("train", "dev")}
    assert kerasnli.make_config("match-lstm").aligned_start
    config = kerasnli.make_config(init_from=folder / "match-lstm", **files, max_steps=1)
    assert kerasnli.train(config, folder / "tuned")["steps"] == 1


@pytest.mark.parametrize("name", PRESETS)
def test_the_command_that_started_a_run_of_format_1_still_fits_it(stored, name):
    started = Manifest.read(stored[0] / name).config
    flags = {key: getattr(started, key) for key in ("vector_width", "trees", "units", "mlp_units")}
    assert as_started(support.tiny_config(name, **flags), started) == started


def test_a_run_that_was_stopped_in_format_1_goes_on(stored):
    folder, expected = stored
    files = {name: folder / f"{name}.jsonl" for name in ("train", "dev")}
    config = support.tiny_config("bow", **files, epochs=2)
    assert kerasnli.train(config, folder / "stopped")["steps"] == 12
    history = json.loads((folder / "stopped" / "history.json").read_text())
    assert history[-1]["loss"] == pytest.approx(expected["final_loss"], rel=1e-4)
