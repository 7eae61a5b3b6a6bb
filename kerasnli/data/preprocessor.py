"""The way from text to a model's inputs."""

from dataclasses import dataclass

from kerasnli.data.corpus import build_corpus
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.pretrained_pairs import PretrainedPairs
from kerasnli.pretrained.leaves import PretrainedLeaves
from kerasnli.readers.pairs import PairSet
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Preprocessor:
    """A run's source of trees, and its vocabulary or else its pretrained leaves."""

    vocabulary: Vocabulary
    trees: TreeSource
    leaves: PretrainedLeaves | None = None

    def encode(
        self, pairs: PairSet, *, skip_bad_rows: bool = False, cache: bool = False
    ) -> EncodedPairs:
        """Tokenizes, parses and numbers pairs. Nothing stays on disk without `cache`."""
        corpus = build_corpus(pairs, self.trees, skip_bad_rows=skip_bad_rows, cache=cache)
        if self.leaves is None:
            return EncodedPairs(corpus, self.vocabulary)
        return PretrainedPairs(corpus, self.leaves, skip_bad_rows)
