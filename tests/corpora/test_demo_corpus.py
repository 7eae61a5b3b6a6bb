from collections import Counter

import pytest

from kerasnli.constants import LABELS
from kerasnli.corpora.demo_corpus import make_corpus
from kerasnli.errors import InputError
from kerasnli.text.trees import read_tree


@pytest.fixture(scope="module")
def corpus():
    return make_corpus(1200, 300)


def words(text):
    return text.replace(".", " .").split()


def test_the_seed_decides_the_corpus():
    assert make_corpus(20, 7, seed=1) == make_corpus(20, 7, seed=1) != make_corpus(20, 7, seed=2)
    assert [len(pairs) for pairs in make_corpus(20, 7)] == [20, 7]


def test_dev_has_new_premises_and_no_new_words(corpus):
    train, dev = ({pair.premise for pair in pairs.pairs} for pairs in corpus)
    assert not train & dev
    assert {w for text in dev for w in words(text)} <= {w for text in train for w in words(text)}


def test_parses_hold_the_words_of_the_text(corpus):
    for pair in corpus[1].pairs:
        assert list(read_tree(pair.premise_parse).tokens) == words(pair.premise)
        assert list(read_tree(pair.hypothesis_parse).tokens) == words(pair.hypothesis)


def test_labels_are_balanced_and_follow_from_the_words(corpus):
    assert Counter(pair.label for pair in corpus[0].pairs) == {0: 400, 1: 400, 2: 400}
    for pair in corpus[0].pairs:
        premise, hypothesis = (
            [word for word in words(text.lower()) if word not in ("a", "the")]
            for text in (pair.premise, pair.hypothesis)
        )
        remaining = iter(premise)
        if all(word in remaining for word in hypothesis):
            expected = "entailment"
        elif "not" in hypothesis or not Counter(hypothesis) - Counter(premise):
            expected = "contradiction"
        else:
            expected = "neutral"
        assert LABELS[pair.label] == expected


def test_only_word_order_tells_kept_from_swapped(corpus):
    kept, swapped = (
        [(p.premise, sorted(words(p.hypothesis))) for p in corpus[1].pairs if p.fields["kind"] == k]
        for k in ("kept", "swapped")
    )
    assert kept == swapped
    assert len(kept) == 50


def test_a_size_beyond_the_grammar_is_refused():
    with pytest.raises(InputError, match="train_size=10000000"):
        make_corpus(10_000_000)
