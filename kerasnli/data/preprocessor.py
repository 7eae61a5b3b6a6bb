"""The way from text to a model's inputs."""

from dataclasses import dataclass

from kerasnli.data.corpus import build_corpus
from kerasnli.data.pairs import PairSet
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Preprocessor:
    """A run's vocabulary and source of trees."""

    vocabulary: Vocabulary
    trees: TreeSource

    def encode(
        self, pairs: PairSet, *, skip_bad_rows: bool = False, cache: bool = False
    ) -> EncodedPairs:
        """Tokenizes, parses and numbers pairs. Nothing stays on disk without `cache`."""
        corpus = build_corpus(pairs, self.trees, skip_bad_rows=skip_bad_rows, cache=cache)
        return EncodedPairs(corpus, self.vocabulary)
