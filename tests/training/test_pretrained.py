"""Runs over pretrained leaves, from training to serving."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.errors import InputError
from kerasnli.layers.correction import Correction
from kerasnli.models.pretrained import backbone_states
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.serving.signatures import Signatures
from kerasnli.storage.cache import Cache
from kerasnli.training.kept_states import KeptStates
from tests import support
from tests.backbones import tiny
from tests.cli.running import output_of, read_rows, write_rows

PAIR = ("A dog isn't running.", "The cat sleeps.")
TOO_LONG = ("a " * (tiny.MAX_PIECES - 4), "a a")  # By one piece.


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A folder with leaves, data and a run, whose training was stopped once."""
    folder = tmp_path_factory.mktemp("pretrained")
    tiny.write_checkpoint(folder / "leaves")
    settings = {"units": 8, "mlp_units": 8, "batch_size": 16, "trees": "balanced", "epochs": 2}
    flat, counts = KeptStates._flat, []
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("KERASNLI_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(KeptStates, "_flat", lambda *x: counts.append(len(x[-1])) or flat(*x))
        config = kerasnli.make_config(leaves="leaves", **settings, **support.write_corpus(folder))
        with support.interrupted_at(3):
            kerasnli.train(config, "run")
        kerasnli.train(config, "run")
    return folder, sum(counts)


@pytest.fixture(scope="module")
def run(source):
    return kerasnli.load(source[0] / "run")


def test_each_pair_is_read_once_over_all_epochs_and_a_restart(source):
    assert source[1] == sum(map(len, support.corpus()))


def test_training_starts_from_the_checkpoints_own_answers(source, run):
    pairs = run.preprocessor.encode(support.corpus()[1])
    batch, labels = pairs.load(np.arange(len(pairs)))
    start = json.loads((source[0] / "run" / "history.json").read_text())[0]
    verdicts = backbone_states(run.model.backbone, batch)["verdict"]
    expected = -np.mean(tf.gather(verdicts, labels, batch_dims=1))
    assert start["step"] == 0 and start["dev_loss"] == pytest.approx(expected, abs=1e-4)


def test_kept_states_are_those_that_were_computed(run):
    pairs, rows = run.preprocessor.encode(support.corpus()[1]), np.array([7, 0, 29, 3])
    computed = backbone_states(run.model.backbone, pairs.load(rows)[0])
    for name, kept in KeptStates(pairs, run.model, Cache("leaves")).entries(rows).items():
        np.testing.assert_allclose(kept, computed[name], rtol=1e-3, atol=1e-5)


def test_a_full_disk_is_refused_before_the_work(run, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    with pytest.raises(InputError, match="the states of 30 pairs take .* Set TMPDIR"):
        KeptStates(run.preprocessor.encode(support.corpus()[1]), run.model, Cache("leaves"))


def test_a_teachers_checkpoint_can_be_named_for_a_student_of_word_vectors(source, tmp_path):
    teacher = shutil.copytree(source[0] / "run", tmp_path / "teacher")
    described = json.loads((teacher / "run.json").read_text())
    described["config"]["leaves"] = str(tmp_path / "gone")
    (teacher / "run.json").write_text(json.dumps(described))
    config = support.tiny_config("bow", teacher=teacher)
    with pytest.raises(InputError, match="--leaves FOLDER"):
        kerasnli.prepare(config, *support.corpus())
    data = kerasnli.prepare(config.replace(leaves=source[0] / "leaves"), *support.corpus())
    assert data.train.targets.shape == (96, 3) and not data.preprocessor.pieces


def test_a_long_pair_is_refused_and_never_cut(run):
    assert len(run.predict(TOO_LONG[0], "a")) == 1
    with pytest.raises(InputError, match="has 201 word pieces, and the limit of the leaves is 200"):
        run.predict(*TOO_LONG)
    encoded = run.preprocessor.encode(PairSet([Pair(*TOO_LONG), Pair(*PAIR)]), skip_bad_rows=True)
    expected = support.as_array(run.predict(*PAIR))
    np.testing.assert_allclose(run.probabilities(encoded), expected, atol=1e-6)

    sides = map(tf.constant, zip(TOO_LONG, PAIR, ("", "a"), strict=True))
    served = Signatures(run.model, run.preprocessor).classify(*sides)
    errors = [b"the pair has more than 200 word pieces", b"", b"the premise has no words"]
    assert served["error"].numpy().tolist() == errors
    np.testing.assert_allclose(served["probabilities"][1:2], expected, atol=1e-5)


def test_the_run_finds_its_leaves_or_is_told_where_they_are(source, run, tmp_path):
    leaves = source[0] / "leaves"
    assert Path(run.config.leaves).samefile(leaves)
    moved = leaves.rename(tmp_path / "moved")
    try:
        with pytest.raises(InputError, match="there is no folder .* --leaves FOLDER"):
            kerasnli.load(source[0] / "run")
        printed = output_of(
            "predict", *PAIR, "--json", "--run", source[0] / "run", "--leaves", moved
        )
    finally:
        moved.rename(leaves)
    assert read_rows(printed)[0]["probabilities"] == pytest.approx(
        run.predict(*PAIR)[0].probabilities, abs=1e-5
    )
    other = tiny.write_checkpoint(tmp_path / "other", seed=1)
    with pytest.raises(InputError, match="not the file that the run was trained on"):
        kerasnli.load(source[0] / "run", leaves=other)
    with pytest.raises(InputError, match="not the file that the run was trained on"):
        kerasnli.prepare(
            kerasnli.make_config(init_from=source[0] / "run", leaves=other),
            [(*PAIR, "neutral")] * 2,
            [(*PAIR, "neutral")],
        )


def test_it_is_fine_tuned_to_new_labels(source, tmp_path):
    rows = [
        {"premise": f"A man {n}", "hypothesis": word, "label": word}
        for n in range(16)
        for word in ("dog", "cat")
    ]
    data, out = write_rows(tmp_path / "pets.jsonl", rows), tmp_path / "tuned"
    settings = {"init_from": source[0] / "run", "labels": "dog,cat", "learning_rate": 0.02}
    output_of("train", *support.flags(**settings, train=data, dev=data, epochs=12, out=out))
    assert json.loads((out / "summary.json").read_text())["best_dev_accuracy"] == 1


def test_leaves_go_with_one_model_only():
    assert kerasnli.make_config(leaves="a/b").model == "tree-deberta"
    for settings in ({"model": "spinn"}, {"init_from": "shipped"}):
        with pytest.raises(InputError, match="reads word vectors, so it cannot take --leaves"):
            kerasnli.make_config(**settings, leaves="a/b")


@pytest.mark.parametrize(
    "labels, expected",
    [
        (("Contradiction", "entailment", "neutral"), [0.1, 0.6, 0.3]),
        (("not_entailment", "entailment"), [0.4, 0.6]),
        (("neutral", "contradiction"), [0.75, 0.25]),
        (("entailment", "other"), [0.5, 0.5]),
    ],
)
def test_a_new_head_gives_the_verdict_under_its_own_labels(labels, expected):
    features = tf.concat([[[5.0, -2.0]], tf.math.log([[0.6, 0.3, 0.1]])], axis=1)
    np.testing.assert_allclose(Correction(labels, 4, 1)(features), [expected], rtol=1e-5)


def test_restraint_costs_in_proportion_to_the_correction():
    head = Correction(kerasnli.LABELS, 4, 0, restraint=0.5)
    head.build((None, 3))
    head.denses[0].bias.assign([37.0, -23.0, 7.0])  # What all labels share changes nothing.
    head(tf.zeros([2, 3]), training=True)
    assert float(sum(head.losses)) == pytest.approx(0.5 * 30 * 2**0.5, rel=1e-4)


@pytest.mark.parametrize(("size", "left"), [(0.5, 0), (30, 30 - 0.5**0.5)])
def test_a_restrained_head_scores_without_its_small_corrections(size, left):
    head = Correction(kerasnli.LABELS, 4, 0, restraint=0.5)
    head.build((None, 3))
    head.denses[0].bias.assign([size, -size, 0])
    answer = np.log(head(tf.zeros([1, 3])))[0]
    assert answer[0] - answer[2] == pytest.approx(left, abs=1e-3)
