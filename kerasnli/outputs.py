"""Writing at a place that the user named, so that nothing is lost or laid open.

A command calls a `check_` function before it starts its work, and writes through `output_path` or
`output_folder`.
"""

import os
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kerasnli.errors import InputError
from kerasnli.files import PARTIAL_PREFIX, atomic_path, flush, partial_path, remove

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
    partial = partial_path(real, real.name)
    try:
        partial.mkdir()
        yield partial
        flush(*partial.rglob("*"))
        for path in sorted(partial.iterdir(), key=lambda path: path.name in _KEPT):
            path.replace(real / path.name)
        flush(real)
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
