"""Arrays that are slow to make, kept between runs in a private folder of bounded size."""

import contextlib
import logging
import os
from collections.abc import Callable
from pathlib import Path

from kerasnli.errors import InputError
from kerasnli.files import cache_dir
from kerasnli.storage.arrays import Arrays, read_arrays, write_arrays

logger = logging.getLogger(__name__)

DEFAULT_MEGABYTES = 1024


class Cache:
    """One job's use of one kind of entry.

    `$KERASNLI_CACHE_MB` bounds each kind, and 0 turns the cache off. The entries that were used
    longest ago make room, but never those of this job. So a job that is larger than the bound
    keeps its first entries, and finds them the next time. A damaged one is made again.
    """

    def __init__(self, kind: str) -> None:
        self._kind, self._limit = kind, _limit()
        self._used: dict[str, int] = {}  # The size of each of this job's files, by name.

    def get(self, key: str, make: Callable[[], Arrays]) -> Arrays:
        """Returns the arrays kept under a key, or else makes and keeps them."""
        if not self._limit:
            return make()
        with contextlib.suppress(OSError, ValueError):
            path = cache_dir(self._kind) / f"{key}.npz"
            arrays, mark = read_arrays(path)
            if mark == " ".join(arrays):  # A damaged directory can hide some of the arrays.
                path.touch()
                self._used[path.name] = path.stat().st_size
                return arrays
        arrays = make()
        try:
            path = cache_dir(self._kind) / f"{key}.npz"
            if sum([*self._used.values(), *(a.nbytes for a in arrays.values())]) <= self._limit:
                write_arrays(path, arrays, mark=" ".join(arrays))
                path.chmod(0o600)
                self._used[path.name] = path.stat().st_size
            _trim(path.parent, self._limit)
        except OSError as error:
            logger.warning("could not cache the %s: %s", self._kind, error)
        return arrays


def _limit() -> int:
    text = os.environ.get("KERASNLI_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise InputError(f"KERASNLI_CACHE_MB must be a whole number of megabytes, not {text!r}.")
    return int(text) * 1_000_000


def _trim(folder: Path, limit: int) -> None:
    entries = []
    for path in folder.glob("[!.]*.npz"):  # Not those that are being written.
        with contextlib.suppress(FileNotFoundError):  # Another process has trimmed it.
            entries.append((path.stat().st_mtime, path.stat().st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        limit -= size
        if limit < 0:
            path.unlink(missing_ok=True)
