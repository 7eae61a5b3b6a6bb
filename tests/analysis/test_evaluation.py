"""Scoring runs with any labels. Each run is a small untrained model."""

import copy
import json
import re
from types import SimpleNamespace

import numpy as np
import pytest

import kerasnli
from kerasnli import LABELS, InputError, ReadOptions
from kerasnli.analysis.comparison import format_comparison
from kerasnli.analysis.evaluation import compare_runs, evaluate, gather_outcomes
from kerasnli.analysis.metrics import format_score
from kerasnli.analysis.report import write_report
from kerasnli.cli import main
from kerasnli.constants import TWO_WAY
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.runs.scoring import Answers
from tests.support import tiny_config

# What every run answers for a file's four pairs. The first is entailment, but with under a half.
ANSWERS = {
    "entailment": [0.4, 0.1, 0.1, 0.7],
    "neutral": [0.3, 0.8, 0.2, 0.2],
    "contradiction": [0.3, 0.1, 0.7, 0.1],
    "not_entailment": [0.6, 0.9, 0.9, 0.3],
    "no": [0.9, 0.9, 0.2, 0.2],
    "yes": [0.1, 0.1, 0.8, 0.8],
}
THREE = ["entailment", "neutral", "contradiction", "neutral"]
TWO = ["entailment", "not_entailment", "not_entailment", "not_entailment"]


@pytest.fixture(scope="module")
def runs():
    made = {}
    for name, labels in {
        "usual": LABELS,
        "reversed": LABELS[::-1],
        "two": TWO_WAY[::-1],
        "binary": ("no", "yes"),
    }.items():
        config = tiny_config("bow", labels=labels, tracker_units=0)
        pairs = PairSet([Pair("a b", "c", 0), Pair("a", "b c", 1)], labels=labels)
        data = kerasnli.prepare(config, pairs, pairs)
        made[name] = kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor)
    return made


@pytest.fixture
def passes(runs, monkeypatch):
    """Has the runs give `ANSWERS`, and lists the passes that they make."""
    made = []

    def answers(run, pairs, features=False, explain=False):
        made.append(run)
        probabilities = np.array([ANSWERS[name] for name in run.labels], np.float32).T
        return Answers(probabilities, probabilities, [], [])

    monkeypatch.setattr(kerasnli.Run, "answers", answers)
    return made


@pytest.fixture
def write(tmp_path):
    def write(labels):
        rows = "".join(f"a {n}\tb\t{label}\n" for n, label in enumerate(labels))
        (tmp_path / "pairs.tsv").write_text(f"premise\thypothesis\tlabel\n{rows}")
        return tmp_path / "pairs.tsv"

    return write


def test_a_run_is_scored_on_its_own_labels(runs, write):
    labels = ["yes", "no", "yes", "yes"]
    score = evaluate(runs["binary"], write(labels))
    predictions = runs["binary"].predict([f"a {n}" for n in range(4)], "b")
    found = list(zip(labels, (prediction.label for prediction in predictions), strict=True))
    assert score["confusion"] == [
        [found.count((a, b)) for b in ("no", "yes")] for a in ("no", "yes")
    ]
    assert list(score["per_class"]) == ["no", "yes"] and "two_way" not in score


@pytest.mark.parametrize("name", ["usual", "reversed"])
def test_two_way_file_collapses_the_likeliest_label(name, runs, passes, write):
    score = evaluate(runs[name], write(TWO))
    assert list(score["per_class"]) == list(TWO_WAY)
    assert (score["confusion"], score["two_way"]) == ([[1, 0], [1, 2]], True)
    assert "entailment against the rest" in format_score(score)


def test_two_way_run_needs_no_collapse(runs, passes, write):
    score = evaluate(runs["two"], write(TWO))
    assert score["accuracy"] == 0.5 and "two_way" not in score


def test_two_way_report_agrees_with_evaluate_after_one_pass(runs, passes, write, tmp_path):
    outcomes = gather_outcomes(runs["usual"], write(TWO), ReadOptions(), [])
    assert len(passes) == 1
    numbers = write_report(outcomes, tmp_path / "report.html")
    assert evaluate(runs["usual"], write(TWO)).items() <= numbers.items()
    assert "entailment against the rest" in (tmp_path / "report.html").read_text()
    bins = numbers["calibration"]["bins"]
    assert (bins[0]["confidence"], bins[0]["accuracy"]) == (pytest.approx(0.4), 1)
    assert numbers["calibration"]["log_loss"] == pytest.approx(-np.log(0.4 * 0.9 * 0.9 * 0.3) / 4)


def test_runs_are_compared_by_label_name(runs, passes, write):
    chosen = {name: runs[name] for name in ("reversed", "usual")}
    result = compare_runs(chosen, write(THREE), ReadOptions())
    assert [run["accuracy"] for run in result["runs"].values()] == [0.75, 0.75]
    assert "against the rest" not in format_comparison(result)

    result = compare_runs({"two": runs["two"], **chosen}, write(TWO), ReadOptions())
    assert [run["accuracy"] for run in result["runs"].values()] == [0.5, 0.75, 0.75]
    assert result["two_way"] and "against the rest" in format_comparison(result)


@pytest.mark.parametrize(
    ("other", "message"),
    [("binary", "usual has entailment,.*binary has no,yes"), ("two", "not_entailment,entailment")],
)
def test_runs_that_cannot_be_matched_are_refused(other, message, runs, passes, write):
    with pytest.raises(InputError, match=message):
        compare_runs({"usual": runs["usual"], other: runs[other]}, write(THREE), ReadOptions())
    assert not passes


def test_labels_flag_may_only_repeat_the_runs(runs, passes, write, tmp_path, capsys):
    path = write(["no", "no", "yes", "no"])
    with pytest.raises(InputError, match="--labels is yes,no, but the run has the labels no,yes"):
        evaluate(runs["binary"], path, ReadOptions(labels="yes,no"))
    runs["binary"].save(tmp_path / "run")
    command = ["evaluate", str(path), "--run", str(tmp_path / "run"), "--json", "--labels"]
    assert main([*command, ",".join(LABELS)]) != 0
    assert re.search("--labels is entailment.* has the labels no,yes", capsys.readouterr().err)
    assert main([*command, "No,Yes"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] == 0.75


def test_a_runs_own_label_map_applies_unless_the_user_or_the_file_says_otherwise(runs, passes):
    def trained_with(**reading):
        run = copy.copy(runs["usual"])
        run.model = SimpleNamespace(config=run.config.replace(**reading))
        return run

    def rows(order):
        return [("a", "b", order.index(name)) for name in (*THREE[:3], "entailment")]

    class Named(list):  # As a Hugging Face dataset is.
        features = {"premise": 0, "hypothesis": 0, "label": SimpleNamespace(names=LABELS)}

    named = Named(dict(zip(Named.features, row, strict=True)) for row in rows(LABELS))
    mapped = trained_with(label_map="0=contradiction,1=neutral,2=entailment")
    for run in (mapped, trained_with(label_order=LABELS[::-1])):
        assert evaluate(run, rows(LABELS[::-1]))["accuracy"] == 1
        assert evaluate(run, rows(LABELS), ReadOptions(label_order=LABELS))["accuracy"] == 1
        assert evaluate(run, named)["accuracy"] == 1
    with pytest.raises(InputError, match="a and b were trained with different label maps"):
        compare_runs({"a": mapped, "b": trained_with(label_map="0=n")}, named, ReadOptions())
