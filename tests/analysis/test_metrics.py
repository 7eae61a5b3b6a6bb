import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from kerasnli.analysis.metrics import calibration, format_score, score
from kerasnli.constants import LABELS
from kerasnli.errors import InputError


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=40))
def test_score_agrees_with_scikit_learn_and_scipy(pairs):
    labels, predicted = np.array(pairs).T
    result = json.loads(json.dumps(score(labels, predicted), allow_nan=False))
    hits, classes = int((labels == predicted).sum()), [0, 1, 2]
    assert (result["accuracy"], result["n"]) == (hits / len(pairs), len(pairs))
    wilson = stats.binomtest(hits, len(pairs)).proportion_ci(method="wilson")
    assert result["interval"] == pytest.approx(list(wilson))
    confusion = reference.confusion_matrix(labels, predicted, labels=classes)
    assert result["confusion"] == confusion.tolist()
    expected = reference.precision_recall_fscore_support(
        labels, predicted, labels=classes, zero_division=0
    )
    for key, values in zip(("precision", "recall", "f1", "support"), expected, strict=True):
        assert [result["per_class"][name][key] for name in LABELS] == pytest.approx(values)


@pytest.mark.parametrize(
    ("labels", "predicted", "message"),
    [
        ([], [], "no labelled pairs"),
        ([0, 1], [0], "one prediction for each label"),
        ([-1], [0], "unknown label -1"),
        ([0], [3], "unknown prediction 3"),
    ],
)
def test_score_refuses_what_it_cannot_score(labels, predicted, message):
    with pytest.raises(InputError, match=message):
        score(np.array(labels), np.array(predicted))


def test_format_score():
    result = score(np.array([0, 1, 2, 2]), np.array([0, 1, 1, 2]))
    assert "skipped" not in format_score(result)
    lines = [" ".join(line.split()) for line in format_score({**result, "skipped": 2}).split("\n")]
    assert lines[0] == "accuracy 75.00% (95% interval 30.06% to 95.44%) on 4 pairs, 2 rows skipped"
    assert "neutral 0.500 1.000 0.667 1" in lines
    assert lines[-1] == "contradiction 0 1 1"


def test_calibration_of_a_worked_example():
    probabilities = np.array([[0.95, 0.05, 0], [1, 0, 0], [0.2, 0.55, 0.25], [0.2, 0.55, 0.25]])
    result = calibration(np.array([0, 0, 1, 2]), probabilities)
    bins = [(b["low"], b["high"], b["n"], b["accuracy"]) for b in result["bins"]]
    assert bins == [(0.5, 0.6, 2, 0.5), (0.9, 1.0, 2, 1.0)]
    assert result["ece"] == pytest.approx((0.05 + 0.025) / 2)
    assert result["log_loss"] == pytest.approx(-np.log(0.95 * 0.55 * 0.25) / 4)


def test_calibration_is_finite_for_a_certain_error():
    result = calibration(np.array([1]), np.array([[1.0, 0, 0]]))
    assert (result["ece"], result["log_loss"]) == pytest.approx((1, -np.log(1e-7)))


def test_calibration_refuses_nan():
    with pytest.raises(InputError, match="not finite"):
        calibration(np.array([1]), np.full((1, 3), np.nan))
