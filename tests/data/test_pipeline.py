import functools
from collections import Counter

import numpy as np
import pytest

from kerasnli.config import RunConfig
from kerasnli.constants import MAX_TOKENS, UNKNOWN_ID
from kerasnli.data import sentences
from kerasnli.data.corpus import build_corpus
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.errors import InputError
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.text.chunks import MAX_CELLS, chunk_bounds
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.trees import format_tree
from kerasnli.text.vocabulary import Vocabulary
from kerasnli.vectors.embedding import choose_vectors


def numbered(count):
    """Pair n has the hypothesis "wn", and shares its premise with two others."""
    pairs = [Pair(f"w{n // 3}" + " x" * (n // 3 % 20), f"w{n}", n % 3) for n in range(count)]
    vocabulary = Vocabulary([f"w{n}" for n in range(count)])
    return EncodedPairs(build_corpus(PairSet(pairs), TreeSource("left")), vocabulary)


def numbers(dataset):
    return [(inputs["hypothesis_ids"][:, 0].numpy() - 2).tolist() for inputs, _ in dataset]


def test_a_batch_holds_ids_and_transitions_padded_with_zeros():
    pairs = [
        Pair("A Dog runs.", "zebra", 2),
        Pair("a b", "c d", 0, "( a ( dog runs ) )", "( A . )"),
    ]
    encoded = EncodedPairs(
        build_corpus(PairSet(pairs), TreeSource("left")), Vocabulary(["a", "dog"])
    )
    inputs, labels = encoded.load(np.arange(2))
    assert {name: part.numpy().tolist() for name, part in inputs.items()} == {
        "premise_ids": [[2, 3, 1, 1], [2, 1, 0, 0]],
        "premise_transitions": [[1, 1, 2, 1, 2, 1, 2], [1, 1, 2, 0, 0, 0, 0]],
        "hypothesis_ids": [[1, 0], [1, 1]],
        "hypothesis_transitions": [[1, 0, 0], [1, 1, 2]],
    }
    assert labels.numpy().tolist() == [2, 0]


@pytest.mark.parametrize("count, sizes", [(2, [2]), (9, [9]), (17, [8, 9]), (18, [2, 8, 8])])
def test_an_epoch_has_every_pair_once_and_no_batch_of_one(count, sizes):
    pairs = numbered(count)
    batches = numbers(pairs.shuffled(8))
    assert sorted(map(len, batches)) == sizes and pairs.steps_per_epoch(8) == len(sizes)
    assert sorted(sum(batches, [])) == list(range(count))


def test_a_batch_size_beyond_the_data_gives_one_batch():
    assert [len(batch) for batch in numbers(numbered(9).shuffled(10**10))] == [9]


def test_the_order_is_a_function_of_seed_and_step():
    pairs = numbered(60)
    whole = numbers(pairs.from_step(0, 10, seed=3).take(18))
    assert numbers(pairs.from_step(8, 10, seed=3).take(10)) == whole[8:]
    assert whole[:6] != whole[6:12] and sorted(sum(whole[6:12], [])) == list(range(60))
    assert numbers(pairs.from_step(0, 10, seed=4).take(6)) != whole[:6]
    each_pass = pairs.shuffled(10)
    assert numbers(each_pass) != numbers(each_pass)


def test_batches_keep_premises_together_and_lengths_alike():
    for inputs, _ in numbered(600).shuffled(30):
        assert len(np.unique(inputs["premise_ids"][:, 0])) == 10
        assert np.all(inputs["premise_ids"])  # 30 pairs have each length, so none is padded.


def test_long_sentences_go_in_small_chunks():
    lengths = np.array([5] * 300 + [100] * 60 + [MAX_TOKENS] * 2)
    chunks = np.split(lengths, chunk_bounds(lengths)[1:-1])
    assert sum(map(len, chunks)) == len(lengths) and len(chunks[0]) == 256
    assert all(len(chunk) * chunk.max() ** 2 <= MAX_CELLS for chunk in chunks)


@pytest.mark.parametrize(
    "mode, expected",
    [
        ("auto", "( ( The dog ) ( barks . ) )"),
        ("parser", "( ( The dog ) ( barks . ) )"),
        ("right", "( The ( dog ( barks . ) ) )"),
    ],
)
def test_the_mode_chooses_between_given_parsed_and_fixed_trees(mode, expected):
    odd = "( ( ( The dog ) barks ) . )"
    corpus = build_corpus(
        PairSet([Pair("The dog barks.", "The dog barks.", 0, odd)]), TreeSource(mode)
    )
    premise, hypothesis = (
        format_tree(*corpus.sentences.tree(i[0])) for i in (corpus.premise, corpus.hypothesis)
    )
    assert hypothesis == expected and premise == (odd if mode == "auto" else expected)


@pytest.mark.parametrize(
    "text, mode, fault",
    [
        ("a " * 513, "left", "has 513 tokens, and the limit is 512"),
        ("\x01", "left", "has no words"),
        ("a", "given", "has no parse"),
    ],
)
def test_a_bad_sentence_is_named_or_skipped_and_counted(text, mode, fault):
    rows = [Pair("a", "b", 0, "a", "b", line=1), Pair("a", text, 1, "a", None, line=7)]
    with pytest.raises(InputError, match=f"my.csv, line 7: the hypothesis {fault}"):
        build_corpus(PairSet(rows, "my.csv"), TreeSource(mode))
    corpus = build_corpus(PairSet(rows, "my.csv"), TreeSource(mode), skip_bad_rows=True)
    assert corpus.labels.tolist() == [0] and corpus.pairs.skipped == 1


def test_trees_are_cached_by_content_and_mode(tmp_path, monkeypatch):
    monkeypatch.setenv("KERASNLI_CACHE", str(tmp_path))
    made, analyse = [], sentences._analyse
    monkeypatch.setattr(sentences, "_analyse", lambda *args: made.append(1) or analyse(*args))
    texts, left = [f"É {n} b" for n in range(2100)], TreeSource("left")
    cached = functools.partial(sentences.analyse, [], cache=True)
    first, again = cached(texts, left), cached(texts, left)
    assert len(made) == 1 and again.tree(2099) == first.tree(2099) == (
        ("É", "2099", "b"),
        (1, 1, 2, 1, 2),
    )
    next((tmp_path / "sentences").iterdir()).write_bytes(b"damaged")
    assert cached(texts, left).tree(5) == first.tree(5)
    assert cached(["new", *texts[1:]], left).tree(0).tokens == ("new",)
    assert cached(texts, TreeSource("right")).tree(0).transitions == (1, 1, 1, 2, 2)


@pytest.mark.parametrize(
    "frozen, words", [(True, ("the", "of", "dog", "twice")), (False, ("dog", "once", "twice"))]
)
def test_a_frozen_vocabulary_keeps_the_files_frequent_words(tmp_path, frozen, words):
    (tmp_path / "v.txt").write_text("the 1 2\nof 3 4\nzebra 5 6\ndog 7 8\n")
    counts = Counter(dog=1, once=1, twice=2)
    config = RunConfig(vectors=tmp_path / "v.txt", train_vectors=not frozen, frequent_words=2)
    vocabulary, vectors = choose_vectors(config, counts, rare=set())
    assert vocabulary.words == words and vectors.shape == (len(words) + 2, 2)
    dog, zebra = vocabulary.lookup(["dog", "zebra"]).numpy()
    assert vectors[dog].tolist() == [7, 8] and zebra == UNKNOWN_ID and not vectors[zebra].any()
