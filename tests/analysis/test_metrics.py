import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.analysis.metrics import calibration, format_score, score
from kerasnli.constants import LABELS
from kerasnli.errors import InputError


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=40))
def test_score_agrees_with_the_definitions(pairs):
    result = json.loads(json.dumps(score(*np.array(pairs).T), allow_nan=False))
    n, share = len(pairs), np.mean([label == predicted for label, predicted in pairs])
    assert (result["accuracy"], result["n"]) == (share, n)
    low, high = result["interval"]
    assert 0 <= low <= share <= high <= 1 and low < high
    for end in (low, high):  # Wilson's ends are 1.96 of their own standard errors away.
        assert n * (share - end) ** 2 == pytest.approx(3.841459 * end * (1 - end), abs=1e-5)
    counts = np.array([[pairs.count((row, column)) for column in range(3)] for row in range(3)])
    assert result["confusion"] == counts.tolist()
    for index, name in enumerate(LABELS):
        hits, true, claimed = counts[index, index], counts[index].sum(), counts[:, index].sum()
        expected = [hits / max(claimed, 1), hits / max(true, 1), 2 * hits / max(true + claimed, 1)]
        assert list(result["per_class"][name].values()) == pytest.approx([*expected, true])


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


def test_many_labels_give_the_commonest_errors_for_a_matrix():
    names = [f"label{index}" for index in range(13)]
    text = format_score(score(np.array([0, 0, 12, 12, 12]), np.array([0, 1, 3, 3, 12]), names))
    rows = [line.split() for line in text.splitlines()]
    assert rows[-2:] == [["label12", "label3", "2"], ["label0", "label1", "1"]]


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
