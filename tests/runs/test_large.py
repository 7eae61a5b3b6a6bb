"""The run "large", whose head ships in the package and whose leaves are downloaded."""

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

PREMISE = "The inspector questioned the clerk."
HYPOTHESES = ["The clerk was questioned by the inspector.", "The clerk questioned the inspector."]


@pytest.fixture(scope="module")
def large(real_leaves):
    return kerasnli.load("large")


def test_its_head_is_whole_and_within_5_mb():
    manifest.check_files(manifest.LARGE_RUN)
    assert sum(path.stat().st_size for path in manifest.LARGE_RUN.rglob("*")) <= 5_000_000


def test_it_records_which_leaves_it_needs():
    described = manifest.Manifest.read(manifest.LARGE_RUN)
    assert described.config.leaves == DEFAULT_LEAVES
    assert described.leaves.revision
    assert len(described.leaves.digests["model.safetensors"]) == 64


def test_offline_it_says_what_to_fetch(tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "kerasnli", "predict", "a", "b", "--run", "large"]
    ended = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert ended.returncode == 2
    assert all(part in ended.stderr for part in (DEFAULT_LEAVES, "model.safetensors", "--leaves"))


def test_it_knows_who_did_what(large):
    entailed, swapped = large.predict(PREMISE, HYPOTHESES)
    assert entailed.label == "entailment"
    assert swapped.label != "entailment"


@pytest.mark.slow  # The presets' tests export a tiny one.
def test_its_export_answers_as_it_does(large, tmp_path):
    serve = tf.saved_model.load(str(large.export(tmp_path))).signatures["serving_default"]
    served = serve(premise=tf.constant([PREMISE] * 2), hypothesis=tf.constant(HYPOTHESES))
    own = [list(answer.probabilities.values()) for answer in large.predict(PREMISE, HYPOTHESES)]
    np.testing.assert_allclose(served["probabilities"], own, atol=1e-4)


def test_a_copy_of_it_has_a_parser_of_its_own(large, tmp_path):
    large.save(tmp_path / "copy")
    digests = json.loads((tmp_path / "copy" / manifest.MANIFEST).read_text())["digests"]
    assert "parser/weights.npz" in digests
