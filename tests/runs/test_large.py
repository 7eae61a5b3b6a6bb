"""The run "large", whose adapters ship in the package and whose checkpoint is downloaded."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.storage import manifest
from tests import support

PREMISE = "The inspector questioned the clerk."
HYPOTHESES = ["The clerk was questioned by the inspector.", "The clerk questioned the inspector."]


@pytest.fixture(scope="module")
def large(real_leaves):
    return kerasnli.load()


def test_it_is_whole_and_within_5_mb():
    manifest.check_files(manifest.LARGE_RUN)
    assert sum(path.stat().st_size for path in manifest.LARGE_RUN.rglob("*")) <= 5_000_000


def test_it_records_which_leaves_it_needs():
    described = manifest.Manifest.read(manifest.LARGE_RUN)
    assert described.config.leaves == DEFAULT_LEAVES
    assert described.leaves.revision
    assert len(described.leaves.digests["model.safetensors"]) == 64


def test_offline_it_says_what_to_fetch(tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "kerasnli", "predict", "a", "b"]
    ended = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert ended.returncode == 2
    assert all(part in ended.stderr for part in (DEFAULT_LEAVES, "model.safetensors", "--leaves"))


def test_it_knows_who_did_what(large):
    entailed, swapped = large.predict(PREMISE, HYPOTHESES)
    assert entailed.label == "entailment"
    assert swapped.label != "entailment"


def test_it_is_as_accurate_as_it_was_on_the_first_500_pairs_of_multinli(large, real_data):
    pairs = kerasnli.read_pairs(real_data / "multinli/dev_matched.jsonl.gz").pairs[:500]
    found = support.as_array(
        large.predict(*zip(*((p.premise, p.hypothesis) for p in pairs), strict=True))
    )
    labels = np.array([pair.label for pair in pairs])
    assert np.sum(found.argmax(axis=1) == labels) == pytest.approx(436, abs=4)  # For int8.
    alone = [large.predict(p.premise, p.hypothesis)[0] for p in pairs[:10]]
    np.testing.assert_allclose(support.as_array(alone), found[:10], atol=1e-5)


def test_it_gets_the_hard_cases_right(large, real_data):
    if not (cases := real_data.with_name("cases")).is_dir():
        pytest.skip("there is no folder of cases beside the data")
    for line in (cases / "passages.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        label = large.check(row["passage"], row["claim"])[0].label
        assert row["label"] in (label, "supported" if label == "entailment" else "unsupported"), row
    for row in map(json.loads, (cases / "pairs.jsonl").read_text(encoding="utf-8").splitlines()):
        assert large.predict(row["premise"], row["hypothesis"])[0].label == row["label"]


def test_it_names_the_wrong_phrase_of_an_answer(large):
    passage = "The ferry leaves Oban at nine. A ticket costs five pounds, and dogs travel free."
    (verdict,) = large.check(passage, "Dogs travel free [1]. The ferry leaves Oban at noon.")
    assert verdict.support == 0.5
    (phrase,) = verdict.sentences[1].unsupported
    assert phrase.text in ("noon", "at noon")


def test_check_does_not_confirm_what_a_passage_denies(large):
    denied = {
        "The inspectors found no evidence that\nNorvale dumped waste.": "Norvale dumped waste.",
        "Nobody in the sales dept. received a bonus in March.": "Someone got a bonus in March.",
    }
    assert all(large.check(*row)[0].label != "entailment" for row in denied.items())
    (verdict,) = large.check(["The ferry runs daily.", "It takes cars."], "Cars can use the ferry.")
    assert verdict.label == "entailment"


def test_an_amount_supports_a_looser_bound_and_a_threshold_does_not(large):
    passage = "The appeal raised $80. Gifts over $50 are matched by the council."
    verdicts = large.check(passage, ["The appeal raised over $25.", "Gifts over $25 are matched."])
    assert [verdict.label == "entailment" for verdict in verdicts] == [True, False]


def test_a_figure_may_be_written_another_way(large):
    passage = "The desk closes at 17:00. The annual fee is 50 euros."
    claims = [
        "The desk closes at 5 pm.",
        "The fee is €50.",
        "It closes at 5 am.",
        "The fee is $50.",
    ]
    passed = [verdict.label == "entailment" for verdict in large.check(passage, claims)]
    assert passed == [True, True, False, False]


def test_a_text_that_is_dense_in_pieces_is_read_in_parts(large):
    dense = " ".join(
        "".join(word) for word in np.random.default_rng(0).choice([*"zqxjv"], (200, 5))
    )
    assert large.preprocessor.sizes([dense])[0] > 512
    (verdict,) = large.check(f"{dense}. The gene is from barley.", "The gene is from barley.")
    assert verdict.label == "entailment" and large.classify(dense, "a,b")


@pytest.mark.slow  # The presets' tests export a tiny one.
def test_its_export_answers_as_it_does(large, tmp_path):
    serve = tf.saved_model.load(str(large.export(tmp_path))).signatures["serving_default"]
    served = serve(premise=tf.constant([PREMISE] * 2), hypothesis=tf.constant(HYPOTHESES))
    own = support.as_array(kerasnli.load(precision="float32").predict(PREMISE, HYPOTHESES))
    np.testing.assert_allclose(served["probabilities"], own, atol=1e-4)


def test_a_copy_of_it_has_a_parser_of_its_own(large, tmp_path):
    large.save(tmp_path / "copy")
    digests = json.loads((tmp_path / "copy" / manifest.MANIFEST).read_text())["digests"]
    assert "parser/weights.npz" in digests
