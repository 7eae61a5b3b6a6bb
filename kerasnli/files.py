"""Writing files so that a crash leaves the old content or the new, and finding the cache."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL_PREFIX = ".partial-"


def cache_dir(*parts: str) -> Path:
    """Returns a folder under `$KERASNLI_CACHE`, or else the user's cache, and creates it."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("KERASNLI_CACHE") or user_cache / "kerasnli").joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file's content, in hex."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yields a path to write a file or folder at, which becomes `target` if the block succeeds.

    The path ends in the target's name, since some writers choose a format by the suffix.
    A file replaces an existing target; a folder needs a target that is absent or empty.
    """
    partial = target.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        yield partial
        for path in (partial, *partial.rglob("*")):
            _flush(path)
        partial.replace(target)
        _flush(target.parent)
    finally:
        remove(partial)


def write_json(path: Path, value: Any) -> None:
    """Writes a JSON file atomically."""
    with atomic_path(path) as partial:
        partial.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def remove(path: Path) -> None:
    """Deletes a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    if os.name != "posix":  # Elsewhere only a file that is open for writing can be synced.
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
