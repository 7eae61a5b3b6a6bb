"""Pairs made from real trees, with the real dictionary."""

import pytest

import kerasnli
from kerasnli.errors import InputError
from kerasnli.text.trees import read_tree
from pipelines.edits import KINDS, Material, WordNet, make_pairs
from pipelines.edits.reading import Sentence
from pipelines.edits.scenes import ENTAILED, OPEN

pytestmark = pytest.mark.xdist_group("edits")


@pytest.fixture(scope="module")
def material(real_data):
    try:
        wordnet = WordNet()
    except InputError as error:
        pytest.skip(str(error))
    pairs = kerasnli.read_pairs(real_data / "multinli/train_parsed.jsonl.gz").pairs
    return Material((read_tree(pair.hypothesis_parse) for pair in pairs[:8000]), wordnet)


def test_a_tree_gives_its_subject_verb_and_object(material):
    tree = read_tree("( ( The ( old farmer ) ) ( ( has ( bitten ( a dog ) ) ) . ) )")
    clause = Sentence(tree, material.english, ()).clause()
    assert clause.passive() == "a dog has been bitten by the old farmer"
    assert str(clause.subject.bare()) == "the farmer"
    assert Sentence(read_tree("( ( ( Is it ) red ) ? )"), material.english, ()).clause() is None


@pytest.mark.parametrize("kind", KINDS)
def test_no_shape_gives_its_label_away(material, kind):
    pairs = make_pairs(material, {kind: 200})
    assert len({(pair.premise, pair.hypothesis) for pair in pairs}) == 200
    assert all((pair.label is None) == (len(pair.allowed) > 1) for pair in pairs)
    if OPEN in (pair.allowed for pair in pairs):
        return
    entailed = [pair for pair in pairs if pair.allowed == ENTAILED]
    assert len(entailed) == 100
    for mark in ("not ", "n't ", " by ", "."):
        shares = [sum(mark in p.hypothesis for p in part) / len(part) for part in (entailed, pairs)]
        assert shares[0] == pytest.approx(shares[1], abs=0.12), mark


def test_a_seed_decides_a_kinds_pairs_whatever_else_is_made(material):
    alone = make_pairs(material, {"roles": 20}, seed=1)
    assert make_pairs(material, {"numbers": 10, "roles": 20}, seed=1)[10:] == alone
    assert make_pairs(material, {"roles": 20}, seed=2) != alone


def test_too_little_material_gives_fewer_pairs_and_says_so(material, caplog):
    little = Material([read_tree("( ( A dog ) ( barked . ) )")], material.english.wordnet)
    assert make_pairs(little, {"numbers": 5}) == []
    assert "only 0 pairs of the kind numbers" in caplog.text
    with pytest.raises(InputError, match='no kind of edit "rolls"'):
        make_pairs(little, {"rolls": 1})
