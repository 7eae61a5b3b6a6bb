import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.errors import InputError
from kerasnli.tasks.passages import MAX_SENTENCE_SIZE, size, split_sentences
from kerasnli.tasks.scoring import MAX_CHARACTERS
from tests.tasks.fakes import WordCounter

PASSAGE = (
    "Minutes\r\n\r\n  The council gathered on Tuesday. Dr. Lee, the treasurer, spoke. "
    "She resigned 🙂.\n- The library stays open\n- Parking costs $2.50 an hour"
)


def sentences(passage):
    return [passage[start:end] for start, end in split_sentences(passage)]


def test_sentences_end_at_stops_headings_and_list_items():
    assert sentences(PASSAGE) == [
        "Minutes",
        "The council gathered on Tuesday.",
        "Dr. Lee, the treasurer, spoke.",
        "She resigned 🙂.",
        "- The library stays open",
        "- Parking costs $2.50 an hour",
    ]
    assert sentences("it rained all\nnight. we slept") == ["it rained all\nnight.", "we slept"]


@given(st.lists(st.sampled_from([*"aB.?\n\r \t“é-1\u00ad🙂", "Word ", "x" * 300])).map("".join))
def test_no_letter_is_lost_and_no_part_is_too_long(passage):
    parts = sentences(passage)
    assert [c for c in "".join(parts) if c.isalnum()] == [c for c in passage if c.isalnum()]
    assert all(part == part.strip() and size(part) <= MAX_SENTENCE_SIZE + 1 for part in parts)


@pytest.mark.parametrize(
    "claim, label, evidence",
    [
        ("The council gathered.", "entailment", "The council gathered on Tuesday."),
        (
            "The treasurer resigned.",
            "entailment",
            "Dr. Lee, the treasurer, spoke. She resigned 🙂.",
        ),
        ("The library is closed.", "contradiction", "- The library stays open"),
    ],
)
def test_the_evidence_is_the_place_as_written(claim, label, evidence):
    (verdict,) = WordCounter().check(PASSAGE, claim)
    assert (verdict.claim, verdict.label, verdict.evidence.text) == (claim, label, evidence)
    assert PASSAGE[verdict.evidence.start : verdict.evidence.end] == evidence


def test_an_unrelated_claim_is_neutral_though_the_model_says_contradiction():
    (verdict,) = WordCounter().check(PASSAGE, ["The bananas are yellow."])
    assert verdict.label == "neutral"
    assert sum(verdict.probabilities.values()) == pytest.approx(1)


def test_a_two_way_run_keeps_its_labels():
    verdicts = WordCounter(("entailment", "not_entailment")).check(PASSAGE, ["Parking", "Bananas"])
    assert [verdict.label for verdict in verdicts] == ["entailment", "not_entailment"]


def test_a_long_passage_costs_no_more_pairs():
    run, passage = WordCounter(), " ".join(f"Ship number{n} sailed away." for n in range(2500))
    verdicts = run.check(passage, [f"Ship number{n} sailed." for n in range(0, 2000, 100)])
    assert verdicts[7].evidence.text == "Ship number700 sailed away."
    assert len(run.seen) <= 200


@pytest.mark.parametrize(
    "passage, claims, message",
    [
        (" \n", ["A claim."], "the passage is empty"),
        ("---", ["A claim."], "the passage has no words"),
        ("a" * (MAX_CHARACTERS + 1), ["A claim."], "limit of 500,000 characters"),
        (PASSAGE, ["A claim.", ""], "claim 2: the claim is empty"),
        (PASSAGE, ["word " * 200], "limit of about 100 words"),
    ],
    ids=range(5),
)
def test_bad_input_is_refused_before_any_scoring(passage, claims, message):
    run = WordCounter()
    with pytest.raises(InputError, match=message):
        run.check(passage, claims)
    assert not run.seen
