import gzip
import json
import unicodedata

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from kerasnli.text.accents import compose
from kerasnli.text.tokenizer import fold, tokenize

STRINGS = [tf.TensorSpec([None], tf.string)]
graph_tokenize = tf.function(tokenize, input_signature=STRINGS)
graph_compose = tf.function(compose, input_signature=STRINGS)


def tokens_of(texts):
    rows = graph_tokenize(tf.constant(texts, tf.string)).to_list()
    return [[token.decode() for token in row] for row in rows]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The otter's den isn't dry.", "The otter 's den is n't dry ."),
        ("THEY'RE sure I can't; we cannot!", "THEY 'RE sure I ca n't ; we can not !"),
        ("You shouldn't've.", "You should n't 've ."),
        ('The twins\' kite says "Up high."', "The twins ' kite says `` Up high . ''"),
        ("A 'quiet' owl", "A ` quiet ' owl"),
        ("It’s “new” and ‘odd’", "It 's `` new '' and ` odd '"),
        ("Figs (ripe) [six] {raw}", "Figs -LRB- ripe -RRB- -LSB- six -RSB- -LCB- raw -RCB-"),
        ("Dr. Oak left the U.S. at 9:30, ma'am.", "Dr. Oak left the U.S. at 9:30 , ma'am ."),
        ("$1,200.50 is 40% of #7?!", "$ 1,200.50 is 40 % of # 7 ?!"),
        ("A 2.5-inch red/blue yo-yo", "A 2.5-inch red/blue yo-yo"),
        ("R&D at six o'clock", "R&D at six o'clock"),
        ("Wait… no—go.... on", "Wait ... no -- go ... on"),
        ("See https://example.com/a?b=1.", "See https://example.com/a?b=1 ."),
        ("Ask a@example.com.", "Ask a@example.com ."),
        ("Hi👍🏽🐕!", "Hi 👍🏽 🐕 !"),
        ("one\u00a0two\u2028three\x00four\x85soft\u00adly", "one two three four softly"),
        ("Cafe\u0301 NAÏVE", "Café NAÏVE"),
        (b"bad\xff\xed\xa0\x80bytes\xc3", "bad bytes"),
        (" \t\x01\u3000\u200b\ufeff", ""),
        ("", ""),
    ],
)
def test_tokens(text, expected):
    assert tokens_of([text]) == [expected.split()]


def test_no_rows():
    assert tokens_of([]) == []
    assert fold(tf.constant([], tf.string)).shape == (0,)


@given(st.lists(st.binary() | st.text().map(str.encode), min_size=1))
def test_any_bytes_give_clean_tokens_whatever_the_batch(texts):
    rows = tokens_of(texts)
    assert rows[-1] == tokens_of(texts[-1:])[0]
    for token in (token for row in rows for token in row):
        assert token.split() == [token]
        assert not {"(", ")"} & set(token)


ACCENTED = "aeoAqs <=éậơÅ\u212b\u0301\u0302\u031b\u0323\u0328\u0338\u0344\u0958\u09c7\u09be"
KOREAN = "한하\u1112\u1161\u11ab"


@settings(max_examples=100)
@given(st.lists(st.text(ACCENTED + KOREAN, max_size=8), max_size=20))
def test_compose_is_nfc(texts):
    found = [text.decode() for text in graph_compose(tf.constant(texts, tf.string)).numpy()]
    assert found == [unicodedata.normalize("NFC", text) for text in texts]


def test_every_decomposable_character_tokenizes_alike_in_both_forms():
    composed = [
        chr(code) for code in range(0xFFFE) if not unicodedata.is_normalized("NFD", chr(code))
    ]
    decomposed = [unicodedata.normalize("NFD", character) for character in composed]
    assert tokens_of(composed) == tokens_of(decomposed)
    found = [text.decode() for text in graph_compose(decomposed).numpy()]
    assert found == [unicodedata.normalize("NFC", character) for character in composed]


def test_fold_keeps_the_shape():
    key = "école".encode()
    assert fold(tf.constant([["ÉCOLE"], ["E\u0301cole"]])).numpy().tolist() == [[key], [key]]
    assert fold(tf.ragged.constant([["École", "I"], []])).to_list() == [[key, b"i"], []]


def test_in_a_dataset():
    dataset = tf.data.Dataset.from_tensor_slices(["", "E\u0301h, OK"]).batch(2)
    (batch,) = dataset.map(lambda text: fold(tokenize(text)))
    assert batch.to_list() == [[], ["éh".encode(), b",", b"ok"]]


def test_gives_the_tokens_of_snli(real_data):
    with gzip.open(real_data / "snli" / "dev.jsonl.gz", "rt", encoding="utf-8") as lines:
        parses = {
            row[side]: row[f"{side}_binary_parse"]
            for row in map(json.loads, lines)
            for side in ("sentence1", "sentence2")
        }
    same = [
        found == [piece for piece in parse.split(" ") if piece not in ("(", ")")]
        for found, parse in zip(tokens_of(list(parses)), parses.values(), strict=True)
    ]
    assert sum(same) / len(same) >= 0.995
