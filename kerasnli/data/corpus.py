"""Pairs as indices into a table of their distinct sentences."""

import dataclasses
import hashlib
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from kerasnli.constants import MAX_TOKENS
from kerasnli.data.sentences import SentenceTable, analyse, ranges
from kerasnli.errors import InputError
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.text.tokenizer import fold
from kerasnli.text.tree_source import TreeSource

logger = logging.getLogger(__name__)

_fold = tf.function(fold, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)


@dataclass(frozen=True)
class Corpus:
    """Tokenized and parsed pairs, before any vocabulary. The arrays are int32 [pairs]."""

    pairs: PairSet
    sentences: SentenceTable
    premise: np.ndarray
    hypothesis: np.ndarray
    labels: np.ndarray  # -1 where there is none.

    def __len__(self) -> int:
        return len(self.labels)

    def keys(self) -> tf.Tensor:
        """The vocabulary key of each of the table's spellings."""
        return _fold(tf.constant(self.sentences.spellings, tf.string))

    def count_words(self) -> Counter[str]:
        """How often each folded word stands in the distinct sentences."""
        table, used = self.sentences, np.union1d(self.premise, self.hypothesis)
        tokens = table.tokens[ranges(table.starts[used], table.lengths[used])]
        frequencies = np.bincount(tokens, minlength=len(table.spellings)).tolist()
        counts: Counter[str] = Counter()
        for key, frequency in zip(self.keys().numpy(), frequencies, strict=True):
            counts[key.decode()] += frequency
        return +counts

    def rare_words(self) -> set[str]:
        """The folded words that stand in only one distinct sentence, or in only one pair."""
        table = self.sentences
        words, word_of = np.unique(self.keys().numpy(), return_inverse=True)

        def spread(sentences: np.ndarray, owners: np.ndarray) -> np.ndarray:
            lengths = table.lengths[sentences]
            found = word_of[table.tokens[ranges(table.starts[sentences], lengths)]]
            distinct = np.unique(np.repeat(owners, lengths) * len(words) + found)
            return np.bincount(distinct % len(words), minlength=len(words))

        used, sides = np.union1d(self.premise, self.hypothesis), [self.premise, self.hypothesis]
        pairs = np.unique(sides, axis=1)
        in_pairs = spread(pairs.ravel(), np.tile(np.arange(pairs.shape[1]), 2))
        is_rare = (spread(used, np.arange(len(used))) == 1) | (in_pairs == 1)
        return {word.decode() for word in words[is_rare]}

    def fingerprint(self) -> str:
        """A digest of all that a model can see of the pairs."""
        table = self.sentences
        digest = hashlib.sha256(" ".join(table.spellings).encode())
        for array in (table.tokens, table.transitions, self.premise, self.hypothesis, self.labels):
            digest.update(array.tobytes())
        for row, pair in enumerate(self.pairs.pairs):
            if pair.spans or pair.is_open:
                digest.update(ascii((row, pair.spans, pair.is_open)).encode())
        return digest.hexdigest()


def build_corpus(
    pairs: PairSet, trees: TreeSource, *, skip_bad_rows: bool = False, cache: bool = False
) -> Corpus:
    """Tokenizes and parses each distinct sentence once.

    Raises:
        InputError: A sentence has no tokens or too many, or lacks a parse that `trees` insists
            on. With `skip_bad_rows`, its row is reported and left out instead.
    """
    parses: dict[str, int] = {}
    texts: dict[str, int] = {}

    def number(text: str, parse: str | None) -> int:
        if parse is not None and trees.takes_given:
            return parses.setdefault(parse, len(parses))
        if trees.mode == "given":
            text = ""  # Refused below, and not worth parsing first.
        return ~texts.setdefault(text, len(texts))  # Texts follow the parses, once those are known.

    sides = np.empty((2, len(pairs)), np.int32)
    sides[0] = [number(pair.premise, pair.premise_parse) for pair in pairs.pairs]
    sides[1] = [number(pair.hypothesis, pair.hypothesis_parse) for pair in pairs.pairs]
    sides = np.where(sides < 0, len(parses) + ~sides, sides)
    table = analyse(list(parses), list(texts), trees, cache)

    lengths = table.lengths[sides]
    bad = (lengths == 0) | (lengths > MAX_TOKENS)
    bad[0, [trees.takes_given and bool(pair.parse_fault) for pair in pairs.pairs]] = True
    faults = {}
    for row in np.flatnonzero(bad.any(axis=0)):
        side = int(bad[:, row].argmax())
        faults[row] = _fault(pairs.pairs[row], side, lengths[side, row], trees)
    labels = np.array([-1 if pair.label is None else pair.label for pair in pairs.pairs], np.int32)
    return without_rows(Corpus(pairs, table, sides[0], sides[1], labels), faults, skip_bad_rows)


def without_rows(corpus: Corpus, faults: Mapping[Any, str], skip_bad_rows: bool) -> Corpus:
    """Refuses the first row that has a fault, or with `skip_bad_rows` reports and drops each."""
    if not faults:
        return corpus
    pairs, messages = corpus.pairs, []
    for row, fault in faults.items():
        messages.append(f"{pairs.where(pairs.pairs[row])}: {fault}.")
        if not skip_bad_rows:
            raise InputError(messages[-1])
        logger.warning("skipped %s", messages[-1])
    good = np.delete(np.arange(len(corpus)), list(faults))
    if not len(good):
        raise InputError(f"{pairs.source} has no usable pair.")
    kept = [pairs.pairs[row] for row in good]
    pairs = dataclasses.replace(pairs, pairs=kept, bad_rows=pairs.bad_rows + messages)
    arrays = (corpus.premise, corpus.hypothesis, corpus.labels)
    return Corpus(pairs, corpus.sentences, *(array[good] for array in arrays))


def _fault(pair: Pair, side: int, length: int, trees: TreeSource) -> str:
    name = ("premise", "hypothesis")[side]
    if trees.takes_given and pair.parse_fault:
        return f"{pair.parse_fault} --trees parser does without the given parses"
    if trees.mode == "given" and (pair.premise_parse, pair.hypothesis_parse)[side] is None:
        return f"the {name} has no parse, and --trees given needs one. Use --trees auto"
    return f"the {name} {length_fault(length)}"


def length_fault(length: int) -> str:
    """Says what is wrong with a sentence that has no tokens, or too many."""
    return f"has {length} tokens, and the limit is {MAX_TOKENS}" if length else "has no words"
