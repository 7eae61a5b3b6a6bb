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


def cached(kind: str, key: str, make: Callable[[], Arrays]) -> Arrays:
    """Returns the arrays kept under a key, or else makes and keeps them.

    `$KERASNLI_CACHE_MB` bounds each kind, and 0 turns the cache off. The entries that were used
    longest ago go first. A damaged one is made again.
    """
    limit = _limit()
    if not limit:
        return make()
    with contextlib.suppress(OSError, ValueError):
        path = cache_dir(kind) / f"{key}.npz"
        arrays, mark = read_arrays(path)
        if mark == " ".join(arrays):  # A damaged directory can hide some of the arrays.
            path.touch()
            return arrays
    arrays = make()
    try:
        path = cache_dir(kind) / f"{key}.npz"
        if sum(array.nbytes for array in arrays.values()) <= limit:
            write_arrays(path, arrays, mark=" ".join(arrays))
            path.chmod(0o600)
        _trim(path.parent, limit)
    except OSError as error:
        logger.warning("could not cache the %s, so they will be made again: %s", kind, error)
    return arrays


def _limit() -> int:
    text = os.environ.get("KERASNLI_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise InputError(f"KERASNLI_CACHE_MB must be a whole number of megabytes, not {text!r}.")
    return int(text) * 1_000_000


def _trim(folder: Path, limit: int) -> None:
    entries = []
    for path in folder.glob("*.npz"):
        with contextlib.suppress(FileNotFoundError):  # Another process has trimmed it.
            entries.append((path.stat().st_mtime, path.stat().st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        limit -= size
        if limit < 0:
            path.unlink(missing_ok=True)
