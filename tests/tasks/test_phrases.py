import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.tasks.blocks import Traced
from kerasnli.tasks.phrases import best_phrases, tagged_phrases
from kerasnli.text.places import token_places
from kerasnli.text.tokenizer import tokenize
from kerasnli.text.trees import read_tree

TREE = read_tree("( ( Trains : ) ( ( They ( run ( ( to Ely ) ( on Sundays ) ) ) ) . ) )")
READING, CLAIM = "Trains: They run to Ely on Sundays.", "Trains:\n- They run to Ely on Sundays."


def blamed(**faults):
    scores = np.array([faults.get(token, 0.02) for token in TREE.tokens])
    found = tagged_phrases(Traced.of(CLAIM, 10, len(CLAIM)), READING, TREE, scores)
    return [CLAIM[start:end] for start, end in found]


def test_the_smallest_phrases_that_carry_the_fault_are_named():
    assert blamed(Ely=0.9) == ["Ely"]
    assert blamed(on=0.8, Sundays=0.9) == ["on Sundays"]
    assert blamed(run=0.9, Sundays=0.9) == ["run", "Sundays"]
    assert blamed(**dict.fromkeys(TREE.tokens, 0.9)) == ["They run to Ely on Sundays"]


def test_the_most_doubted_word_is_named_however_slight_the_doubt_but_never_a_lead_in():
    assert blamed(Ely=0.1, Trains=0.9) == ["Ely"]


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=9))
def test_phrases_are_in_order_and_start_and_end_with_words(tokens):
    faults, is_word = map(np.array, zip(*tokens, strict=True))
    allowed = [(start, end) for end in range(len(tokens) + 1) for start in range(end)]
    found = best_phrases(allowed, faults, is_word)
    assert bool(found) == is_word.any()
    assert all(is_word[start] and is_word[end - 1] for start, end in found)
    edges = [edge for span in found for edge in span]
    assert edges == sorted(set(edges))


@pytest.mark.parametrize(
    "text",
    ["He didn’t say “no” (twice) — or “yes”…", "🙂 Cafe\u0301 &amp; bar cost $1,299.50, he said"],
)
def test_each_token_is_found_in_its_text_or_has_no_place(text):
    tokens = [token.decode() for token in tokenize([text]).values.numpy()]
    places = token_places(text, tokens)
    assert places == sorted(places)
    for token, (start, end) in zip(tokens, places, strict=True):
        assert text[start:end] == token or not (token.isascii() and token.isalnum())
