"""Claiming a folder for a run or a search, and refusing to continue one that differs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from kerasnli.errors import InputError
from kerasnli.files import PARTIAL_PREFIX, remove

LOCK = ".lock"
STARTING = ".starting"  # Marks a folder whose first files are still being written.


@contextmanager
def claim(folder: Path, manifest_name: str) -> Iterator[bool]:
    """Locks a folder for this process, and yields whether it holds work to continue.

    A folder without `manifest_name` must be empty, or be left from a start that was cut short.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder to --out.")
    folder.mkdir(parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir()} - {LOCK}
    if names and not names & {manifest_name, STARTING}:
        raise InputError(
            f"{folder} already holds other files. Give a new or empty folder to --out."
        )
    lock = filelock.FileLock(folder / LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another process is using {folder}.") from None
    try:
        for path in folder.glob(f"{PARTIAL_PREFIX}*"):
            remove(path)
        yield (folder / manifest_name).exists()
    finally:
        lock.release()


@contextmanager
def starting(folder: Path) -> Iterator[None]:
    """Marks a claimed folder while its first files are written, so that a kill leaves it usable."""
    (folder / STARTING).touch()
    yield
    (folder / STARTING).unlink()
