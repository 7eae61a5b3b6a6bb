"""Writing files so that nothing is lost or laid open, and finding the cache.

`atomic_path` is for kerasnli's own files. A place that the user named goes through `output_path`
or `output_folder`, and a command calls the matching `check_` function before it starts its work.
"""

import hashlib
import json
import os
import re
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kerasnli.errors import InputError

PARTIAL_PREFIX = ".partial-"

# The file that marks each kind of folder that kerasnli keeps: its name, and its other files.
_KEPT = {
    "run.json": (
        "run",
        "config.toml vocabulary.json weights.npz checkpoint.npz history.json summary.json "
        "trial.json parser logs",
    ),
    "parser.json": ("parser", "weights.npz"),
    "search.json": ("search", "summary.json trials.csv trials.png"),
    "trial.json": ("trial", ""),
    "saved_model.pb": ("export", "fingerprint.pb variables assets assets.extra"),
}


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
    partial = _partial(target.parent, target.name)
    try:
        yield partial
        _flush(partial, *partial.rglob("*"))
        partial.replace(target)
        _flush(target.parent)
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


def check_output(target: str | Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Raises InputError unless a file can be written at `target` with no harm done.

    Args:
        inputs: What the work reads: files, `archive.zip::member`, "-", and folders of runs.
    """
    named_as_folder, target = str(target).endswith(("/", os.sep)), Path(target)
    with _writing(target):
        real = Path(os.path.realpath(target))
        if named_as_folder or real.is_dir():
            raise InputError(f"{target} is a folder. Give the name of a file to write.")
        for path in (Path(os.path.realpath(target.parent)) / target.name, real):
            _refuse_kept(target, path)
        written = target if _is_stream(target) else real
        with suppress(FileNotFoundError):
            _refuse_input(target, written.stat(), inputs)
            if not os.access(written, os.W_OK):
                raise InputError(f"cannot write {target}: it is read-only.")
        if written is real:
            _try_making(target, real)


@contextmanager
def output_path(target: Path, inputs: Iterable[str | Path | None] = ()) -> Iterator[Path]:
    """Does `check_output`, and yields the path at which to write the user's file `target`.

    A file is replaced only if the block succeeds. It keeps its mode, and links that lead to it.
    A FIFO, a device or a name such as /dev/stdout is yielded itself. Open the path for appending,
    which is right for all of these.
    """
    check_output(target, inputs)
    if _is_stream(target):
        yield target
        return
    real = Path(os.path.realpath(target))
    real.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(real) as partial:
        if real.exists():
            _create_like(partial, real.stat())
        yield partial


def check_folder(folder: Path) -> None:
    """Raises InputError unless `folder` is a folder that can be written in, or can become one."""
    with _writing(folder):
        with suppress(FileNotFoundError):
            if not stat.S_ISDIR(folder.stat().st_mode):
                raise InputError(f"{folder} is a file. Give a folder.")
        _try_making(folder, Path(os.path.realpath(folder)) / "file")


def check_vacant(folder: Path) -> None:
    """Raises InputError unless `folder` is a new or empty folder that can be written in."""
    real = Path(os.path.realpath(folder))
    with _writing(folder):
        if os.path.exists(real) and (not real.is_dir() or any(real.iterdir())):
            raise InputError(f"{folder} already exists. Give a new or empty folder.")
    check_folder(folder)


@contextmanager
def output_folder(folder: Path) -> Iterator[Path]:
    """Does `check_vacant`, and yields a folder whose files reach `folder` if the block succeeds."""
    check_vacant(folder)
    real = Path(os.path.realpath(folder))
    if not real.exists():
        real.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(real) as partial:
            partial.mkdir()
            yield partial
        return
    # Filled, not replaced: it has a mode of its own, and may be a mount point or a shell's folder.
    partial = _partial(real, real.name)
    try:
        partial.mkdir()
        yield partial
        _flush(*partial.rglob("*"))
        for path in sorted(partial.iterdir(), key=lambda path: path.name in _KEPT):
            path.replace(real / path.name)
        _flush(real)
    finally:
        remove(partial)


def _refuse_input(name: Path, status: os.stat_result, inputs: Iterable[str | Path | None]) -> None:
    if stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode):
        return  # A terminal is read and written at once.
    for source in map(str, filter(None, inputs)):
        for file in _files_of(source):
            with suppress(OSError):  # The reader reports an input that is not there.
                if os.path.samestat(status, os.stat(sys.stdin.fileno() if file == "-" else file)):
                    shown = "standard input" if file == "-" else file
                    raise InputError(f"{name} would replace the input, {shown}. Give another file.")


def _files_of(source: str) -> list[str]:
    if os.path.isdir(source):
        return [os.path.join(source, name) for name in _kept_names(Path(source))]
    return [source if os.path.exists(source) else source.partition("::")[0]]


def _kept_names(folder: Path) -> dict[str, str]:
    """The names in a folder that are kerasnli's, each with what it is a part of."""
    return {
        name: kind
        for marker, (kind, names) in _KEPT.items()
        if os.path.isfile(folder / marker)
        for name in (marker, *names.split())
    }


def _refuse_kept(target: Path, path: Path) -> None:
    for part in (path, *path.parents):
        if kind := _kept_names(part.parent).get(part.name.lower()):
            raise InputError(
                f"{target} is a part of the {kind} in {part.parent}. Give another file."
            )


def _is_stream(path: Path) -> bool:
    """Whether a path is a FIFO, a device, or leads to an open descriptor as /dev/stdout does."""
    if not path.is_file():
        return path.exists()
    while os.path.realpath(path.parent) != os.path.realpath("/dev/fd"):
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return True


def _try_making(target: Path, path: Path) -> None:
    """Makes the names that `path` needs in a scratch folder, since modes alone do not tell."""
    folder = next(parent for parent in path.parents if parent.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=folder) as scratch:
            (scratch / path.relative_to(folder)).mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot write {target} in {folder}: {error.strerror}.") from None


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}.") from None


def _create_like(path: Path, old: os.stat_result) -> None:
    """Makes an empty file that at no time lets in anyone whom `old` keeps out."""
    mode = stat.S_IMODE(old.st_mode)
    path.touch(mode & stat.S_IRWXU, exist_ok=False)
    if os.name == "posix":
        with suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    with suppress(OSError):  # Some file systems have no modes.
        path.chmod(mode if path.stat().st_gid == old.st_gid else mode & ~stat.S_IRWXG)


def _partial(folder: Path, name: str) -> Path:
    # The name is cut, or one that just fits the file system would no longer.
    return folder / f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}-{name[-32:]}"


def _flush(*paths: Path) -> None:
    if os.name != "posix":  # Elsewhere only a file that is open for writing can be synced.
        return
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
