import contextlib
import csv
import errno
import json
import shutil

import numpy as np
import pytest

from kerasnli import RunConfig, load
from kerasnli.cli import main
from kerasnli.config import read_toml
from kerasnli.errors import DivergedError
from kerasnli.tuning import search as searching
from kerasnli.tuning import tuner
from kerasnli.tuning.folder import SearchFolder
from kerasnli.tuning.space import PAPER_SPACE, Space
from tests.tuning.commands import read, started, tune, wait_for, write_space


@pytest.fixture(scope="module")
def two_trials(settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    assert tune(write_space(folder, settings), "--trials", 2, "--out", folder / "out") == 0
    return folder


@pytest.fixture
def moved(two_trials, tmp_path):
    """The arguments that continue a copy of that search."""
    shutil.copytree(two_trials / "out", tmp_path / "out")
    return [two_trials / "space.toml", "--trials", 2, "--out", tmp_path / "out"]


def script(monkeypatch, outcomes):
    """Replaces training by a list of accuracies and errors, and returns the configs it is given."""
    outcomes, configs = iter(outcomes), []

    def train(config, out, **_):
        configs.append(config)
        out.mkdir(parents=True, exist_ok=True)
        (out / "weights.npz").write_text(out.name)
        if isinstance(outcome := next(outcomes), Exception):
            raise outcome
        return {"best_dev_accuracy": outcome, "steps": 1, "training_seconds": 1.0}

    monkeypatch.setattr(searching, "train", train)
    monkeypatch.setattr(tuner, "released", contextlib.nullcontext)  # There is nothing to free.
    return configs


def test_a_search_from_before_its_preset_changed_goes_on_as_it_began(
    settings, tmp_path, monkeypatch
):
    configs = script(monkeypatch, [0.5, 0.6])
    space = write_space(tmp_path, {**settings, "model": "bow"}, {"l2": {"values": [0.0, 0.1]}})
    assert tune(space, "--no-curved-start", "--trials", 1, "--out", tmp_path / "out") == 0
    assert tune(space, "--trials", 2, "--out", tmp_path / "out") == 0
    assert [config.curved_start for config in configs] == [False, False]


def assert_same_weights(first, second):
    with np.load(first / "weights.npz") as these, np.load(second / "weights.npz") as those:
        for name in these:
            np.testing.assert_allclose(these[name], those[name], atol=1e-5)


def test_the_table_has_what_each_trial_was_trained_with(two_trials):
    out = two_trials / "out"
    with (out / "trials.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    assert len({row["learning_rate"] for row in rows}) == 2
    for row in rows:
        trial = out / "trials" / row["trial"].zfill(3)
        config = RunConfig.from_dict(read_toml(trial / "config.toml"))
        assert [float(row[name]) for name in PAPER_SPACE] == pytest.approx(
            [config.learning_rate, config.l2]
            + [1 - config.embedding_dropout, 1 - config.mlp_dropout, config.mlp_layers]
        )
        assert float(row["dev_accuracy"]) == read(trial / "summary.json")["best_dev_accuracy"]
    best = max(float(row["dev_accuracy"]) for row in rows)
    assert read(out / "best" / "summary.json")["best_dev_accuracy"] == best
    assert (out / "trials.png").read_bytes().startswith(b"\x89PNG")


def test_the_winners_config_trains_it_again(two_trials, tmp_path):
    best = two_trials / "out" / "best"
    assert main(["train", str(best / "config.toml"), "--out", str(tmp_path)]) == 0
    assert_same_weights(best, tmp_path)


def test_the_winner_is_scored_on_a_test_file(moved, settings, monkeypatch, capsys):
    script(monkeypatch, [])
    assert tune(*moved, "--test", settings["dev"]) == 0
    summary = read(moved[-1] / "summary.json")
    assert summary["test_accuracy"] == pytest.approx(summary["best_dev_accuracy"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split()[:3] == ["trial", "dev_accuracy", "learning_rate"]
    assert lines[4] == "trials: 2 done, 0 failed, 2 asked for"
    assert "test accuracy" in lines[5]


def test_more_trials_extend_a_search_as_if_asked_for_at_once(moved, tmp_path, monkeypatch):
    added = script(monkeypatch, [0.0] * 8 + [1.0, 0.0])
    assert tune(*moved, "--trials", 12) == 0
    assert (moved[-1] / "best" / "weights.npz").read_text() == "011"
    at_once = script(monkeypatch, [0.5] * 12)
    assert tune(moved[0], "--out", tmp_path / "new") == 0
    assert added == at_once[2:]
    assert len(set(at_once)) == 12


def test_failures_do_not_end_a_search_and_only_the_best_keep_weights(config, tmp_path, monkeypatch):
    script(monkeypatch, [DivergedError()] * 4 + [0.5, 0.1, 0.7, 0.6, 0.7])
    summary = searching.search(Space.checked(config), tmp_path, 9)
    counts = [summary[f"trials_{name}"] for name in ("done", "failed", "asked")]
    assert (counts, summary["best_trial"]) == ([5, 4, 9], 7)
    kept = sorted(path.parent.name for path in tmp_path.rglob("weights.npz"))
    assert kept == ["007", "008", "009", "best"]


def test_a_diverged_trial_fails_and_a_small_space_runs_out(settings, tmp_path, capsys):
    rates = {"learning_rate": {"values": [1e30, 1e-3]}}
    space = write_space(tmp_path, {**settings, "l2": 1e-4}, rates)
    assert tune(space, "--trials", 5, "--out", tmp_path / "out") == 0
    shown = capsys.readouterr()
    assert "failed: diverged" in shown.out and "1 done, 1 failed, 5 asked for" in shown.out
    assert "only 2 different trials" in shown.err and "Traceback" not in shown.err
    assert load(tmp_path / "out" / "best").config.learning_rate == 1e-3


def test_a_search_of_failures_has_no_winner(settings, tmp_path, monkeypatch, capsys):
    script(monkeypatch, [DivergedError()] * 2)
    assert tune(write_space(tmp_path, settings), "--trials", 2, "--out", tmp_path / "out") == 2
    assert "all 2 trials failed (diverged)" in capsys.readouterr().err
    assert not (tmp_path / "out" / "best").exists()


def test_a_full_disk_stops_the_search_and_fails_no_trial(moved, monkeypatch, capsys):
    script(monkeypatch, [OSError(errno.ENOSPC, "No space left on device")])
    assert tune(*moved, "--trials", 4) == 2
    assert "No space left" in capsys.readouterr().err
    assert len(SearchFolder(moved[-1]).records()) == 2


def test_a_flag_fixes_a_setting_of_the_space(settings, tmp_path, monkeypatch):
    configs = script(monkeypatch, [0.5] * 2)
    space = write_space(tmp_path, settings)
    assert tune(space, "--mlp-layers", 1, "--trials", 2, "--out", tmp_path / "out") == 0
    assert [config.mlp_layers for config in configs] == [1, 1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seed", 1], "seed was 0 and is now 1"),
        (["--l2", 0], "l2 was {'min': 1e-06"),
        (["--trials", 1], "already has trial 2"),
        (["--trials", 0], "at least 1"),
        (["--trials", 3, "--test", "absent.csv"], "absent.csv"),
        (["--workers", 0], "at least 1"),
        (["--workers", 2, "--devices", "all"], "one GPU each"),
        (["--listen", "8470"], "not an address"),
    ],
)
def test_mistakes_are_refused_before_any_trial(moved, monkeypatch, capsys, flags, message):
    configs = script(monkeypatch, [])
    assert tune(*moved, *flags) == 2
    assert message in capsys.readouterr().err and not configs


def test_a_changed_space_or_data_set_is_refused(moved, settings, tmp_path, capsys):
    space = write_space(tmp_path, settings, {**PAPER_SPACE, "mlp_layers": {"values": [1, 2]}})
    assert tune(space, *moved[1:]) == 2
    assert "mlp_layers was {'values': [2, 3]} and is now" in capsys.readouterr().err
    assert tune(*moved, "--dev", settings["train"]) == 2
    assert "the dev pairs differ" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("search.json", json.dumps({"format_version": 2}), "Upgrade kerasnli"),
        ("search.json", "{", "damaged"),
        ("trials/001/trial.json", "[]", "damaged"),
    ],
)
def test_a_newer_or_damaged_search_is_refused(moved, capsys, name, content, message):
    (moved[-1] / name).write_text(content)
    assert tune(*moved) == 2
    assert message in capsys.readouterr().err


def test_a_killed_search_resumes_inside_its_trial(settings, tmp_path, capsys):
    out, space = tmp_path / "out", write_space(tmp_path, {**settings, "max_steps": 40})
    first, second = out / "trials" / "001", out / "trials" / "002"
    args = [space, "--trials", 2, "--out", out]
    with started(tmp_path / "log", *args, "--checkpoint-minutes", 0) as command:
        command.find("(trial 2 of 2)")
        wait_for((second / "checkpoint.npz").exists)
        command.process.kill()
    assert not (second / "summary.json").exists()

    assert tune(*args) == 0
    notes = capsys.readouterr().err
    assert "continuing from step" in notes and "trial 1 of 2" not in notes
    assert (first / "trial.json").exists() and not list(out.rglob(".partial-*"))
    assert main(["train", str(second / "config.toml"), "--out", str(tmp_path / "unbroken")]) == 0
    assert_same_weights(second, tmp_path / "unbroken")
