"""Copies a run, and makes its vectors of numbers say how large they are.

python -m pipelines.models.numerals RUN VECTORS OUT

GloVe tells a year from a count, but hardly which of two counts is the larger, and it lacks most
numerals. The copy must be trained further before it can read the new vectors. To make room, it
leaves out the words that VECTORS lacks: theirs are random, as those of unknown words are.
"""

import sys
from dataclasses import replace

import numpy as np

import kerasnli
from kerasnli.constants import UNKNOWN_ID
from kerasnli.models.factory import seeded_model
from kerasnli.text.vocabulary import Vocabulary
from kerasnli.vectors.selection import load_vectors
from pipelines.edits.english import NUMBER_WORDS

FIRST_YEAR, END = 1000, 2140
TENS = ("thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
# Closest where numbers are commonest: small counts and recent years.
EDGES = np.concatenate(
    [
        np.arange(20),
        np.geomspace(20, FIRST_YEAR, 15, endpoint=False),
        np.arange(FIRST_YEAR, 1800, 50),
        np.arange(1800, 1950, 15),
        np.arange(1950, 2040, 6),
        [END],
    ]
)


def code(number: int, is_decade: bool = False) -> np.ndarray:
    """Ramps, which order numbers, and waves, which part neighbours and name a year's decade."""

    def waves(value: int, *periods: float) -> np.ndarray:
        angles = 2 * np.pi * value / np.array(periods)
        return 0.8 * np.concatenate([np.sin(angles), np.cos(angles)])

    ramps = np.clip((number + 5 * is_decade - EDGES[:-1]) / np.diff(EDGES), 0, 1) - 0.5
    own = waves(number, 3.3, 10, 33) * (not is_decade)
    decade = waves(number // 10, 3.3, 5, 10) * (number >= FIRST_YEAR)
    return np.concatenate([0.9 * ramps, own, decade])


def with_sizes(vectors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Adds each number's `code` to its vector, or to a typical one if it has none."""

    def typical(start: int, stop: int) -> np.ndarray:
        return np.mean([vectors[str(n)] for n in range(start, stop) if str(n) in vectors], axis=0)

    count, year = typical(2, 100), typical(1800, 2010)
    names = {str(number): number for number in range(END)}
    names |= {word: number for number, word in enumerate(NUMBER_WORDS)}
    names |= {word: 10 * tens for tens, word in enumerate(TENS, 3)}
    parts = {
        word: (vectors.get(word, count if number < FIRST_YEAR else year), code(number))
        for word, number in names.items()
    }
    parts |= {f"{n}s": (vectors["1980s"], code(n, True)) for n in range(FIRST_YEAR, END, 10)}
    directions = np.linalg.qr(np.random.default_rng(0).normal(size=(len(count), len(code(0)))))[0]
    return vectors | {word: 0.7 * own + directions @ size for word, (own, size) in parts.items()}


def main(source: str, vectors: str, out: str) -> None:
    run = kerasnli.load(source)
    old, matrix = run.preprocessor.vocabulary, run.model.embedding.embeddings.numpy()
    reserved, own, hashed = np.split(matrix, np.cumsum([UNKNOWN_ID + 1, len(old.words)]))
    known = set(load_vectors(vectors, dict.fromkeys(old.words, 1)).words)
    new = with_sizes({word: row for word, row in zip(old.words, own, strict=True) if word in known})

    vocabulary = Vocabulary(list(new), old.hashed)
    table = np.concatenate([reserved, list(new.values()), hashed], dtype=np.float32)
    model = seeded_model(run.config, *table.shape)
    model.set_weights([table if w.shape == matrix.shape else w for w in run.model.get_weights()])
    kerasnli.Run(model, replace(run.preprocessor, vocabulary=vocabulary)).save(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
