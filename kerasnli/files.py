"""Writing files so that a crash leaves the old content or the new, and finding the cache."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PARTIAL_PREFIX = ".partial-"


def cache_dir(*parts: str) -> Path:
    """Returns a folder under `$KERASNLI_CACHE`, or else the user's cache, and creates it.

    Only its owner can enter it. A folder that the user chose, by that variable or by a symbolic
    link, keeps its mode.
    """
    named = os.environ.get("KERASNLI_CACHE")
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(named or user_cache / "kerasnli")
    folders = [root.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]
    for folder in folders:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if not folder.is_symlink() and not (named and folder == root):
            with suppress(OSError):  # A cache that is read-only or another's can still be read.
                folder.chmod(0o700)
    return folders[-1]


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file's content, in hex."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yields a path to write a file or folder at, which becomes `target` if the block succeeds.

    The path ends as the target's name does, since some writers choose a format by the suffix.
    A file replaces an existing target; a folder needs a target that is absent or empty.
    """
    partial = partial_path(target.parent, target.name)
    try:
        yield partial
        flush(partial, *partial.rglob("*"))
        partial.replace(target)
        flush(target.parent)
    finally:
        remove(partial)


def write_json(path: Path, value: Any) -> None:
    """Writes a JSON file atomically."""
    with atomic_path(path) as partial:
        partial.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def is_partial(path: Path) -> bool:
    """Whether a path is named as this module's unfinished files are, or as a scratch folder."""
    own = r"[0-9a-f]{8}-.*" + (r"|\w{8}|old-best" if path.is_dir() else "")
    return bool(re.fullmatch(f"{re.escape(PARTIAL_PREFIX)}(?:{own})", path.name))


def remove(path: Path) -> None:
    """Deletes a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def partial_path(folder: Path, name: str) -> Path:
    """A new hidden name for something unfinished, cut short so that it fits where `name` does."""
    return folder / f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}-{name[-32:]}"


def flush(*paths: Path) -> None:
    """Waits until files and folders are on the disk."""
    if os.name != "posix":  # Elsewhere only a file that is open for writing can be synced.
        return
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
