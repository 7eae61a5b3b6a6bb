import contextlib
import csv
import errno
import json
import logging
import os
import shutil
import signal
import subprocess
import sys

import pytest
import tensorflow as tf

from kerasnli import RunConfig, load
from kerasnli.cli import main
from kerasnli.config import read_toml
from kerasnli.errors import DivergedError
from kerasnli.files import remove
from kerasnli.storage.arrays import write_arrays
from kerasnli.storage.manifest import Manifest
from kerasnli.tuning import results, search, tuner
from kerasnli.tuning.records import SearchFolder
from kerasnli.tuning.space import PAPER_SPACE
from tests.tuning.commands import ROOT, assert_same_weights, read, tune, write_space

pytestmark = pytest.mark.xdist_group("search")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Leaves out the slow steps that `two_trials` and the tests of memory and plots go through."""
    monkeypatch.setattr(tuner, "released", contextlib.nullcontext)
    monkeypatch.setattr(results, "write_plot", lambda *_: None)


@pytest.fixture
def script(two_trials, monkeypatch):
    """Replaces training by a list of accuracies and errors, and returns the configs it is given."""

    def script(outcomes):
        outcomes, configs = iter(outcomes), []

        def train(config, out, *_, **__):
            configs.append(config)
            trained = SearchFolder(two_trials / "out").trial(1)
            shutil.copytree(trained, out, ignore=shutil.ignore_patterns("trial.json"))
            (out / "config.toml").write_text(config.to_toml())
            (out / "logs" / f"events.out.tfevents.{out.name}").write_text(out.name)
            arrays = Manifest.read(out).read_weights(out)
            own = Manifest.write(out, config, config.vector_width, {})
            write_arrays(out / "weights.npz", arrays, own.mark)
            if isinstance(outcome := next(outcomes), Exception):
                raise outcome
            return {"best_dev_accuracy": outcome, "steps": 1, "training_seconds": 1.0}

        monkeypatch.setattr(tuner, "train", train)
        return configs

    return script


def test_a_search_from_before_its_preset_changed_goes_on_as_it_began(settings, tmp_path, script):
    configs = script([0.5, 0.6])
    space = write_space(tmp_path, {**settings, "model": "bow"}, {"l2": {"values": [0.0, 0.1]}})
    assert tune(space, "--no-curved-start", "--trials", 1, "--out", tmp_path / "out") == 0
    assert tune(space, "--trials", 2, "--out", tmp_path / "out") == 0
    assert [config.curved_start for config in configs] == [False, False]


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


def test_the_winner_is_scored_on_a_test_file(moved, settings, script, capsys):
    script([])
    assert tune(*moved, "--test", settings["dev"]) == 0
    summary = read(moved[-1] / "summary.json")
    assert summary["test_accuracy"] == pytest.approx(summary["best_dev_accuracy"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split()[:3] == ["trial", "dev_accuracy", "learning_rate"]
    assert lines[4] == "trials: 2 done, 0 failed, 2 asked for"
    assert "test accuracy" in lines[5]


def test_more_trials_extend_a_search_as_if_asked_for_at_once(moved, tmp_path, script):
    added = script([0.0] * 8 + [1.0, 0.0])
    assert tune(*moved, "--trials", 12) == 0
    assert read_toml(moved[-1] / "best" / "config.toml")["l2"] == added[8].l2
    at_once = script([0.5] * 12)
    assert tune(moved[0], "--out", tmp_path / "new") == 0
    assert added == at_once[2:]
    assert len(set(at_once)) == 12


def test_failures_do_not_end_a_search_and_only_the_best_keep_weights(settings, tmp_path, script):
    script([DivergedError()] * 4 + [0.5, 0.1, 0.7, 0.6, 0.7])
    assert tune(write_space(tmp_path, settings), "--trials", 9, "--out", tmp_path / "out") == 0
    summary = read(tmp_path / "out" / "summary.json")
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


def test_a_search_of_failures_has_no_winner(settings, tmp_path, script, capsys):
    script([DivergedError()] * 2)
    assert tune(write_space(tmp_path, settings), "--trials", 2, "--out", tmp_path / "out") == 2
    assert "all 2 trials failed (diverged)" in capsys.readouterr().err
    assert not (tmp_path / "out" / "best").exists()


@pytest.mark.parametrize(
    "error",
    [
        tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor with shape[9]"),
        tf.errors.ResourceExhaustedError(None, None, "failed to allocate memory [Op:AddV2]"),
        tf.errors.ResourceExhaustedError(None, None, "Out of memory while trying to allocate 9"),
        tf.errors.InternalError(None, None, "cuMemAlloc: CUDA_ERROR_OUT_OF_MEMORY"),
        tf.errors.InternalError(None, None, "Failed copying: Dst tensor is not initialized."),
        MemoryError(),
    ],
)
def test_a_trial_that_runs_out_of_memory_fails_alone(moved, script, error):
    script([error])
    assert tune(*moved, "--trials", 3) == 0
    assert SearchFolder(moved[-1]).records()[-1].failure == "out of memory"


def test_a_full_disk_stops_the_search_and_fails_no_trial(moved, script, capsys):
    script([OSError(errno.ENOSPC, "No space left on device")])
    assert tune(*moved, "--trials", 4) == 2
    assert "No space left" in capsys.readouterr().err
    shutil.rmtree(SearchFolder(moved[-1]).trial(3))
    script([tf.errors.ResourceExhaustedError(None, None, "/ROOM/logs; No space left on device")])
    assert tune(*moved, "--trials", 4) == 2
    assert len(SearchFolder(moved[-1]).records()) == 2


def test_a_space_of_as_many_points_as_trials_is_searched_whole(settings, tmp_path, script, capsys):
    tables = {"mlp_layers": {"min": 1, "max": 3}, "l2": {"values": [0, 0.1, 0.2, 0.3]}}
    configs = script([0.5] * 12)
    assert tune(write_space(tmp_path, settings, tables), "--out", tmp_path / "out") == 0
    assert len(set(configs)) == 12 and "gave only" not in capsys.readouterr().err


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_users_files_outlive_a_new_winner_and_pruning(moved, script):
    folder = SearchFolder(moved[-1])
    best, old = folder.path / "best", folder.trial(folder.published())
    own = ["notes.txt", ".hidden", "export/1/saved_model.pb", "logs/mine", "parser/mine"]
    for path in (place / name for place in (best, old) for name in own):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    (best / "config.toml").write_text("edited")
    shutil.copytree(old, old.with_name("001-copy"))

    script([0.97, 0.98, 0.99])
    assert tune(*moved, "--trials", 5) == 0
    assert read(folder.path / "summary.json")["trials_done"] == 5
    mine = dict.fromkeys(own, b"mine")
    assert files_in(best) == {**files_in(folder.trial(5)), **mine, "config.toml.kept-1": b"edited"}
    assert files_in(old).items() >= mine.items() and not (old / "weights.npz").exists()


@pytest.mark.parametrize("lost", ["", "weights.npz", "run.json", "trial.json", "logs"])
def test_a_missing_or_incomplete_best_is_restored(moved, script, lost):
    script([])
    whole = files_in(moved[-1] / "best")
    remove(moved[-1] / "best" / lost)
    assert tune(*moved) == 0
    assert files_in(moved[-1] / "best") == whole


def test_a_damaged_best_is_restored_but_never_from_a_damaged_trial(moved, script, capsys):
    script([])
    folder = SearchFolder(moved[-1])
    best, winner = folder.path / "best", folder.trial(folder.published())
    whole = (best / "weights.npz").read_bytes()
    for place in (best, winner):
        (place / "weights.npz").write_bytes(whole[:100])
        assert tune(*moved) == 0
        assert (best / "weights.npz").read_bytes() == whole
    shutil.rmtree(best)
    assert tune(*moved) == 2
    assert "delete it to train it again" in capsys.readouterr().err


def test_the_chief_hides_the_gpus_from_itself_before_it_reads(moved, settings, monkeypatch):
    calls, read_source = [], search.read_source
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda *args: calls.append(args))
    monkeypatch.setattr(
        search, "read_source", lambda *a, **k: calls.append("read") or read_source(*a, **k)
    )
    environment = dict(os.environ)
    assert tune(*moved, "--workers", 1, "--test", settings["dev"]) == 0
    assert calls == [([], "GPU"), "read"] and os.environ == environment
    assert tune(*moved) == 0 and len(calls) == 2


def test_a_flag_fixes_a_setting_of_the_space(settings, tmp_path, script):
    configs = script([0.5] * 2)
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
def test_mistakes_are_refused_before_any_trial(moved, script, capsys, flags, message):
    configs = script([])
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
        ("search.json", json.dumps({"format_version": 99}), "Upgrade kerasnli"),
        ("search.json", "{", "the search in {} is damaged"),
        ("search.json", "[]", "the search in {} is damaged"),
        ("trials/002/trial.json", '{"number": 2, "values": {}}', "damaged"),
        ("trials/001/trial.json", "[]", "damaged"),
    ],
)
def test_a_newer_or_damaged_search_is_refused(moved, capsys, name, content, message):
    (moved[-1] / name).write_text(content)
    assert tune(*moved) == 2
    assert message.format(moved[-1]) in capsys.readouterr().err


def test_what_is_not_said_again_stays_as_it_was(settings, tmp_path, script, capsys):
    configs, out = script([0.5] * 3), tmp_path / "out"
    space = write_space(tmp_path, settings, {"l2": {"min": 0.25, "max": 0.5}})
    assert tune(space, "--learning-rate", 2.5e-3, "--trials", 1, "--out", out) == 0
    assert tune(space, "--trials", 2, "--out", out) == 0
    assert tune("--model", "bow", "--trials", 3, "--out", out) == 0
    assert [config.learning_rate for config in configs] == [2.5e-3] * 3
    assert len({config.l2 for config in configs if config.l2 >= 0.25}) == 3

    for flags, message in [
        ([space, "--learning-rate", 8e-3], "learning_rate was 0.0025 and is now 0.008"),  # bow's.
        (["--model", "bow", "--l2", 0.3], "and is now 0.3"),
    ]:
        assert tune(*flags, "--trials", 4, "--out", out) == 2
        assert message in capsys.readouterr().err


def test_mistakes_are_answered_before_tensorflow_is_imported(moved, tmp_path):
    (tmp_path / "bad.toml").write_text("[space.units]\nvalues = []")
    mistakes = [
        ["--model", "nope", "--out", tmp_path / "new"],
        [tmp_path / "bad.toml", "--out", tmp_path / "new"],
        ["--out", tmp_path],
        [*moved, "--listen", "8470"],
        [*moved, "--join", "8470"],
        [*moved, "--seed", 1],
        [*moved, "--trials", 1],
        [*moved, "--test", "absent.csv"],
    ]
    program = (
        "import json, sys; from kerasnli.cli import main\n"
        "print({main(['tune', *a]) for a in json.load(sys.stdin)}, 'tensorflow' in sys.modules)"
    )
    request = json.dumps([list(map(str, mistake)) for mistake in mistakes])
    shown = subprocess.check_output(
        [sys.executable, "-c", program], input=request, cwd=ROOT, text=True
    )
    assert shown == "{2} False\n"


def test_a_stopped_search_resumes_inside_its_trial(moved, two_trials, monkeypatch, capsys):
    class StopAtAScore(logging.Handler):
        def emit(self, record):
            if record.getMessage().startswith("step 20"):
                signal.raise_signal(signal.SIGTERM)

    second = SearchFolder(moved[-1]).trial(2)
    shutil.rmtree(second)
    with monkeypatch.context() as patch:
        patch.setattr(logging.getLogger("kerasnli.training"), "handlers", [StopAtAScore()])
        assert tune(*moved) == 128 + signal.SIGTERM
    assert not (second / "summary.json").exists()

    (moved[-1] / ".partial-0a1b2c3d-trials.csv").touch()  # As a kill may leave it.
    assert tune(*moved) == 0
    notes = capsys.readouterr().err
    assert "continuing from step" in notes and "trial 1 of 2" not in notes
    assert not list(moved[-1].rglob(".partial-*"))
    assert_same_weights(second, SearchFolder(two_trials / "out").trial(2))
