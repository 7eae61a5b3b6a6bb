"""Frozen leaves' readings of many pairs, kept on disk so that training computes each once."""

import shutil
import tempfile
import threading
import weakref

import numpy as np

from kerasnli.constants import LABELS
from kerasnli.errors import InputError
from kerasnli.pretrained.leaves import Reading

STORED = np.float16


class ReadingStore:
    """A temporary file with no name, which the system frees however the process ends.

    It has one vector for each pair, followed by one for each of the pair's words. Memory holds
    only the verdicts and the offsets.

    Args:
        words: [pairs]: how many words each pair has.
        width: Of the vectors.

    Raises:
        InputError: The disk has no room for them.
    """

    def __init__(self, words: np.ndarray, width: int) -> None:
        self._width, self._row_bytes = width, width * np.dtype(STORED).itemsize
        self._starts = np.cumsum([0, *(words + 1)], dtype=np.int64)
        self._verdicts = np.zeros((len(words), len(LABELS)), np.float32)
        self.bytes = int(self._starts[-1]) * self._row_bytes
        if self.bytes > (free := shutil.disk_usage(tempfile.gettempdir()).free):
            raise self._no_room(f"it has {free / 1e9:.1f} GB free")
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, rows: np.ndarray, reading: Reading) -> None:
        """Keeps the reading of the pairs with these indices."""
        self._verdicts[rows] = reading.verdict
        words = np.split(reading.words, np.cumsum(self._words(rows))[:-1])
        try:
            with self._lock:
                for row, pair_vector, own in zip(rows, reading.pair_vector, words, strict=True):
                    self._file.seek(self._starts[row] * self._row_bytes)
                    self._file.write(np.vstack([pair_vector, own], dtype=STORED).data)
                self._file.flush()
        except OSError as error:
            raise self._no_room(str(error.strerror)) from None

    def read(self, rows: np.ndarray) -> Reading:
        """What was kept of the pairs with these indices. Its vectors are `STORED`."""
        ends = np.cumsum(self._words(rows))
        words = np.empty((ends[-1], self._width), STORED)
        pair_vectors = np.empty((len(rows), self._width), STORED)
        with self._lock:
            for row, pair_vector, own in zip(
                rows, pair_vectors, np.split(words, ends[:-1]), strict=True
            ):
                self._file.seek(self._starts[row] * self._row_bytes)
                self._file.readinto(pair_vector.data)
                self._file.readinto(own.data)
        return Reading(words, pair_vectors, self._verdicts[rows])

    def _words(self, rows: np.ndarray) -> np.ndarray:
        return self._starts[rows + 1] - self._starts[rows] - 1

    def _no_room(self, cause: str) -> InputError:
        return InputError(
            f"the leaves of {len(self._verdicts):,} pairs take {self.bytes / 1e9:.1f} GB in "
            f"{tempfile.gettempdir()}: {cause}. Set TMPDIR to a folder with room."
        )
