"""Fetching the official archives into the cache: announced, resumable and checked."""

import logging
import os
import threading
import zipfile
import zlib
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import filelock
import requests
from tqdm import tqdm

from kerasnli.errors import InputError
from kerasnli.files import cache_dir, file_digest

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 5
_ANSWER_SECONDS = 15
_STALL_SECONDS = 60
_CHUNK_BYTES = 1 << 16


class Archive(NamedTuple):
    """A zip file that its makers publish.

    Attributes:
        size: Its bytes, to announce where the server gives no length.
        sha256: Its checksum in hex, where one is known. Otherwise the zip's own CRCs are checked.
    """

    url: str
    size: int
    sha256: str | None = None

    @property
    def name(self) -> str:
        """The file's name."""
        return self.url.rpartition("/")[2]


def fetch(archive: Archive, advice: str) -> Path:
    """Returns the archive's path in the cache, and downloads it first if it is not there.

    The file gets its name only once it is checked. An interrupted download goes on from where
    it stopped. `$KERASNLI_MIRROR`, where set, is the URL of a folder that is asked instead.

    Args:
        archive: What to fetch.
        advice: What to do with a copy fetched by hand, such as "pass --snli PATH".

    Raises:
        InputError: The download failed, or what came is not the archive.
    """
    mirror = os.environ.get("KERASNLI_MIRROR")
    url = f"{mirror.rstrip('/')}/{archive.name}" if mirror else archive.url
    try:
        target = cache_dir("downloads") / archive.name
        if not _is_cached(archive, target):
            with _lock(target):
                if not _is_cached(archive, target):
                    _download(archive, url, target)
    except OSError as error:  # The errors of `requests` are among these.
        raise InputError(
            f"could not download {url}: {_cause(error)}. "
            f"Try again, or fetch {archive.url} yourself and {advice}."
        ) from error
    return target


def _is_cached(archive: Archive, target: Path) -> bool:
    if not target.is_file():
        return False
    # CRCs take too long for every run, and whoever reads a member checks its CRC anyway.
    return file_digest(target) == archive.sha256 if archive.sha256 else zipfile.is_zipfile(target)


def _lock(target: Path) -> filelock.BaseFileLock:
    lock = filelock.FileLock(f"{target}.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        logger.info("Waiting for another process that is downloading %s.", target.name)
    else:
        lock.release()
    return lock


def _download(archive: Archive, url: str, target: Path) -> None:
    if target.exists():
        logger.warning("%s is damaged, and is downloaded again.", target)
    partial = target.with_name(f"{target.name}.part")
    _transfer(archive, url, partial)
    logger.info("Checking %s.", archive.name)
    if fault := _fault(archive, partial):
        partial.unlink()
        raise OSError(fault)
    partial.replace(target)


def _transfer(archive: Archive, url: str, partial: Path) -> None:
    """Brings `partial` to the length that the server states."""
    done = partial.stat().st_size if partial.exists() else 0
    with _request(url, done) as response:
        if done and response.status_code == requests.codes.range_not_satisfiable:
            return  # Nothing is left to fetch.
        response.raise_for_status()
        if response.status_code != requests.codes.partial_content:
            done = 0
        length = response.headers.get("Content-Length", "")
        total = done + int(length) if length.isdecimal() else archive.size
        size = tqdm.format_sizeof(total, "B")
        logger.info("Downloading %s (%s) to %s.", url, size, partial.parent)
        with (
            partial.open("ab" if done else "wb") as stream,
            tqdm(desc=archive.name, total=total, initial=done, unit="B", unit_scale=True) as bar,
        ):
            for chunk in response.iter_content(_CHUNK_BYTES):  # Raises if the body ends early.
                stream.write(chunk)
                bar.update(len(chunk))
            stream.flush()
            os.fsync(stream.fileno())


def _request(url: str, offset: int) -> requests.Response:
    """Asks for the bytes from `offset` on, in a thread, since no timeout covers a name look-up."""
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
    answer: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            timeout = (_CONNECT_SECONDS, _STALL_SECONDS)
            answer.set_result(requests.get(url, headers=headers, stream=True, timeout=timeout))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(_ANSWER_SECONDS)


def _fault(archive: Archive, path: Path) -> str | None:
    """Says what is wrong with a downloaded file, if anything."""
    if archive.sha256:
        digest = file_digest(path)
        return (
            None if digest == archive.sha256 else f"its SHA-256 is {digest}, not {archive.sha256}"
        )
    try:
        with zipfile.ZipFile(path) as opened:
            member = opened.testzip()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return "what came is not a whole zip file"
    return f"{member} in it fails its CRC check" if member else None


def _cause(error: OSError) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection could be made (check the certificates)"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection broke before the end"
    if isinstance(error, requests.ConnectionError | requests.Timeout | TimeoutError):
        return "the server cannot be reached"
    return str(error)
