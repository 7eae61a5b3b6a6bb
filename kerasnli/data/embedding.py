"""Choosing a run's vocabulary and its first word vectors."""

from collections import Counter

import numpy as np

from kerasnli.constants import UNKNOWN_ID
from kerasnli.data.vectors import WordVectors, load_vectors
from kerasnli.text.vocabulary import Vocabulary

_GLOVE_DEVIATION = 0.35  # Of one coordinate, roughly.


def choose_vectors(
    counts: Counter[str], source: str, *, frozen: bool, frequent: int, width: int, seed: int
) -> tuple[Vocabulary, np.ndarray]:
    """Returns a vocabulary and its vectors. Padding and the unknown word start at zero.

    A training word that the file lacks gets a random vector. If vectors are frozen, such a word
    must occur twice, so that the rarest ones teach the model what an unknown word is.

    Args:
        counts: The training data's words.
        source: A vector file, a name, or "none".
        frequent: How many of the file's first words are kept besides, if vectors are frozen.
            Fine-tuning would move the others away from them.
        width: Of the vectors, if `source` is "none".
    """
    if source == "none":
        found = WordVectors([], np.zeros((0, width), np.float32))
    else:
        found = load_vectors(source, counts, frequent=frequent if frozen else 0)
    known = set(found.words)
    missing = sorted(w for w, n in counts.items() if w not in known and (n > 1 or not frozen))

    width = found.matrix.shape[1]
    deviation = found.matrix.std() if found.words else _GLOVE_DEVIATION
    invented = np.random.default_rng(seed).normal(0, deviation, (len(missing), width))
    reserved = np.zeros((UNKNOWN_ID + 1, width))
    matrix = np.concatenate([reserved, found.matrix, invented], dtype=np.float32)
    return Vocabulary([*found.words, *missing]), matrix
