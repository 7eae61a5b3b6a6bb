import gzip
import json
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

from kerasnli.constants import MAX_TOKENS, PAD
from kerasnli.errors import InputError
from kerasnli.text.parser import SHIPPED, Parser
from kerasnli.text.parser_training import score_parser
from kerasnli.text.tokenizer import tokenize
from kerasnli.text.transitions import from_brackets, to_brackets
from kerasnli.text.trees import read_tree

SENTENCE = "The old otter is eating a turnip."
TREE = "( ( The ( old otter ) ) ( ( is ( eating ( a turnip ) ) ) . ) )"


@pytest.fixture(scope="module")
def parser():
    return Parser.load()


@pytest.fixture(scope="module")
def parse(parser, tmp_path_factory):
    """Text to transitions and brackets, through a SavedModel."""

    def endpoint(text):
        tokens = tokenize(text)
        transitions = parser.parse(tokens)
        return transitions, to_brackets(tokens, transitions)

    folder = str(tmp_path_factory.mktemp("export"))
    archive = keras.export.ExportArchive()
    archive.track(parser)
    archive.add_endpoint("parse", endpoint, [tf.TensorSpec([None], tf.string)])
    archive.write_out(folder, verbose=False)
    loaded = tf.saved_model.load(folder)

    def run(texts):
        transitions, brackets = loaded.parse(tf.constant(texts, tf.string))
        return transitions.numpy(), [text.decode() for text in brackets.numpy()]

    return run


def test_parses_a_sentence(parse):
    assert parse([SENTENCE])[1] == [TREE]


def test_can_be_called_as_a_layer(parser):
    transitions = parser(tokenize([SENTENCE]))
    assert tuple(transitions.numpy()[0]) == read_tree(TREE).transitions


@pytest.mark.parametrize(
    ("texts", "shape"), [([], (0, 0)), (["", " "], (2, 0)), (["", "Otters"], (2, 1))]
)
def test_empty_batches_and_rows(parse, texts, shape):
    transitions, brackets = parse(texts)
    assert (transitions.shape, transitions.dtype) == (shape, np.int32)
    assert brackets == [text.strip() for text in texts]


def test_trees_are_valid_and_ignore_batch_mates(parse):
    texts = [SENTENCE, "Hi", "Zorbs glim 🐕 (qux), and 12 vexed wugs flurn", "ab , " * 256]
    transitions, brackets = parse(texts)
    assert transitions.shape == (4, 2 * MAX_TOKENS - 1)
    assert from_brackets(tf.constant(brackets)).valid.numpy().all()
    for text, row in zip(texts[:3], transitions, strict=False):
        assert row[row != PAD].tolist() == parse([text])[0][0].tolist()


def test_word_ids():
    ids, _ = Parser(["b", "é", "a"]).features(tf.ragged.constant([["A", "E\u0301", "c", "b"]]))
    assert ids.to_list() == [[3, 2, 0, 1]]


def test_save_and_load(parser, tmp_path):
    parser.save(tmp_path / "copy")
    copy = Parser.load(tmp_path / "copy")
    assert copy.words == Parser.from_config(parser.get_config()).words == parser.words
    for found, expected in zip(copy.get_weights(), parser.get_weights(), strict=True):
        np.testing.assert_array_equal(found, expected)
    with pytest.raises(InputError, match="already exists"):
        parser.save(tmp_path / "copy")


def test_shipped_size():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 6_000_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("parser.json", None, "is not a parser"),
        ("parser.json", b"{", "damaged"),
        ("parser.json", b"[]", "damaged"),
        ("parser.json", b'{"format_version": 1, "words": [1]}', "damaged"),
        ("parser.json", b'{"format_version": 1, "words": ["a"]}', "wrong shape"),
        ("parser.json", b'{"format_version": 2}', "Upgrade kerasnli"),
        ("weights.npz", None, "damaged"),
        ("weights.npz", b"PK\x03\x04cut short", "damaged"),
    ],
)
def test_bad_folders(tmp_path, name, content, message):
    folder = shutil.copytree(SHIPPED, tmp_path / "parser")
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Parser.load(folder)


@pytest.mark.parametrize(("name", "least"), [("snli/dev", 92.5), ("multinli/dev_matched", 86)])
def test_f1_on_dev(parser, real_data, name, least):
    with gzip.open(real_data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        parses = {
            row[f"sentence{side}_binary_parse"] for row in map(json.loads, lines) for side in "12"
        }
    assert score_parser(parser, [read_tree(parse) for parse in sorted(parses)]) >= least
