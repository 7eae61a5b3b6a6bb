"""Choosing a run's vocabulary and its first word vectors."""

import logging
from collections import Counter

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.constants import UNKNOWN_ID
from kerasnli.text.vocabulary import Vocabulary
from kerasnli.vectors.selection import WordVectors, load_vectors

logger = logging.getLogger(__name__)

_SAME_SPACE = 0.9  # The median cosine between two files' vectors of a word, if both are one kind.
_GLOVE_DEVIATION = 0.35  # Of one coordinate, roughly.


def choose_vectors(
    config: RunConfig, counts: Counter[str], rare: set[str]
) -> tuple[Vocabulary, np.ndarray]:
    """Returns a vocabulary and its vectors. Padding and the unknown word start at zero.

    A training word that the file lacks gets a random vector. If vectors are frozen, such a word
    must occur twice, so that the rarest ones teach the model what an unknown word is. The file's
    first words are kept too, unless vectors are trained, which would move the others away.

    Args:
        counts: The training data's words.
        rare: Those to withhold, unless the file has them.
    """
    frozen, hashed = not config.train_vectors, config.hashed_words
    if config.vectors == "none":
        found = WordVectors([], np.zeros((0, config.vector_width), np.float32))
    else:
        found = load_vectors(config.vectors, counts, frequent=config.frequent_words * frozen)
    known = set(found.words)
    missing = sorted(w for w, n in counts.items() if w not in known and (n > 1 or not frozen))

    width = found.matrix.shape[1]
    deviation = found.matrix.std() if found.words else _GLOVE_DEVIATION
    random = np.random.default_rng(config.seed)
    invented = random.normal(0, deviation, (len(missing) + hashed, width))
    reserved = np.zeros((UNKNOWN_ID + 1, width))
    matrix = np.concatenate([reserved, found.matrix, invented], dtype=np.float32)
    return Vocabulary([*found.words, *missing], hashed, rare - known), matrix


def add_words(
    config: RunConfig, counts: Counter[str], rare: set[str], old: Vocabulary, vectors: np.ndarray
) -> tuple[Vocabulary, np.ndarray]:
    """Adds the training words that a trained run lacks to its vocabulary and its vectors.

    A new word gets its vector from the config's file, or else a random one. The run's own never
    change, and those of its unknown words stay last.
    """
    row = {word: number for number, word in enumerate(old.words, UNKNOWN_ID + 1)}
    new, width, source = sorted(counts.keys() - row.keys()), vectors.shape[1], config.vectors
    added = np.random.default_rng(config.seed).normal(0, vectors.std(), (len(new), width))
    found = None if source == "none" else load_vectors(source, counts, frequent=0)
    theirs = {}
    if found is not None and found.matrix.shape[1] != width:
        logger.warning(
            "--vectors %s is ignored: its width is %d, and the run to fine-tune has %d.",
            *(source, found.matrix.shape[1], width),
        )
    elif found is not None:
        theirs = dict(zip(found.words, found.matrix, strict=True))
        for number, word in enumerate(new):
            added[number] = theirs.get(word, added[number])
        cosines = [_cosine(vectors[row[word]], theirs[word]) for word in theirs.keys() & row.keys()]
        if cosines and np.median(cosines) < _SAME_SPACE:
            logger.warning(
                "--vectors %s differ from the run's own on the words that both have, so its "
                "vectors of new words may mean little to the model.",
                source,
            )
    withheld = rare - row.keys() - theirs.keys()
    vocabulary = Vocabulary([*old.words, *new], old.hashed, withheld, added=len(new))
    return vocabulary, np.insert(vectors, UNKNOWN_ID + 1 + len(old.words), added, axis=0)


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
