"""A run folder that has lost a file, or holds another run's."""

import json
import shutil

import numpy as np
import pytest

import kerasnli
from kerasnli.errors import InputError
from tests import support

pytestmark = pytest.mark.xdist_group("damage")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A config and its data, with a finished run and two stopped ones that differ in weights."""
    folder, config = tmp_path_factory.mktemp("runs"), support.tiny_config("bow", epochs=3)
    data = kerasnli.prepare(config, *support.corpus())
    kerasnli.train(config, folder / "finished", data)
    for name, seed in (("stopped", 0), ("other", 1)):
        with support.interrupted_at(14):
            kerasnli.train(config.replace(seed=seed), folder / name, data)
    return config, data, folder


@pytest.fixture
def copy(runs, tmp_path):
    return lambda name: shutil.copytree(runs[2] / name, tmp_path / "run")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def replaced(name):
    return lambda run, others: shutil.copyfile(others / "other" / name, run / name)


def removed(name):
    return lambda run, _: (run / name).unlink()


def written(name, text):
    return lambda run, _: (run / name).write_text(text)


def reversed_words(run, _):
    words = json.loads((run / "vocabulary.json").read_text())
    (run / "vocabulary.json").write_text(json.dumps(words[::-1]))


def one_nan(run, _):
    arrays = dict(np.load(run / "weights.npz"))
    arrays["classifier.denses.0.kernel"][0, 0] = np.nan
    np.savez(run / "weights.npz", **arrays)


def no_history(run, _):
    for name in ("history.json", "summary.json"):
        (run / name).unlink()


@pytest.mark.parametrize(
    "name, damage, message",
    [
        ("finished", replaced("weights.npz"), "weights.npz .*belongs to another run"),
        ("finished", reversed_words, "vocabulary.json .it was changed"),
        ("finished", one_nan, "classifier.denses.0.kernel holds a number that is not finite"),
        ("finished", removed("weights.npz"), "weights.npz .No such file"),
        ("finished", written("summary.json", "[]"), "cannot use summary.json"),
        ("finished", written("history.json", '{"a": 1}'), "cannot use history.json"),
        ("finished", no_history, "no record of their training.*--init-from"),
        ("stopped", replaced("checkpoint.npz"), "checkpoint.npz .*belongs to another run"),
        ("stopped", removed("vocabulary.json"), "cannot use vocabulary.json"),
        ("stopped", removed("weights.npz"), "cannot use weights.npz"),
    ],
)
def test_it_is_refused_with_the_cause_and_left_as_it_was(runs, copy, name, damage, message):
    run = copy(name)
    damage(run, runs[2])
    (run / ".partial-0123abcd-notes").write_text("mine")
    before = contents(run)
    with pytest.raises(InputError, match=message):
        kerasnli.train(runs[0], run, runs[1])
    assert contents(run) == before


def test_any_damage_to_the_zip_directory_is_named_or_harmless(runs, copy):
    run = copy("finished")
    whole, expected = (run / "weights.npz").read_bytes(), kerasnli.load(run).model.get_weights()
    refused = 0
    for place in range(whole.index(b"PK\x01\x02"), len(whole), 7):
        (run / "weights.npz").write_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        try:
            np.testing.assert_equal(kerasnli.load(run).model.get_weights(), expected)
        except InputError:
            refused += 1
    assert refused > 20


def test_a_finished_run_gets_its_summary_back_and_keeps_its_weights(runs, copy):
    run = copy("finished")
    (run / ".partial-notes").write_text("mine")
    before = contents(run)
    (run / "summary.json").unlink()
    kerasnli.train(runs[0], run, runs[1])
    assert contents(run) == before


def test_a_run_that_lost_its_checkpoint_keeps_its_scores_and_ends_as_an_unbroken_one(runs, copy):
    run = copy("stopped")
    (run / "checkpoint.npz").unlink()
    before = contents(run)["weights.npz"]
    with support.interrupted_at(8):  # Past its first score, which must not replace the best.
        kerasnli.train(runs[0], run, runs[1])
    assert contents(run)["weights.npz"] == before
    kerasnli.train(runs[0], run, runs[1])
    ends = [json.loads((r / "history.json").read_text()) for r in (run, runs[2] / "finished")]
    assert [row["loss"] for row in ends[0]] == pytest.approx([row["loss"] for row in ends[1]])


def test_resuming_compares_what_was_said_and_keeps_the_rest(runs, copy):
    config, data, _ = runs
    run = copy("stopped")
    stored = json.loads((run / "run.json").read_text())
    stored["config"]["learning_rate"] = 2.5e-3  # As if the preset had changed since.
    (run / "run.json").write_text(json.dumps(stored))
    for rate in (config.learning_rate, 7e-3):
        with pytest.raises(InputError, match=f"learning_rate was 0.0025 and is now {rate}"):
            kerasnli.train(config.replace(learning_rate=rate), run, data)
    assert kerasnli.train(config, run, data)["steps"] == 18
    assert kerasnli.load(run).config.learning_rate == 2.5e-3
