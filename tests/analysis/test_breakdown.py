import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.analysis.breakdown import by_kind, by_length, confident_errors
from tests.analysis.synthetic import outcomes_of, random_outcomes


@given(st.lists(st.tuples(st.integers(1, 512), st.booleans()), min_size=1))
def test_length_bins_hold_each_pair_once(pairs):
    lengths, correct = np.array(pairs).T
    bins = by_length(lengths, correct)["bins"]
    assert len(bins) <= 11 and sum(b["n"] for b in bins) == len(pairs)
    for b in bins:
        inside = [right for length, right in pairs if b["low"] <= length <= b["high"]]
        assert b["accuracy"] == (sum(inside) / len(inside) if inside else None)


def test_one_long_sentence_does_not_widen_the_bins():
    bins = by_length(np.array([5, 6] * 100 + [400]), np.ones(201, bool))["bins"]
    assert [(b["low"], b["high"], b["n"]) for b in bins] == [(5, 5, 100), (6, 6, 100), (7, 400, 1)]


def test_kinds():
    rows = [
        ("The otter paints a lantern", "the Otter paints -LRB- ! -RRB-", 0),
        ("an otter follows a robot", "a robot follows an otter", 2),
        ("he paints", "She does n't sing", 1),
        ("it " * 24 + "hums", "Nora knots theirs", 0),
        ("it " * 23 + "hums", "?", 0),
    ]
    kinds = by_kind(outcomes_of(*zip(*rows, strict=True), [[0.8, 0.1, 0.1]] * len(rows)))
    assert {name: (kind["n"], kind["accuracy"]) for name, kind in kinds.items()} == {
        "high_overlap": (2, 0.5),
        "high_overlap_not_entailed": (1, 0),
        "pronoun": (2, 0.5),
        "long_premise": (1, 1),
        "long_hypothesis": (0, None),
        "negation": (1, 0),
    }


def test_errors_are_the_surest_wrong_pairs():
    outcomes = random_outcomes(200)
    errors = confident_errors(outcomes)
    wrong = outcomes.probabilities[outcomes.probabilities.argmax(axis=1) != outcomes.labels]
    assert [e["confidence"] for e in errors] == sorted(wrong.max(axis=1), reverse=True)[:15]
    assert all(e["premise"] == outcomes.premises[e["index"]] for e in errors)
    assert all(e["label"] != e["predicted"] for e in errors)
