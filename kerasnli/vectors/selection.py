"""Choosing word vectors from a file or a named download, with a cache and a coverage report."""

import hashlib
import itertools
import json
import logging
import unicodedata
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kerasnli.corpora.downloads import Archive, fetch
from kerasnli.errors import InputError
from kerasnli.files import file_digest
from kerasnli.storage.cache import Cache
from kerasnli.vectors.vector_files import open_rows

logger = logging.getLogger(__name__)

_CACHE_VERSION = 2

_GLOVE_6B = Archive("https://nlp.stanford.edu/data/glove.6B.zip", 862_182_613)
# Each name, with ".txt", is a member of its archive.
_NAMED = {
    "glove.840B.300d": Archive("https://nlp.stanford.edu/data/glove.840B.300d.zip", 2_176_768_927),
    "glove.42B.300d": Archive("https://nlp.stanford.edu/data/glove.42B.300d.zip", 1_877_800_501),
    **{f"glove.6B.{width}d": _GLOVE_6B for width in (50, 100, 200, 300)},
}

# The Penn Treebank's spellings of each mark.
_ESCAPES = {
    "(": ("-lrb-",),
    ")": ("-rrb-",),
    "[": ("-lsb-",),
    "]": ("-rsb-",),
    "{": ("-lcb-",),
    "}": ("-rcb-",),
    '"': ("``", "''"),
}
# How well a row fits a word, best first.
_EXACT, _CASED, _ESCAPED = range(3)

_LOW_COVERAGE = 0.9
_GLOVE_LENGTH = 6.0
_LENGTH_FACTOR = 3.0


class WordVectors(NamedTuple):
    """Words, and their vectors as the rows of a float32 matrix `[len(words), width]`."""

    words: list[str]
    matrix: np.ndarray


class _File(NamedTuple):
    path: Path
    member: str

    def __str__(self) -> str:
        return f"{self.path}::{self.member}" if self.member else str(self.path)


class _Match(NamedTuple):
    fit: int
    line: int
    vector: np.ndarray


def load_vectors(
    source: str | Path, counts: Mapping[str, int], *, frequent: int = 0
) -> WordVectors:
    """Returns the vectors of the wanted words that a file has, and logs their coverage.

    A word takes the row that spells it exactly, or else its first cased form. A Penn Treebank
    escape such as `-lrb-` falls back to the mark itself. The result is cached by the file's
    content and the words asked for.

    Args:
        source: A text file of vectors (plain or compressed), `archive.zip::member`, or a
            name to download, such as "glove.840B.300d" or "glove.6B.100d".
        counts: The lower-case tokens of the training data, with their frequencies.
        frequent: How many of the file's first distinct lower-cased words to keep as well.

    Returns:
        Distinct lower-case NFC words, in the order of the rows that gave their vectors.

    Raises:
        InputError: The source is missing, damaged or malformed.
    """
    if frequent < 0:
        raise InputError(f"the number of frequent words must be 0 or more, not {frequent}.")
    wanted = {_key(word) for word in counts}
    vectors = _read(source, lambda file: _select_once(file, wanted, frequent))
    _report(str(source), vectors, counts)
    return vectors


def first_vectors(source: str | Path, count: int) -> WordVectors:
    """Returns a file's first `count` rows, or all if it has fewer, with words as it spells them.

    Args:
        source: As for `load_vectors`.
        count: How many rows to read. The rest of the file is not looked at.
    """
    if count < 1:
        raise InputError(f"the number of vectors must be 1 or more, not {count}.")

    def first(file: _File) -> WordVectors:
        with open_rows(str(file)) as reader:
            rows = [(row.word, reader.vector(row)) for row in itertools.islice(reader, count)]
        return _stack(rows, reader.width)

    return _read(source, first)


def local_file(source: str | Path) -> _File | None:
    """Returns a source's file, or None if it names a download. Anything else is refused."""
    text = str(source)
    path, _, member = (text, "", "") if Path(text).is_file() else text.partition("::")
    if Path(path).is_file():
        return _File(Path(path), member)
    if text not in _NAMED:
        problem = "is not a regular file" if Path(path).exists() else "does not exist"
        raise InputError(
            f"{path} {problem}. Expected a file of word vectors, or one of {', '.join(_NAMED)}."
        )
    return None


def _read(source: str | Path, read: Callable[[_File], WordVectors]) -> WordVectors:
    """Applies `read` to a source's file. A download that proves damaged is fetched again."""
    if file := local_file(source):
        return read(file)
    text = str(source)
    archive, member = _NAMED[text], f"{text}.txt"
    advice = f"pass --vectors {archive.name}::{member}"
    file = _File(fetch(archive, advice), member)
    try:
        return read(file)
    except InputError:
        return read(_File(fetch(archive, advice, distrust=True), member))


def _select_once(file: _File, wanted: Collection[str], frequent: int) -> WordVectors:
    """`_select`, through the cache."""
    try:
        changed = file.path.stat().st_mtime_ns
        settings = json.dumps([file_digest(file.path), file.member, frequent, sorted(wanted)])
    except OSError as error:
        raise InputError(f"cannot read {file}: {error}.") from error

    def make() -> dict[str, np.ndarray]:
        words, matrix = _select(file, wanted, frequent)
        if file.path.stat().st_mtime_ns != changed:  # Then these are not what the digest names.
            raise InputError(f"{file.path} changed while it was read. Try again once it is whole.")
        return {"words": np.frombuffer(json.dumps(words).encode(), np.uint8), "matrix": matrix}

    key = f"v{_CACHE_VERSION}-{hashlib.sha256(settings.encode()).hexdigest()}"
    arrays = Cache("vectors").get(key, make)
    return WordVectors(json.loads(arrays["words"].tobytes()), arrays["matrix"])


def _key(word: str) -> str:
    return unicodedata.normalize("NFC", word.lower())


def _select(file: _File, wanted: Collection[str], frequent: int) -> WordVectors:
    """Reads the whole file once, and holds only the best row so far for each word."""
    first: set[str] = set()
    best: dict[str, _Match] = {}
    with open_rows(str(file)) as reader:
        for row in reader:
            key = _key(row.word)
            if key and len(first) < frequent:
                first.add(key)
            offers = [(name, _ESCAPED) for name in _ESCAPES.get(key, ()) if name in wanted]
            if key in wanted or key in first:
                offers.append((key, _EXACT if row.word == row.word.lower() else _CASED))
            for word, fit in offers:
                if word not in best or fit < best[word].fit:
                    best[word] = _Match(fit, row.line, reader.vector(row))
    words = sorted(best, key=lambda word: (best[word].line, best[word].fit))
    return _stack([(word, best[word].vector) for word in words], reader.width)


def _stack(rows: list[tuple[str, np.ndarray]], width: int) -> WordVectors:
    matrix = np.array([vector for _, vector in rows], np.float32).reshape(len(rows), width)
    return WordVectors([word for word, _ in rows], matrix)


def _report(name: str, vectors: WordVectors, counts: Mapping[str, int]) -> None:
    if tokens := sum(counts.values()):
        known = set(vectors.words)
        missing = {word: count for word, count in counts.items() if _key(word) not in known}
        by_token = 1 - sum(missing.values()) / tokens
        logger.info(
            f"{name}: {vectors.matrix.shape[1]}D vectors for {len(counts) - len(missing):,} of "
            f"{len(counts):,} words ({1 - len(missing) / len(counts):.1%}), "
            f"and {by_token:.1%} of tokens."
        )
        if by_token < _LOW_COVERAGE:
            commonest = ", ".join(sorted(missing, key=missing.__getitem__, reverse=True)[:5])
            logger.warning(
                f"{name} covers only {by_token:.1%} of the training tokens (it lacks {commonest}). "
                "Check that the file is whole and in the language of the data."
            )
    if vectors.words:
        length = float(np.median(np.linalg.norm(vectors.matrix, axis=1)))
        if not _GLOVE_LENGTH / _LENGTH_FACTOR <= length <= _GLOVE_LENGTH * _LENGTH_FACTOR:
            logger.warning(
                f"{name}: the median length of a vector is {length:.3g}, and GloVe's is about "
                f"{_GLOVE_LENGTH:g}. Scaling the vectors to that length may improve accuracy."
            )
