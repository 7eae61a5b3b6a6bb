import json

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kerasnli.analysis.comparison import compare, format_comparison
from kerasnli.errors import InputError


def compared(both, wins, losses, neither):
    counts = [both, wins, losses, neither]
    runs = {"old": np.repeat([0, 1, 0, 1], counts), "new": np.repeat([0, 0, 1, 2], counts)}
    return compare(np.zeros(sum(counts), int), runs)


def test_interval_matches_the_r_package_propcis():
    paired = compared(227, 132, 107, 678)["comparisons"]["new"]
    assert paired["difference"] == 25 / 1144
    assert paired["interval"] == pytest.approx([-0.00466, 0.04849], abs=1e-5)


def test_p_value_is_the_two_binomial_tails():
    result = compared(1, 1, 7, 12)
    assert result["comparisons"]["new"]["p_value"] == pytest.approx(2 * (1 + 8) / 2**8)
    assert [run["accuracy"] for run in result["runs"].values()] == [8 / 21, 2 / 21]


def test_equal_runs_are_still_uncertain():
    paired = compared(80, 0, 0, 20)["comparisons"]["new"]
    limit = 3.8415 / (100 + 3.8415)  # z^2 / (n + z^2)
    assert paired["interval"] == pytest.approx([-limit, limit], abs=1e-5)
    assert (paired["difference"], paired["p_value"]) == (0, 1)


@given(st.tuples(*[st.integers(0, 30)] * 4).filter(any))
@example((0, 1, 0, 0))
@example((0, 0, 5, 0))
@example((200_000, 0, 0, 0))
def test_interval_holds_the_difference_and_mirrors(counts):
    both, wins, losses, neither = counts
    paired = json.loads(json.dumps(compared(*counts), allow_nan=False))["comparisons"]["new"]
    low, high = paired["interval"]
    assert -1 <= low <= paired["difference"] <= high <= 1 and low < high
    assert compared(both, losses, wins, neither)["comparisons"]["new"]["interval"] == [-high, -low]


def test_every_run_is_compared_with_the_first():
    labels = np.zeros(20, int)
    result = compare(labels, {"a": labels, "b": labels + 1, "c": labels})
    assert {name: c["losses"] for name, c in result["comparisons"].items()} == {"b": 20, "c": 0}
    _, a, b, c, *_ = (line.split() for line in format_comparison(result).splitlines())
    assert (a[-1], b[5], b[-1], c[-1]) == ("baseline", "-100.00", "<0.0001", "1.0000")


def test_names_reach_the_terminal_without_control_codes():
    labels = np.zeros(2, int)
    assert r"a\x1b[2J" in format_comparison(compare(labels, {"a\x1b[2J": labels, "b": labels}))


def test_one_run_is_refused():
    with pytest.raises(InputError, match="two different runs"):
        compare(np.zeros(2, int), {"a": np.zeros(2, int)})
