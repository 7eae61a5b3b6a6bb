import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.tasks.figures import spelt_as


@pytest.mark.parametrize(
    "spellings",
    [
        ("€50", "50 euros", "EUR 50", "50 €", "50\u00a0EUR", "€50.00"),
        ("$2.5 million", "$2.5M", "$2,500,000", "2.5 million dollars", "$2500000"),
        ("£40k", "GBP 40,000"),
        ("3 billion", "3,000,000,000"),
        ("17:00", "5 pm", "5:00 PM", "5pm", "5 p.m.", "17:00:00", "17:0"),
        ("00:30", "12:30 am"),
        ("12 pm", "12:00 PM"),
        ("9:15am", "09:15 a.m."),
    ],
)
def test_a_figure_is_written_as_the_claim_writes_it(spellings):
    for written, claimed in itertools.permutations(spellings, 2):
        found = spelt_as(f"Maybe {claimed} then.", f"It was {written}, not $7 or 6:00.")
        assert found == f"It was {claimed}, not $7 or 6:00."


@pytest.mark.parametrize(
    "written, claimed",
    [
        ("€50", "50 dollars"),
        ("€50", "50"),
        ("50", "€50"),
        ("€50.50", "50 euros"),
        ("€50,50", "50 euros"),
        ("€1.200", "1.20 euros"),
        ("1 200 €", "€200"),
        ("€1 200", "1 euro"),
        ("HK$50", "50 dollars"),
        ("$5 million", "5 dollars"),
        ("$5bn", "$5 million"),
        ("5m", "5 million"),
        ("50 pounds", "£50"),
        ("3.10", "3.1"),
        ("007", "7"),
        ("17:00:30", "5 pm"),
        ("5:00", "5 am"),
        ("5 am", "5:00"),
        ("01:00-05:00 PM", "1 am"),
        ("12 am", "12 pm"),
        ("17", "5 pm"),
        ("12 amps", "00:00"),
    ],
)
def test_a_figure_that_may_mean_something_else_stays(written, claimed):
    assert spelt_as(f"Maybe {claimed}.", f"It was {written}.") == f"It was {written}."


@pytest.mark.parametrize(
    "claimed, written, read",
    [
        ("5 AM", "00:05, 09:00-17:30 and 7PM", "12:05 am, 09:00-5:30 pm and 7PM"),
        ("15:00", "12:05 am, 5 pm and 19:0", "00:05, 17:00 and 19:0"),
        ("5", "17:00 and 7 pm", "17:00 and 7 pm"),
    ],
)
def test_other_times_go_on_the_claims_clock(claimed, written, read):
    assert spelt_as(f"It opens at {claimed}.", f"At {written}.") == f"At {read}."


def test_a_sum_of_money_may_be_called_pounds():
    assert spelt_as("It is 50 pounds.", "It is £50.") == "It is 50 pounds."


def test_a_full_stop_that_also_ends_a_sentence_stays():
    assert spelt_as("At 17:00.", "It shuts at 5 p.m. We go.") == "It shuts at 17:00. We go."


@given(
    st.lists(st.sampled_from([*"0159٣.,: $€kKKmİ", "pm", "a.m.", "mİllion", "euroſ"])).map("".join)
)
def test_a_claim_with_no_figure_changes_nothing_and_any_text_is_taken(text):
    assert spelt_as("It rains.", text) == text
    assert spelt_as(text, "It rains.") == "It rains."
