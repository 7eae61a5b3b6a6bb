import errno
import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.errors import DivergedError, InputError
from kerasnli.storage.manifest import Manifest
from kerasnli.training.callbacks import StepMonitor
from kerasnli.training.course import Course
from tests import support

pytestmark = pytest.mark.xdist_group("trainer")


def config_in(folder):
    return support.tiny_config("bow", **support.write_corpus(folder), epochs=3, patience=0)


@pytest.fixture
def config(tmp_path):
    return config_in(tmp_path)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    kerasnli.train(config_in(folder), folder / "run")
    return folder / "run"


def weights_of(run):
    with np.load(run / "weights.npz") as stored:
        return np.concatenate([stored[name].ravel() for name in stored])


def at_step(monkeypatch, step, action):
    def before(self, batch, logs=None):
        if self.progress.step + 1 == step:
            action(self)

    monkeypatch.setattr(StepMonitor, "on_train_batch_begin", before)


def test_a_run_keeps_its_best_weights_its_history_and_its_logs(config, tmp_path):
    run = tmp_path / "run"
    summary = kerasnli.train(config.replace(max_steps=20, learning_rate=0.05), run)
    history = json.loads((run / "history.json").read_text())
    assert [row["step"] for row in history] == [6, 12, 18, 20] and summary["steps"] == 20
    assert summary["best_dev_accuracy"] == max(row["dev_accuracy"] for row in history)
    dev = support.corpus()[1].pairs
    predictions = kerasnli.load(run).predict([p.premise for p in dev], [p.hypothesis for p in dev])
    right = support.as_array(predictions).argmax(axis=1) == [pair.label for pair in dev]
    assert right.mean() == pytest.approx(summary["best_dev_accuracy"])
    events = [
        e
        for path in (run / "logs").iterdir()
        for e in tf.compat.v1.train.summary_iterator(str(path))
    ]
    steps = {e.step for e in events if any(v.tag == "dev_accuracy" for v in e.summary.value)}
    assert steps == {6, 12, 18, 20}


def test_the_seed_decides_the_run(config, tmp_path, unbroken):
    for name, seed in (("same", 0), ("other", 1)):
        kerasnli.train(config.replace(seed=seed), tmp_path / name)
    np.testing.assert_array_equal(weights_of(tmp_path / "same"), weights_of(unbroken))
    assert not np.allclose(weights_of(tmp_path / "other"), weights_of(unbroken))


def test_it_stops_early_when_dev_stops_improving(config, tmp_path):
    summary = kerasnli.train(
        config.replace(learning_rate=1e-12, epochs=9, patience=2), tmp_path / "r"
    )
    assert (summary["steps"], summary["best_step"], summary["stopped_early"]) == (18, 6, True)


def test_patience_counts_from_the_best_score(config):
    data, scores = kerasnli.prepare(config), [0.5, 0.4, 0.6, 0.6, 0.5]
    ends = [Course(config.replace(patience=p), data).out_of_patience(scores) for p in range(4)]
    assert ends == [False, True, True, False]


def test_a_nan_loss_stops_the_run_and_leaves_the_best_weights(config, tmp_path, monkeypatch):
    at_step(
        monkeypatch,
        8,
        lambda s: s.model.embedding.embeddings.assign(s.model.embedding.embeddings * np.nan),
    )
    with pytest.raises(DivergedError, match="step 8"):
        kerasnli.train(config, tmp_path / "run")
    assert np.isfinite(support.as_array(kerasnli.load(tmp_path / "run").predict("a", "b"))).all()


@pytest.mark.parametrize("step", [4, 6, 18], ids=["inside an epoch", "at its end", "at the last"])
def test_sigint_saves_and_the_run_goes_on_unchanged(config, tmp_path, unbroken, step):
    with support.interrupted_at(step):
        kerasnli.train(config, tmp_path / "run")
    kerasnli.train(config, tmp_path / "run")
    ends = [json.loads((r / "history.json").read_text()) for r in (tmp_path / "run", unbroken)]
    assert [row["loss"] for row in ends[0]] == pytest.approx([row["loss"] for row in ends[1]])
    np.testing.assert_array_equal(weights_of(tmp_path / "run"), weights_of(unbroken))


def test_a_full_disk_leaves_the_last_checkpoint_whole(config, tmp_path, monkeypatch, caplog):
    def full(file, **arrays):
        file.write(b"PK half an archive")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        at_step(patch, 9, lambda _: patch.setattr(np, "savez", full))
        with pytest.raises(OSError, match="No space"):
            kerasnli.train(config, tmp_path / "run", checkpoint_minutes=0)
    with caplog.at_level("INFO", "kerasnli"):
        assert kerasnli.train(config, tmp_path / "run")["steps"] == 18
    assert "continuing from step 8" in caplog.text


def test_an_existing_run_is_never_overwritten(config, tmp_path, unbroken):
    run = shutil.copytree(unbroken, tmp_path / "run")
    summary, before = kerasnli.train(config, run), weights_of(run)
    with pytest.raises(InputError, match="batch_size was 16 and is now 8"):
        kerasnli.train(config.replace(batch_size=8), run)
    moved = (tmp_path / "dev.jsonl").rename(tmp_path / "moved.jsonl")
    assert kerasnli.train(config.replace(dev=moved), run) == summary
    moved.write_text(moved.read_text().replace("neutral", "entailment", 1))
    with pytest.raises(InputError, match="the dev pairs differ"):
        kerasnli.train(config.replace(dev=moved), run)
    with pytest.raises(InputError, match="already holds other files"):
        kerasnli.train(config, tmp_path)
    np.testing.assert_array_equal(weights_of(run), before)


def test_a_start_that_was_cut_short_can_start_again(config, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Manifest, "write", lambda *_: 1 / 0)
        kerasnli.train(config, tmp_path / "run")
    assert kerasnli.train(config, tmp_path / "run")["steps"] == 18


def test_class_weights_even_out_the_labels(config):
    train, dev = support.corpus()
    rows = [(p.premise, p.hypothesis, p.label) for p in train.pairs if p.label or p.line < 30]
    dataset = tf.data.Dataset.from_tensor_slices(tuple(map(list, zip(*rows, strict=True))))
    data = kerasnli.prepare(config, dataset, dev)
    weights = Course(config.replace(balance_classes=True), data).class_weights()
    totals = np.bincount(data.train.corpus.labels) * list(weights.values())
    assert totals == pytest.approx([len(rows) / 3] * 3) and weights[0] > 2
