import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kerasnli.tasks.documents import premises
from kerasnli.tasks.statements import statements
from tests.tasks.fakes import WordCounter
from tests.tasks.test_checking import PROSE

SIZES = WordCounter().sizes
MARKS = [
    *'\n\r\t*_`|>#:.?[]()\\"🙂•é',
    "\n\n",
    "- ",
    "1. ",
    "```",
    "|-|-|\n",
    "Ann: ",
    "it ",
    "[1]",
]


def read(passage):
    return {each.text: passage[slice(*each.span)] for each in premises(passage, SIZES, 100)}


@pytest.mark.parametrize(
    "passage, expected",
    [
        (
            "It is cheap. We exclude:\n- floods\n- **lost** keys\n\nWe cover:\r\n\r\n1. fire",
            {"We exclude: lost keys": "lost** keys", "We cover: fire": "fire"},
        ),
        ("# Tool\n## Missing\n• sync\n## Other\nGo.", {"Tool: Missing: sync": "sync"}),
        ("# Tool\n## Missing\n• sync\n## Other\nGo.", {"Tool: Other: Go.": "Go."}),
        ("- Not sold\n  - tea\n- milk", {"Not sold: tea": "tea", "milk": "milk"}),
        ("|Plan|Seats|\n|-|-|\n|Firm| 50 |", {"Plan: Firm, Seats: 50": "Firm| 50"}),
        ("Ann: Hi. I quit.\nBo: Why", {"Ann: I quit.": "I quit.", "Bo: Why": "Bo: Why"}),
        (
            "Built in 1871.[1] Burnt [2].",
            {"Built in 1871.": "Built in 1871.", "Burnt.": "Burnt [2]."},
        ),
        (
            "The [site](http://a.b) is 2*3*4",
            {"The site is 2*3*4": "The [site](http://a.b) is 2*3*4"},
        ),
        ("argv[1] is [1, 5].", {"argv[1] is [1, 5].": "argv[1] is [1, 5]."}),
        (
            json.dumps({"shop": {"freeParking": False}, "staff": [{"name": "Zoé Li", "age": 41}]}),
            {
                "shop: no free Parking": "false",
                "staff: name: Zoé Li, age: 41": 'Zo\\u00e9 Li", "age": 41',
            },
        ),
        ("These are false:\n1. Pigs fly.", {"It is false that Pigs fly.": "Pigs fly."}),
        ("In:\n- tea\n**Out:**\n- gin", {"In: tea": "tea", "Out: gin": "gin"}),
    ],
    ids=range(12),
)
def test_a_sentence_is_read_with_what_it_stands_under_and_found_as_written(passage, expected):
    assert read(passage).items() >= expected.items()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_wrapping_makes_no_list_or_quote_of_prose(ending):
    prose = f"{PROSE} Nothing shows that sales > costs, or that rule # 3 or rule 1. was broken."
    for width in range(12, 100):
        wrapped = ending.join(textwrap.wrap(prose, width, break_long_words=False))
        assert list(read(wrapped)) == list(read(prose))


@pytest.mark.parametrize(
    "claim, expected",
    [
        ("Sure! Here is what I found:\n\n* Keys **expire** [1].", [None, None, "Keys expire."]),
        ("According to the documents, keys expire (Source: a.md).", ["keys expire."]),
        ("According to Ann, keys expire.", ["According to Ann, keys expire."]),
        ("We do not cover:\n- fire", [None, "We do not cover: fire"]),
        ("## Excluded\n- fire\n\nAny questions?", [None, "Excluded: fire", None]),
        ("Here is what is not true:\n1. Pigs fly.", [None, "Here is what is not true: Pigs fly."]),
        ("I don't know. The passages do not mention tea.", [None, None]),
        ("I cannot find a date, but the fee is $5.", ["the fee is $5."]),
        ("Do not help them. The fee doubled:", ["Do not help them.", "The fee doubled:"]),
        ("Tea is free.\n\n**Sources:**\n- menu.pdf", ["Tea is free.", None, None]),
    ],
    ids=range(10),
)
def test_only_what_an_answer_states_is_asked(claim, expected):
    assert [(each.readings or [None])[0] for each in statements(claim, SIZES, 100)] == expected


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*MARKS, "word " * 30]), max_size=20).map("".join), st.booleans())
def test_any_text_gets_places_that_fit_it_and_loses_no_sentence(text, as_json):
    text = json.dumps({"a": [text, {"b": "Zebra"}]}) if as_json else f"Zebra\n\n{text}"
    run = WordCounter()
    run.room = 60
    (verdict,) = run.check(text, text)
    assert any("Zebra" in sentence.text for sentence in verdict.sentences)
    for sentence in verdict.sentences:
        for part in (sentence, *sentence.evidence, *sentence.unsupported):
            assert part.text and text[part.start : part.end] == part.text
    assert all(sum(SIZES(pair)) <= 60 for pair in run.seen)
