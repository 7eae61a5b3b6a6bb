"""Reading and encoding all the data of a run, before any training."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.data.corpus import build_corpus
from kerasnli.data.embedding import choose_vectors
from kerasnli.data.pairs import PairSet
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.preprocessor import Preprocessor
from kerasnli.data.sources import read_source
from kerasnli.errors import InputError
from kerasnli.runs.run import load
from kerasnli.storage import manifest
from kerasnli.text.tree_source import TreeSource

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    """Encoded training and dev pairs, the first word vectors, and the way from text to ids."""

    train: EncodedPairs
    dev: EncodedPairs
    vectors: np.ndarray
    preprocessor: Preprocessor

    def fingerprints(self) -> dict[str, str]:
        """Digests that tell whether a run or a search is continued on the same data."""
        words = " ".join(self.preprocessor.vocabulary.words).encode()
        return {
            "training pairs": self.train.corpus.fingerprint(),
            "dev pairs": self.dev.corpus.fingerprint(),
            "word vectors": hashlib.sha256(words + self.vectors.tobytes()).hexdigest(),
        }


def prepare(
    config: RunConfig,
    train: PairSet | tf.data.Dataset | None = None,
    dev: PairSet | tf.data.Dataset | None = None,
) -> TrainingData:
    """Reads, tokenizes, parses and numbers a config's data, and chooses its vocabulary.

    Args:
        train, dev: Pairs to use in place of the config's files. A dataset yields dicts or
            tuples of premise, hypothesis and label.
    """
    sources = [config.train if train is None else train, config.dev if dev is None else dev]
    if sources[0] is None and sources[1] is None:
        from kerasnli.data.snli import load_snli

        snli = Path(config.snli) if config.snli else None
        train_pairs, dev_pairs = load_snli(source=snli, skip_bad_rows=config.reading.skip_bad_rows)
    elif sources[0] is None or sources[1] is None:
        raise InputError("give both --train and --dev, or neither to train on SNLI.")
    elif config.snli:
        raise InputError("--snli takes the place of --train and --dev. Give one or the other.")
    else:
        train_pairs, dev_pairs = (read_source(source, config.reading) for source in sources)

    parser = config.parser
    if config.init_from and not parser and (Path(config.init_from) / manifest.PARSER).is_dir():
        parser = str(Path(config.init_from) / manifest.PARSER)
    trees = TreeSource(config.tree_mode, parser)
    corpora = []
    for pairs in (train_pairs, dev_pairs):
        corpora.append(
            build_corpus(pairs, trees, skip_bad_rows=config.reading.skip_bad_rows, cache=True)
        )
        logger.info("%s", corpora[-1].pairs.describe())

    if config.init_from:
        source = load(config.init_from)
        vocabulary, vectors = (
            source.preprocessor.vocabulary,
            source.model.embedding.get_weights()[0],
        )
        logger.info("keeping the vocabulary and the vectors of %s", config.init_from)
    else:
        vocabulary, vectors = choose_vectors(
            corpora[0].count_words(),
            config.vectors,
            frozen=not config.train_vectors,
            frequent=config.frequent_words,
            width=config.vector_width,
            seed=config.seed,
        )
    encoded_train, encoded_dev = (EncodedPairs(corpus, vocabulary) for corpus in corpora)
    return TrainingData(encoded_train, encoded_dev, vectors, Preprocessor(vocabulary, trees))
