"""Searches on a user's own labels and files."""

import json
from pathlib import Path

import pytest

from kerasnli import load
from kerasnli.tuning import results
from tests.tuning.commands import read, tune, write_space

pytestmark = pytest.mark.xdist_group("search")

ONE_RATE = {"learning_rate": {"values": [1e-2]}}


@pytest.fixture(autouse=True)
def no_plot(monkeypatch):
    monkeypatch.setattr(results, "write_plot", lambda *_: None)


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write(path, rows, labels):
    path.write_text("".join(json.dumps({**r, "label": labels[r["label"]]}) + "\n" for r in rows))
    return path


def test_a_search_with_its_own_labels_several_files_and_no_dev(settings, tmp_path, capsys):
    rows, labels, out = rows_of(settings["train"]), ["yes", "no", "no"], tmp_path / "out"
    first = write(tmp_path / "first.jsonl", rows[:100], labels)
    second = write(tmp_path / "second.jsonl", rows[100:], labels)
    sizes = {name: value for name, value in settings.items() if name not in ("train", "dev")}
    space, files = write_space(tmp_path, sizes, ONE_RATE), ["--train", first, "--train", second]
    assert tune(space, *files, "--labels", "no,yes", "--trials", 1, "--out", out) == 0
    assert "held out for dev" in capsys.readouterr().err

    assert tune(space, "--test", second, "--trials", 1, "--out", out) == 0
    best = load(out / "best")
    assert best.labels == ("no", "yes")
    found = best.predict(*([row[side] for row in rows[100:]] for side in ("premise", "hypothesis")))
    right = [p.label == labels[row["label"]] for p, row in zip(found, rows[100:], strict=True)]
    assert read(out / "summary.json")["test_accuracy"] == pytest.approx(sum(right) / 60)

    assert tune(space, "--labels", "yes,no", "--trials", 1, "--out", out) == 2
    assert "labels was ['no', 'yes']" in capsys.readouterr().err


def test_a_two_way_file_scores_a_three_way_winner(moved, settings, tmp_path, capsys):
    rows, labels = rows_of(settings["dev"]), ["entailment", "not_entailment", "not_entailment"]
    assert tune(*moved, "--test", write(tmp_path / "two.jsonl", rows, labels)) == 0
    assert "against the rest" in capsys.readouterr().out
    texts = ([row[side] for row in rows] for side in ("premise", "hypothesis"))
    found = zip(load(moved[-1] / "best").predict(*texts), rows, strict=True)
    right = [(p.label == "entailment") == (row["label"] == 0) for p, row in found]
    summary = read(moved[-1] / "summary.json")
    assert summary["test_two_way"] and summary["test_accuracy"] == pytest.approx(sum(right) / 60)
    assert read(moved[-1] / "search.json")["format_version"] == 3
