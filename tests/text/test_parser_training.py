import itertools

import numpy as np
import pytest

from kerasnli.errors import InputError
from kerasnli.text.parser import Parser
from kerasnli.text.parser_training import _Lexicon, bracket_f1, train_parser
from kerasnli.text.trees import read_tree

# Two trees of one length, so that only the words tell them apart.
TREES = [
    read_tree(shape.format(noun, verb))
    for shape in ("( ( the {0} ) ( {1} . ) )", "( {1} ( ( the {0} ) ! ) )")
    for noun, verb in itertools.product(["yak", "eel", "ant", "owl"], ["hums", "digs", "naps"])
]


def test_bracket_f1_leaves_out_the_whole_sentence():
    left, half, right, word = (
        read_tree(parse).transitions
        for parse in ("(((a b) c) d)", "((a b) (c d))", "(a (b (c d)))", "a")
    )
    assert bracket_f1([left], [right]) == 0
    assert bracket_f1([left], [half]) == 50
    assert bracket_f1([left, left, word], [half, (*left, 0, 0), word]) == 75


def test_learns_and_saves(tmp_path):
    vectors = ["Yak", "emu"], np.random.default_rng(0).normal(size=(2, 5))
    assert train_parser(TREES * 8, TREES, tmp_path / "out", vectors, epochs=15) == 100
    parser = Parser.load(tmp_path / "out")
    assert parser.word_vectors.numpy()[parser.words.index("emu") + 1].any()


def test_lexicon_without_vectors_has_the_repeated_words():
    lexicon = _Lexicon([read_tree("( Ab ( cd ab ) )")], None)
    assert lexicon.words == ["ab"]
    assert lexicon.table().shape[0] == 2


def test_lexicon_prefers_the_lower_case_vector():
    lexicon = _Lexicon(TREES, (["Emu", "emu", "EMU"], np.eye(3)))
    assert lexicon.pretrained[lexicon.words.index("emu") + 1].numpy().tolist() == [0, 6, 0]


def test_mistakes_are_refused_before_training(tmp_path):
    with pytest.raises(InputError, match="training data has no tree"):
        train_parser([read_tree("( a b )")], TREES, tmp_path, None)
    with pytest.raises(InputError, match="dev data has no tree"):
        train_parser(TREES, [], tmp_path, None)
    with pytest.raises(InputError, match="epochs"):
        train_parser(TREES, TREES, tmp_path, None, epochs=0)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="already exists"):
        train_parser(TREES, TREES, tmp_path, None)
