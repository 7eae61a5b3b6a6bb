"""Reading and encoding all the data of a run, before any training."""

import dataclasses
import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kerasnli.backbones.deberta import TAPS
from kerasnli.config import RunConfig
from kerasnli.corpora import splits
from kerasnli.corpora.sources import read_source
from kerasnli.data.corpus import Corpus, build_corpus
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.preprocessor import FirstVectors, Preprocessor
from kerasnli.errors import InputError
from kerasnli.readers.pairs import PairSet
from kerasnli.storage import manifest, weights
from kerasnli.storage.manifest import Manifest
from kerasnli.storage.stored_run import checkpoint_to_train, run_to_fine_tune
from kerasnli.tasks.questions import as_pairs
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.vocabulary import Vocabulary
from kerasnli.training.teacher import Teacher
from kerasnli.vectors.embedding import add_words, choose_vectors

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    """Encoded training and dev pairs, the first word vectors, and the way from text to ids.

    Attributes:
        vectors: With a backbone these are zeros, and tell only the width.
        config: What it was prepared for.
        teacher: A digest of the teacher's weights, if there is one.
        kept_states: What `Course.keep_states` has kept, by the backbone's digest.
    """

    train: EncodedPairs
    dev: EncodedPairs
    vectors: np.ndarray
    preprocessor: Preprocessor
    config: RunConfig
    teacher: str = ""
    kept_states: dict[str, list] = dataclasses.field(default_factory=dict)

    def fingerprints(self) -> dict[str, str]:
        """Digests that tell whether a run or a search is continued on the same data."""
        words = " ".join(self.preprocessor.vocabulary.words).encode()
        pairs = {"training pairs": self.train.fingerprint(), "dev pairs": self.dev.fingerprint()}
        if self.teacher:
            pairs["teacher's weights"] = self.teacher
        if self.preprocessor.pieces:
            files = " ".join(checkpoint_to_train(self.config).pin.digests.values()).encode()
            return pairs | {"leaves": hashlib.sha256(files).hexdigest()}
        return pairs | {"word vectors": hashlib.sha256(words + self.vectors.tobytes()).hexdigest()}

    def suited_to(self, config: RunConfig) -> "TrainingData":
        """The same pairs, encoded again if they were prepared for other labels, trees or words."""
        made = self.config
        same_source = made.init_from == config.init_from and made.new_words == config.new_words
        other_words = bool(config.init_from and not same_source) or made.leaves != config.leaves
        other_words |= config.said.get("hashed_words", made.hashed_words) != made.hashed_words
        other_words |= made.rare_words != config.rare_words
        other_words |= bool(self.preprocessor.pieces) and made.model != config.model
        other_parser = config.parser and config.parser != made.parser
        other_trees = config.preset.uses_trees and (made.tree_mode != config.trees or other_parser)
        other_teacher = (made.teacher, made.teacher_share) != (config.teacher, config.teacher_share)
        if not (other_words or other_trees or other_teacher or made.labels != config.labels):
            return self
        logger.info("the data was prepared for another config, so it is encoded again")
        pairs = [
            read_source(part.corpus.pairs, config.reading, partly=bool(config.teacher))
            for part in (self.train, self.dev)
        ]
        if other_words or config.preset.has_backbone or config.teacher or made.teacher:
            return _encoded(config, pairs)
        trees, corpora = _corpora(config, pairs)
        return _joined(
            config, corpora, self.vectors, Preprocessor(self.preprocessor.vocabulary, trees)
        )


def prepare(config: RunConfig, train: Any = None, dev: Any = None) -> TrainingData:
    """Reads, tokenizes, parses and numbers a config's data, and chooses its vocabulary.

    Args:
        train, dev: Pairs to use in place of the config's files: a path, a DataFrame, a Hugging
            Face dataset, a `tf.data.Dataset`, a list of tuples or dicts, or what `read_pairs`
            gives. `train` may also be a list of those. Without dev pairs, a tenth is held out.
    """
    train, dev = config.train if train is None else train, config.dev if dev is None else dev
    if train is None and dev is None:
        from kerasnli.corpora.snli import load_snli

        snli = Path(config.snli) if config.snli else None
        train, dev = load_snli(source=snli, skip_bad_rows=config.reading.skip_bad_rows)
    elif train is None:
        raise InputError("--dev needs --train. Give neither to train on SNLI.")
    elif config.snli:
        raise InputError("--snli takes the place of --train and --dev. Give one or the other.")

    def read(source: Any, partly: bool = False) -> PairSet:
        pairs = read_source(source, config.reading, partly=partly)
        logger.info("%s", pairs.describe())
        return pairs

    pairs = splits.join([read(source, bool(config.teacher)) for source in _several(train)])
    if dev is not None:
        return _encoded(config, [pairs, read(dev)])
    parts = splits.hold_out(pairs, config.seed)
    logger.info(
        "no --dev, so %s pairs are held out for dev, by seed %d and with no premise in training",
        *(f"{len(parts[1]):,}", config.seed),
    )
    return _encoded(config, list(parts))


def _several(train: Any) -> list[Any]:
    """Tells a list of sources from a list of rows."""
    is_list = isinstance(train, list | tuple)
    return list(train) if is_list and train and not _is_row(train[0]) else [train]


def _is_row(item: Any) -> bool:
    if isinstance(item, list):  # A row has cells, where a source has rows.
        return not item or not isinstance(item[0], list | tuple | Mapping)
    return isinstance(item, tuple | Mapping | np.ndarray)


def _encoded(config: RunConfig, pairs: list[PairSet]) -> TrainingData:
    if any(pair.passages for part in pairs for pair in part.pairs):
        checkpoint = checkpoint_to_train(config) if config.preset.has_backbone else None
        measure = Preprocessor.of(config, Vocabulary([]), TreeSource("right"), checkpoint)
        pairs = [as_pairs(part, measure, config) for part in pairs]
    if not config.teacher:
        data = _numbered(config, pairs)
        for absent in np.setdiff1d(range(len(config.labels)), data.train.targets):
            logger.warning('no training pair has the label "%s"', config.labels[absent])
        return data
    teacher, (train, dev) = Teacher(config), pairs
    is_labelled = all(pair.label is not None for pair in dev.pairs)
    data = _numbered(config, [teacher.score(train), dev if is_labelled else teacher.score(dev)])
    teacher.teach(data.train, data.dev)
    return dataclasses.replace(data, teacher=teacher.digest)


def _numbered(config: RunConfig, pairs: list[PairSet]) -> TrainingData:
    checkpoint = checkpoint_to_train(config) if config.preset.has_backbone else None
    trees, corpora = _corpora(config, pairs)
    if checkpoint:
        vocabulary = Vocabulary([])
        vectors = np.zeros((len(vocabulary), TAPS * checkpoint.architecture.width), np.float32)
    else:
        vocabulary, vectors = _words(config, corpora[0])
    preprocessor = Preprocessor.of(config, vocabulary, trees, checkpoint)
    return _joined(config, corpora, vectors, preprocessor)


def _joined(
    config: RunConfig, corpora: list[Corpus], vectors: np.ndarray, preprocessor: Preprocessor
) -> TrainingData:
    train, dev = (preprocessor.number(corpus, config.reading.skip_bad_rows) for corpus in corpora)
    first = vectors.view(FirstVectors)
    first.preprocessor = preprocessor
    return TrainingData(train.by_pieces(config.lora_rank > 0), dev, first, preprocessor, config)


def _words(config: RunConfig, corpus: Corpus) -> tuple[Vocabulary, np.ndarray]:
    counts, rare = corpus.count_words(), set() if config.rare_words else corpus.rare_words()
    if not config.init_from:
        return choose_vectors(config, counts, rare)
    folder = run_to_fine_tune(config.init_from).path
    source = Manifest.read(folder)
    vocabulary = Vocabulary(source.read_words(folder), source.config.hashed_words)
    vectors = weights.expanded(source.read_weights(folder))[manifest.VECTORS].astype(np.float32)
    if config.new_words:
        vocabulary, vectors = add_words(config, counts, rare, vocabulary, vectors)
    new = sum(map(bool, vocabulary.words[len(vocabulary.words) - vocabulary.added :]))
    logger.info("keeping the vocabulary of %s, with %d new words", config.init_from, new)
    return vocabulary, vectors


def _corpora(config: RunConfig, pairs: list[PairSet]) -> tuple[TreeSource, list[Corpus]]:
    parser: str | Path | None = config.parser
    if config.init_from and not parser:
        inherited = run_to_fine_tune(config.init_from).path / manifest.PARSER
        parser = inherited if inherited.is_dir() else None
    trees, skip = TreeSource(config.tree_mode, parser), config.reading.skip_bad_rows
    read = trees if config.preset.decides_by_trees else TreeSource("right")
    return trees, [build_corpus(part, read, skip_bad_rows=skip, cache=True) for part in pairs]
