"""The way from text to a model's inputs, and its files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.config.run_config import PARSED
from kerasnli.constants import MARKS, MAX_TEXT_BYTES, MAX_TOKENS
from kerasnli.data.corpus import Corpus, build_corpus
from kerasnli.data.piece_table import PieceTable
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.sentences import analyse, count_tokens, utf8
from kerasnli.errors import InputError
from kerasnli.files import atomic_path
from kerasnli.readers.pairs import PairSet
from kerasnli.storage import manifest
from kerasnli.storage.hub import TOKENIZER, Checkpoint
from kerasnli.text.pieces import PieceTokenizer
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.trees import Tree
from kerasnli.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Preprocessor:
    """A run's source of trees, and its vocabulary or else its backbone's tokenizer.

    Attributes:
        limit: The most pieces, or without a backbone tokens, that it is sure to take in a pair.
        pools_words: Whether the model needs to know each word's pieces.
    """

    vocabulary: Vocabulary
    trees: TreeSource
    pieces: PieceTokenizer | None = None
    limit: int = MAX_TOKENS
    pools_words: bool = False
    tokenizer_digest: str = ""

    @classmethod
    def of(
        cls, config: RunConfig, words: Vocabulary, trees: TreeSource, checkpoint: Checkpoint | None
    ) -> "Preprocessor":
        """Reads the tokenizer of the config's checkpoint, if it has one."""
        if checkpoint is None:
            return cls(words, trees)
        pieces, sizes = PieceTokenizer.from_folder(checkpoint.folder), checkpoint.architecture
        if len(pieces) > sizes.pieces:
            raise InputError(
                f"the tokenizer of {checkpoint.name} has {len(pieces):,} pieces, and its "
                f"model only {sizes.pieces:,}."
            )
        if pieces.added_tokens and config.strict_checkpoint:
            raise InputError(
                f"the tokenizer of {checkpoint.name} has added tokens, such as "
                f'"{pieces.added_tokens[0]}". kerasnli would split them as ordinary text, and so '
                "answer otherwise than the checkpoint. Use one that has only DeBERTa-v3's own."
            )
        digest = checkpoint.pin.digests[TOKENIZER]
        return cls(words, trees, pieces, sizes.max_pieces, config.preset.uses_trees, digest)

    @classmethod
    def read(
        cls,
        folder: Path,
        config: RunConfig,
        checkpoint: Checkpoint | None,
        trees: str | None = None,
    ) -> "Preprocessor":
        """The reverse of `write`. Without a parser in the folder, it takes the package's."""
        # A run that was trained on given parses still has to serve plain text.
        mode = trees or ("auto" if config.trees == "given" else config.trees)
        parser = folder / manifest.PARSER
        source = TreeSource(
            config.with_values({"trees": mode}).tree_mode,
            parser if config.tree_mode in PARSED and parser.is_dir() else None,
        )
        words = Vocabulary(manifest.read_json(folder, manifest.VOCABULARY), config.hashed_words)
        return cls.of(config, words, source, checkpoint)

    def write(self, folder: Path) -> None:
        """Writes the vocabulary and any parser into a folder."""
        with atomic_path(folder / manifest.VOCABULARY) as partial:
            partial.write_text(json.dumps(self.vocabulary.words), encoding="utf-8")
        if self.trees.parser is not None:
            self.trees.parser.save(folder / manifest.PARSER)

    def encode(
        self, pairs: PairSet, *, skip_bad_rows: bool = False, cache: bool = False
    ) -> EncodedPairs:
        """Tokenizes, parses and numbers pairs. Nothing stays on disk without `cache`."""
        corpus = build_corpus(pairs, self.trees, skip_bad_rows=skip_bad_rows, cache=cache)
        return self.number(corpus, skip_bad_rows)

    def number(self, corpus: Corpus, skip_bad_rows: bool = False) -> EncodedPairs:
        """The last step of `encode`."""
        if self.pieces is None:
            return EncodedPairs(corpus, self.vocabulary)
        table = PieceTable(corpus, self.pieces, self.limit, self.pools_words, skip_bad_rows)
        return EncodedPairs(table.corpus, self.vocabulary, table)

    def tree(self, text: str) -> Tree:
        """A sentence's tokens and its tree."""
        return analyse([], [text], self.trees).tree(0)

    @property
    def room(self) -> int:
        """A pair is within all limits if its two `sizes` add up to no more than this."""
        return min(self.limit, MAX_TOKENS) - MARKS

    def sizes(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's tokens, its pieces or its bytes in sixteens, whichever are most."""
        encoded = [utf8(text) for text in texts]
        sizes = [-(-np.array(list(map(len, encoded))) * MAX_TOKENS // MAX_TEXT_BYTES)]
        within = [text if len(text) <= MAX_TEXT_BYTES else b"" for text in encoded]
        sizes.append(count_tokens(within))
        if self.pieces:
            sizes.append(self.pieces.traced_ids(within).row_lengths().numpy())
        return np.max(sizes, axis=0)


class FirstVectors(np.ndarray):
    """The word vectors that `prepare` gives, which tell `build_model` whose words they are."""

    preprocessor: Preprocessor | None = None

    def __array_finalize__(self, source: Any) -> None:
        if getattr(source, "shape", None) == self.shape:
            self.preprocessor = getattr(source, "preprocessor", None)
