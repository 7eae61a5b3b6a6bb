"""Claiming a folder for a run or a search, and refusing to continue one that differs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from kerasnli.errors import InputError
from kerasnli.files import PARTIAL_PREFIX, remove

LOCK = ".lock"
STARTING = ".starting"  # Marks a folder whose first files are still being written.

# These only say where data lies. What it holds is compared by fingerprint, so it may move.
_LOCATIONS = ("train", "dev", "snli", "vectors", "parser", "init_from")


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


def refuse_changed_settings(
    folder: Path, stored: Mapping[str, Any], now: Mapping[str, Any]
) -> None:
    """Raises InputError, naming each difference, unless the settings are those in the folder."""
    changes = [
        f"{name} was {stored.get(name)!r} and is now {now.get(name)!r}"
        for name in {**stored, **now}
        if name not in _LOCATIONS and stored.get(name) != now.get(name)
    ]
    _refuse(folder, "other settings: " + "; ".join(changes) if changes else "")


def refuse_changed_data(folder: Path, stored: Mapping[str, str], now: Mapping[str, str]) -> None:
    """Raises InputError, naming what differs, unless the fingerprints are those in the folder."""
    changed = [name for name in {**stored, **now} if stored.get(name) != now.get(name)]
    _refuse(folder, f"other data: the {' and the '.join(changed)} differ" if changed else "")


def _refuse(folder: Path, difference: str) -> None:
    if difference:
        raise InputError(
            f"{folder} was started with {difference}. Undo that, or use another --out."
        )
