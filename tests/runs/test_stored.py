"""Files that released versions wrote must open for ever. Add to `stored/`; never remake it.

Each archive's `expected.json` says what it holds, and what the version that wrote it answered.
"""

import json
import tomllib
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest

import kerasnli
from kerasnli.cli import main
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.storage.resuming import continued
from kerasnli.storage.stored_run import find_run
from kerasnli.storage.weights import named_variables
from tests import support

STORED = Path(__file__).with_name("stored")
EXPECTED = {
    path.stem: json.loads(zipfile.Path(path, "expected.json").read_text())
    for path in sorted(STORED.glob("*.zip"))
}


def held(kind):
    return [(archive, name) for archive, holds in EXPECTED.items() for name in holds.get(kind, ())]


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Unpacks an archive into the current folder, to which the paths in its configs refer."""

    def unpack(archive):
        monkeypatch.chdir(tmp_path)
        with zipfile.ZipFile(STORED / f"{archive}.zip") as opened:
            opened.extractall()
        return EXPECTED[archive]

    return unpack


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("archive, name", held("probabilities"))
def test_a_run_and_its_keras_files_give_their_old_answers(unpack, archive, name):
    expected = unpack(archive)
    run = kerasnli.load(name)
    batch, _ = support.encoded(run, *zip(expected["pair"])).load(np.arange(1))
    answer = run.model(batch)
    np.testing.assert_allclose(answer, expected["probabilities"][name], atol=1e-5)

    from_keras = [keras.saving.load_model(f"{name}.keras")]
    if Path(f"{name}.weights.h5").exists():
        from_keras.append(kerasnli.build_model(run.config, 0 * run.model.get_weights()[0]))
        kerasnli.compile_model(from_keras[-1], run.config, 1)
        from_keras[-1].load_weights(f"{name}.weights.h5")
    for model in from_keras:
        assert model.config == run.config
        learnt = (named_variables(each).values() for each in (model, run.model))
        for found, stored in zip(*learnt, strict=True):
            np.testing.assert_array_equal(found, stored)
        if model.backbone:  # The rest of its weights come from the checkpoint.
            np.testing.assert_allclose(model(batch), answer, atol=1e-5)


@pytest.mark.parametrize("archive, name", held("stopped"))
def test_a_stopped_run_ends_as_it_would_have(unpack, archive, name):
    expected = unpack(archive)["stopped"][name]
    summary = kerasnli.train(kerasnli.make_config(**expected["settings"]), name)
    last = read(f"{name}/history.json")[-1]
    assert summary["steps"] == expected["steps"]
    assert last["loss"] == pytest.approx(expected["final_loss"], rel=1e-4)
    assert last["dev_loss"] == pytest.approx(expected["final_dev_loss"], rel=1e-4)
    assert kerasnli.load(name).config.epochs == expected["settings"]["epochs"]


def test_a_run_that_was_stopped_before_its_preset_changed_goes_on_as_it_began(unpack):
    expected = unpack("format-1")
    config = support.tiny_config("bow", train="train.jsonl", dev="dev.jsonl", epochs=2)
    assert config.learning_rate != read("stopped/run.json")["config"]["learning_rate"]
    assert kerasnli.train(config, "stopped")["steps"] == 12
    last = read("stopped/history.json")[-1]
    assert last["loss"] == pytest.approx(expected["final_loss"], rel=1e-4)


def test_fine_tuning_keeps_an_attention_that_was_stored_without_a_bias(unpack):
    unpack("format-1")
    assert kerasnli.make_config("match-lstm").aligned_start
    files = {"train": "train.jsonl", "dev": "dev.jsonl"}
    config = kerasnli.make_config(init_from="match-lstm", **files, max_steps=1)
    assert kerasnli.train(config, "tuned")["steps"] == 1


def test_a_parser_gives_its_old_trees(unpack, capsys):
    expected = unpack("format-1-more")
    Path("sentences.txt").write_text("\n".join(expected["pair"]))
    assert main(["parse", "--input", "sentences.txt", "--parser", "parser"]) == 0
    assert capsys.readouterr().out.splitlines() == expected["parses"]


@pytest.mark.parametrize("archive", [name for name in EXPECTED if "search" in EXPECTED[name]])
def test_a_search_goes_on_with_the_trial_that_it_would_have_drawn(unpack, archive):
    expected = unpack(archive)["search"]
    assert main([*expected["arguments"], "--trials", "3", "--out", "search"]) == 0
    third = read("search/trials/003/trial.json")
    assert third["values"] == expected["third_trial"]["values"]
    assert third["dev_accuracy"] == pytest.approx(expected["third_trial"]["dev_accuracy"])
    assert kerasnli.load("search/best").config.model == "bow"


@pytest.mark.parametrize("name", ["stopped-fine-tuning", "stopped-tree-align"])
def test_a_runs_config_file_still_means_the_same_and_gets_no_warning(unpack, caplog, name):
    unpack("format-1-more")
    config = kerasnli.make_config(**tomllib.loads(Path(name, "config.toml").read_text()))
    assert config == kerasnli.load(name).config and not caplog.records


@pytest.mark.parametrize("archive, name", [("format-1", "bow"), *held("prepared")])
def test_a_keras_file_without_its_vocabulary_takes_the_one_that_prepare_gives(
    unpack, archive, name
):
    expected = unpack(archive)
    if archive == "format-1":
        config = support.tiny_config(name, train="train.jsonl", dev="dev.jsonl")
    else:
        config = kerasnli.make_config(**expected["prepared"][name])
    model, data = keras.saving.load_model(f"{name}.keras"), kerasnli.prepare(config)
    with pytest.raises(kerasnli.InputError, match="does not hold its vocabulary"):
        kerasnli.load(f"{name}.keras")
    if archive == "format-1":  # These batches have hashed ids, which it has never had.
        pairs = PairSet([Pair(*expected["pair"])])
        answer = model(data.preprocessor.encode(pairs).load([0])[0])
        np.testing.assert_allclose(answer, expected["probabilities"][name], atol=1e-5)

    joined = kerasnli.Run(model, data.preprocessor)
    model.save("new.keras")
    for run in (joined, kerasnli.load("new.keras")):
        answer = support.as_array(run.predict(*expected["pair"]))
        np.testing.assert_allclose(answer, expected["probabilities"][name], atol=1e-5)


@pytest.mark.parametrize("role", ["init_from", "teacher"])
def test_what_started_from_the_large_of_format_2_goes_on_from_that(role):
    started = kerasnli.make_config(**{role: "large-trees"})
    stored = {"format_version": 2, "config": started.to_stored() | {role: "large"}}
    asked = kerasnli.make_config(**{role: "large"})
    assert continued(Path(), kerasnli.RunConfig.from_stored(stored), asked) == started
    assert find_run("large-trees").digest().startswith("9eca3f47dfe7af09")
    newer = kerasnli.RunConfig.from_stored({**stored, "format_version": 3})
    assert getattr(newer, role) == "large"


def test_a_config_file_that_fine_tuned_the_large_of_format_2_means_the_same():
    config = kerasnli.make_config("tree-deberta", init_from="large")
    assert config == kerasnli.make_config("tree-deberta", init_from="large-trees")
