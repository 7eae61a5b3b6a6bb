"""Claiming a folder for a run or a search."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from kerasnli.errors import InputError
from kerasnli.files import is_partial, remove
from kerasnli.outputs import check_folder

LOCK = ".lock"
STARTING = ".starting"  # Marks a folder whose first files are still being written.


def check_claimable(folder: Path, manifest_name: str) -> None:
    """Raises InputError unless a folder is new, empty, or left from work of this kind."""
    check_folder(folder)
    names = {path.name for path in folder.glob("*")} - {LOCK}
    if names and not names & {manifest_name, STARTING}:
        raise InputError(
            f"{folder} already holds other files. Give a new or empty folder to --out."
        )


@contextmanager
def claim(folder: Path, manifest_name: str) -> Iterator[bool]:
    """Locks a folder for this process, and yields whether it holds work to continue."""
    check_claimable(folder, manifest_name)
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another process is using {folder}.") from None
    left_over = [path for path in folder.iterdir() if is_partial(path)]
    try:
        yield (folder / manifest_name).exists()
        for path in left_over:  # Only now is it sure that the folder was this work's own.
            remove(path)
    finally:
        lock.release()


@contextmanager
def starting(folder: Path) -> Iterator[None]:
    """Marks a claimed folder while its first files are written, so that a kill leaves it usable."""
    (folder / STARTING).touch()
    yield
    (folder / STARTING).unlink()
