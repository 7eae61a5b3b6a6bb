import functools
import gzip
import json
import re

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.errors import InputError
from kerasnli.text.pieces import PieceTokenizer
from kerasnli.text.tokenizer import tokenize
from kerasnli.text.trees import read_tree
from tests.text.tiny_pieces import PIECES, SPECIAL, tokenizer_spec, write_tokenizer

CHECKPOINT = "cross-encoder/nli-deberta-v3-xsmall"
NAMES = [*SPECIAL, *(piece for piece, _ in PIECES)]
TEXTS = tf.TensorSpec([None], tf.string)
WORDS = tf.RaggedTensorSpec([None, None], tf.string)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    size = write_tokenizer(folder)
    tokenizer = PieceTokenizer.from_folder(folder)
    assert (len(tokenizer), tokenizer.cls_id, tokenizer.sep_id) == (size, 1, 2)
    return tokenizer


@pytest.fixture(scope="module")
def split(tiny):
    traced = tf.function(tiny.tokenize, input_signature=[TEXTS, WORDS], autograph=False)

    def split(texts, words=None):
        texts = tf.constant(texts, tf.string)
        pieces = traced(texts, tokenize(texts) if words is None else tf.strings.split(words))
        names = [[NAMES[i] for i in row] for row in pieces.ids.to_list()]
        return names, pieces.word_pieces.to_list()

    return split


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("The dog isn't sleeping.", "▁The ▁dog ▁isn ' t ▁sleep ing ."),
        ("  a\t\u00a0cat\u200bran\u3000", "▁a ▁cat ▁ r a n"),
        ("ﬁn Ａ cafe\u0301… d\x01og", "▁fi n ▁A ▁caf é ... ▁dog"),
        ("a 猫👍🏽x猫 猫", "▁a ▁ [UNK] x [UNK] ▁ [UNK]"),
        ("[SEP]", "▁ [ S E P ]"),
        ("xaaa", "▁ x a aa"),
        (b"a\xff\x00", "▁a [UNK]"),
        ("", ""),
    ],
)
def test_pieces(split, text, pieces):
    assert split(["é", text, "猫"])[0][1] == pieces.split()


@given(st.lists(st.text("acdfginorstu.", min_size=1, max_size=12), min_size=1, max_size=5))
def test_no_split_scores_higher(split, words):
    scores = dict(PIECES)

    @functools.cache
    def best(rest):
        heads = [piece for piece in scores if rest.startswith(piece)]
        return max(scores[head] + best(rest[len(head) :]) for head in heads) if rest else 0

    for word, pieces in zip(words, split(words)[0], strict=True):
        assert "".join(pieces) == f"▁{word}"
        assert sum(map(scores.get, pieces)) == best(f"▁{word}")


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("It isn't", None, "▁It ▁isn ▁isn't"),
        ("a cannot", None, "▁a ▁cannot ▁cannot"),
        ('(a “dog” "x").', None, '▁( a ▁“ dog ” ▁" x " ). ).'),
        ("ﬁn cafe\u0301… x &amp; y", None, "▁fin ▁café ... ▁x ▁&amp; ▁y"),
        ("a 猫 👍🏽 dog", None, "▁a ▁[UNK] ▁[UNK] ▁dog"),
        ("the colour of a cat", "The color of a cat", "▁the ▁colour ▁of ▁a ▁cat"),
        ("a U.S. dog etc.", "a U.S. dog etc. .", "▁a ▁U.S. ▁dog ▁etc ."),
        ("a 1/2 or 3/4 cat", r"a 1\/2 or 3\/4 cat", "▁a ▁1/2 ▁or ▁3/4 ▁cat"),
        ("a 2 1/2 cat", "a 2\u00a01/2 cat", "▁a ▁2▁1/2 ▁cat"),
        ("a big old dog ran", "a dog ran", "▁a▁big▁old ▁dog ▁ran"),
        ("a -LRB- cat -RRB- ran", "a -LRB- cat -RRB- ran", "▁a ▁-LRB- ▁cat ▁-RRB- ▁ran"),
    ],
)
def test_each_word_has_the_pieces_at_its_place(split, text, words, expected):
    given = words and ["the color", words, "x"]
    pieces, ranges = split(["the colour", text, "x"], given)
    assert ["".join(pieces[1][start:end]) for start, end in ranges[1]] == expected.split()


ANY = st.text("ab .'\"(&;\u200b\u0301\x01猫ﬁ", max_size=12)


@given(st.lists(st.tuples(ANY, ANY), min_size=1, max_size=4))
def test_any_words_cover_their_own_text_in_order(split, rows):
    texts, words = map(list, zip(*rows, strict=True))
    for text, row, pieces, ranges in zip(texts, words, *split(texts, words), strict=True):
        assert ([pieces], [ranges]) == split([text], [row])
        assert ranges == sorted(ranges, key=lambda pair: pair[0])
        assert all(start < end or not pieces for start, end in ranges)
        covered = {index for start, end in ranges for index in range(start, end)}
        assert not ranges or covered == set(range(len(pieces)))


def test_an_export_needs_nothing_else(tiny, split, tmp_path):
    module = tf.Module()
    module.split = tf.function(
        lambda texts: tiny.tokenize(texts, tokenize(texts))._asdict(),
        input_signature=[TEXTS],
        autograph=False,
    )
    tf.saved_model.save(module, str(tmp_path))
    loaded = tf.saved_model.load(str(tmp_path))
    found = loaded.split(["It isn't ﬁne"])
    assert found["ids"].to_list() == tiny.ids(["It isn't ﬁne"]).to_list()
    assert found["word_pieces"].to_list() == [[[0, 1], [1, 2], [1, 4], [4, 7]]]
    assert loaded.split(tf.constant([], tf.string))["ids"].to_list() == []


def test_other_normalisers():
    steps = [{"type": "Lowercase"}, {"type": "NFC"}]
    spec = {**tokenizer_spec(), "normalizer": {"type": "Sequence", "normalizers": steps}}
    assert [NAMES[i] for i in PieceTokenizer(spec).ids(["CAFE\u0301"])[0]] == ["▁caf", "é"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": {"type": "BPE"}}, "its model is BPE"),
        ({"normalizer": {"type": "BertNormalizer"}}, "by BertNormalizer"),
        ({"pre_tokenizer": {"type": "Punctuation"}}, "by Punctuation"),
        ({"added_tokens": []}, "is damaged"),
        (None, "has no tokenizer.json"),
    ],
)
def test_another_tokenizer_is_refused(tmp_path, change, message):
    if change:
        (tmp_path / "tokenizer.json").write_text(json.dumps({**tokenizer_spec(), **change}))
    with pytest.raises(InputError, match=message):
        PieceTokenizer.from_folder(tmp_path)


@pytest.fixture(scope="module")
def real():
    """The checkpoint's tokenizer, ours and the reference."""
    tokenizers = pytest.importorskip("tokenizers")
    hub = pytest.importorskip("huggingface_hub")
    path = hub.try_to_load_from_cache(CHECKPOINT, "tokenizer.json")
    if not isinstance(path, str):
        pytest.skip(f"needs the checkpoint: hf download {CHECKPOINT} tokenizer.json")
    with open(path, "rb") as file:
        return PieceTokenizer(json.load(file)), tokenizers.Tokenizer.from_file(path)


def differing(real, texts):
    ours, reference = real
    theirs = reference.encode_batch(texts, add_special_tokens=False)
    rows = zip(texts, ours.ids(texts).to_list(), theirs, strict=True)
    return [text for text, ids, encoding in rows if ids != encoding.ids]


def test_every_character_matches_the_reference(real):
    texts = [f"a{chr(code)}b" for code in range(0x20000) if not 0xD800 <= code < 0xE000]
    texts += [
        "“Naïve” cafe\u0301’s ﬁne Ｆｕｌｌ１ ½…",
        "👍🏽 👨‍👩‍👧 ❤️",
        " a\u00a0b\u2003\tc\r\n",
        "0" * 99,
    ]
    assert differing(real, texts) == []


def test_where_the_reference_departs_from_sentencepiece(real):
    plain = {"x\u200b": "x", "Vie\u0323\u0302t": "Việt", "ｶﾞ": "ガ"}
    assert differing(real, [*plain, "[SEP]", "<0x41>"]) == [*plain, "[SEP]", "<0x41>"]
    assert differing(real, list(plain.values())) == []
    assert real[0].ids(list(plain)).to_list() == real[0].ids(list(plain.values())).to_list()


@pytest.mark.parametrize("name", ["snli/dev.jsonl.gz", "multinli/dev_matched.jsonl.gz"])
def test_dev_sentences_match_the_reference(real, real_data, name):
    with gzip.open(real_data / name) as file:
        rows = [json.loads(line) for line in file]
    parses = {r[f"sentence{n}"]: r[f"sentence{n}_binary_parse"] for r in rows for n in "12"}
    texts = list(parses)
    assert differing(real, texts) == []

    ours, reference = real
    leaves = tf.strings.split([" ".join(read_tree(parse).tokens) for parse in parses.values()])
    for words in (tokenize(texts), leaves):
        pieces = ours.tokenize(texts, words)
        for row, ids, ranges in zip(words.to_list(), *(p.to_list() for p in pieces), strict=True):
            names = [reference.id_to_token(i) for i in ids]
            for word, (start, end) in zip(row, ranges, strict=True):
                if re.fullmatch(rb"\w+", word):
                    assert word.decode() in "".join(names[start:end])
                    assert word.decode() not in "".join(names[start : end - 1])
