"""The model that ships in the package."""

import json

import pytest

import kerasnli
from kerasnli.analysis.evaluation import evaluate
from kerasnli.cli import main
from kerasnli.storage import manifest


def test_predict_needs_no_run(capsys):
    assert main(["predict", "A dog runs on the beach.", "An animal is outside.", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == "entailment"


def test_it_is_within_20_mb():
    files = [path for path in manifest.SHIPPED_RUN.rglob("*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in files) <= 20_000_000


def test_compacting_kept_its_accuracy(real_data):
    trained = manifest.read_json(manifest.SHIPPED_RUN, manifest.SUMMARY)["best_dev_accuracy"]
    score = evaluate(kerasnli.load(), real_data / "snli" / "dev.jsonl.gz")
    assert score["accuracy"] == pytest.approx(trained, abs=0.002)
