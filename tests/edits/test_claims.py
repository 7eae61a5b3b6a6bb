"""The claims that are made by rule."""

import operator
import re
from functools import partial

import pytest

from pipelines.claims import (
    bounds,
    copies,
    dialogues,
    nested,
    public,
    quantities,
    records,
    thinned,
    thresholds,
)
from pipelines.claims.rows import NO, YES, made, row, wrong

ARTICLES = [
    [
        "The mayor of Tarnby, who is retiring, opened 3 schools in March.",
        "The harbour office said that traffic rose after the storm.",
        "Engineers from Holt were paid 40 pounds for the survey.",
    ],
    ["A choir was founded in Lewes.", "Its leader has written 12 songs for the festival."],
]
MAKERS = [
    records.record_claims,
    records.hours_claims,
    records.review_claims,
    records.list_claims,
    dialogues.dialogue_claims,
    quantities.quantity_claims,
    partial(copies.copied_claims, articles=ARTICLES),
    thresholds.threshold_claims,
    bounds.tally_claims,
    bounds.counted_claims,
    partial(bounds.rewritten_claims, sentences=ARTICLES[0]),
    partial(nested.nested_claims, remarks=ARTICLES[1]),
]
COMPARISONS = {
    "": operator.eq,
    "at least": operator.ge,
    "at most": operator.le,
    **dict.fromkeys(["more than", "over", "above", "upwards of"], operator.gt),
    **dict.fromkeys(["less than", "fewer than", "under", "below"], operator.lt),
}


def test_marks_become_spans():
    found = row("", f"{wrong('two')} cats ate {wrong('hay')}.", NO)
    assert [found["claim"][slice(*span)].lower() for span in found["spans"]] == ["two", "hay"]
    assert found["claim"].lower() == "two cats ate hay."


@pytest.mark.parametrize("maker", MAKERS)
def test_just_the_wrong_claims_have_spans_and_the_rows_are_the_same_each_time(maker):
    rows = made(maker, 200, "test")
    assert rows == made(maker, 200, "test")
    assert all(bool(each["spans"]) == (each["label"] != YES) for each in rows)
    assert 60 < sum(each["label"] == YES for each in rows) < 140


def test_a_bound_on_a_count_has_the_label_that_arithmetic_gives():
    checked = 0
    for each in made(quantities.quantity_claims, 4000, "test"):
        said = re.search(r"employs ([\d,]+) people", each["passage"])
        claimed = re.fullmatch(r"\w+ has ([a-z ]+) ([\d,]+) employees\.", each["claim"])
        if said and claimed:
            value, bound = (int(text.replace(",", "")) for text in (said[1], claimed[2]))
            is_floor = claimed[1] in ("more than", "over", "at least", "above")
            assert value != bound and (each["label"] == YES) == (is_floor == (value > bound))
            checked += 1
    assert checked > 20


@pytest.mark.parametrize("amount", ["1", "10", "0.5", "99.9", "1,200", "305,617"])
def test_a_bound_in_a_real_sentence_has_the_label_that_arithmetic_gives(amount):
    maker = partial(bounds.rewritten_claims, sentences=[f"The fund raised ${amount} overall."])
    for each in made(maker, 400, "test"):
        words, bound = re.fullmatch(
            r"The fund raised (.*?) ?\$(\S+) overall\.", each["claim"]
        ).groups()
        holds = COMPARISONS[words](*(float(text.replace(",", "")) for text in (amount, bound)))
        assert each["label"] == (YES if holds else NO)


def test_a_count_of_names_has_the_label_that_counting_gives():
    numbers = ["one", "two", "three", "four", "five", "six"]
    for each in made(bounds.counted_claims, 400, "test"):
        names = len(re.split(", | and ", each["passage"]))
        words, number = re.search(r"(?:has|by) (.*?) ?(\w+) \w+\.", each["claim"]).groups()
        assert (each["label"] == YES) == COMPARISONS[words](names, numbers.index(number) + 1)


def test_a_wrong_threshold_covers_more_cases_than_the_rule():
    for each in made(thresholds.threshold_claims, 400, "test"):
        rule, claim = (int(re.sub(r"\D", "", each[side])) for side in ("passage", "claim"))
        is_floor = bool(re.search(r" (?:over|more than|above|at least) \D?\d", each["claim"]))
        assert (each["label"] == YES) == (rule == claim)
        assert rule == claim or is_floor == (claim < rule)


def test_a_thinned_passage_loses_the_evidence_for_the_span_and_keeps_the_rest():
    kept, gone = "The museum is free.", "Guided tours start at noon."
    source = {"passage": f"{kept} {gone}", "claim": "The free museum has guided tours at noon."}
    for each in made(partial(thinned.thinned_claim, supported=[source]), 10, "test"):
        assert (each["passage"], each["label"]) == (kept, "neutral")
        assert [each["claim"][slice(*span)] for span in each["spans"]] == ["guided tours at noon"]


def test_a_correction_shows_the_wrong_words():
    claims = {
        "model": "Rail staff strike for a fourth day.",
        "corrected": "Rail staff strike for a day.",
    }
    rows = [{"passage": "p", "claim": claim, "kind": kind} for kind, claim in claims.items()]
    assert public.with_corrections(rows)[0]["spans"] == [[24, 30]]
