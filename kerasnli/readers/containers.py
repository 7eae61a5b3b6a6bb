"""Opens a path as seekable bytes, through standard input, compression and zip archives."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from kerasnli.errors import InputError, printable

_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_WORKBOOK = "a spreadsheet or office document. Save it as CSV (UTF-8), or prose as plain text"
_UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": _WORKBOOK,
    rb"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it first",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive. Unpack it first",
    rb"ARROW1|\xff\xff\xff\xff": "an Arrow file. Save it as Parquet",
    rb"%PDF-": "a PDF document. Give plain text, or a CSV, TSV, JSON or Parquet file",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull",
}
_CLUTTER = re.compile(
    r"(^|/)(__MACOSX/|\.[^./]|Icon\r?$|Thumbs\.db$|(readme|licen[sc]e)[^/]*$)|\.md$|/$", re.I
)
_DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    NotImplementedError,
)


class Source(NamedTuple):
    """Seekable bytes, and their name in messages."""

    stream: IO[bytes]
    name: str

    def head(self, size: int) -> bytes:
        """Returns the first bytes, and leaves the stream at its start."""
        self.stream.seek(0)
        head = self.stream.read(size)
        self.stream.seek(0)
        return head


@contextmanager
def open_source(path: str | Path, is_wanted: Callable[[Source], bool]) -> Iterator[Source]:
    """Opens a file, `archive.zip::member` or "-". Formats are told by content, not by suffix.

    Args:
        is_wanted: Tells which members of a zip are candidates, when the path names none.

    Raises:
        InputError: The bytes cannot be read, here or within the block.
    """
    file, member = str(path), ""
    if "::" in file and not os.path.exists(file):
        file, member = file.split("::", 1)
    name = "standard input" if file == "-" else printable(file)
    try:
        with ExitStack() as stack:
            source = _decompress(Source(_open_seekable(file, stack), name), stack)
            if source.head(4) in (b"PK\x03\x04", b"PK\x05\x06"):
                archive = stack.enter_context(zipfile.ZipFile(source.stream))
                chosen = _choose_member(archive, name, member, is_wanted)
                source = _open_member(archive, name, chosen, stack)
            elif member:
                raise InputError(f'{name} is not a zip archive, so it has no member "{member}".')
            head = source.head(512)
            for magic, what in _UNSUPPORTED.items():
                if re.match(magic, head):
                    raise InputError(f"{source.name} is {what}.")
            yield source
    except _DAMAGE as error:
        cause = printable(str(error))
        raise InputError(f"{name} is damaged or cut short ({cause}). Get a new copy.") from None
    except UnicodeError as error:
        raise InputError(f"{name} is not whole text ({error}). Check --encoding.") from None
    except FileNotFoundError:
        raise InputError(f"{name}: no such file.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None


def _open_seekable(file: str, stack: ExitStack) -> IO[bytes]:
    stream: IO[bytes]
    if file == "-":
        stream = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
    elif os.path.isdir(file or "."):
        raise InputError(f"{file or '.'} is a folder. Name one file in it.")
    else:
        stream = stack.enter_context(Path(file).open("rb"))  # noqa: SIM115
        if stream.seekable():
            return stream
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _decompress(source: Source, stack: ExitStack) -> Source:
    head = source.head(10)
    for magic, open_compressed in _COMPRESSIONS.items():
        if re.match(magic, head):
            return Source(stack.enter_context(open_compressed(source.stream)), source.name)
    return source


def _open_member(archive: zipfile.ZipFile, name: str, member: str, stack: ExitStack) -> Source:
    name = printable(f"{name}::{member}")
    try:
        stream = stack.enter_context(archive.open(member))
    except RuntimeError:
        raise InputError(
            f"{name} is encrypted or compressed in an unusual way. Unpack it first."
        ) from None
    return _decompress(Source(stream, name), stack)


def _choose_member(
    archive: zipfile.ZipFile, name: str, member: str, is_wanted: Callable[[Source], bool]
) -> str:
    everything = archive.namelist()
    if member in everything:
        return member
    if "[Content_Types].xml" in everything or {"mimetype", "content.xml"} <= set(everything):
        raise InputError(f"{name} is {_WORKBOOK}.")
    files = [file for file in everything if not _CLUTTER.search(file)]
    if not files:
        raise InputError(f"{name} holds no data file.")
    if member:
        matches = [file for file in files if file.endswith("/" + member)]
        problem = f'has no single member "{member}"'
    elif len(files) == 1:
        return files[0]
    else:
        matches = []
        for file in files:
            with ExitStack() as stack, suppress(UnicodeError):
                if is_wanted(_open_member(archive, name, file, stack)):
                    matches.append(file)
        problem = "holds several data files" if matches else "holds no file with known columns"
    if len(matches) == 1:
        return matches[0]
    choices = [printable(file) for file in matches or files]
    listing = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    raise InputError(f"{name} {problem}. Choose one, as in {name}::{choices[0]}. Found: {listing}.")
