"""Fetching the official archives into the cache: announced, resumable and checked."""

import logging
import os
import re
import threading
import zipfile
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import filelock
import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from kerasnli.errors import InputError
from kerasnli.files import cache_dir, file_digest

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 5
_ANSWER_SECONDS = 15
_STALL_SECONDS = 60
_CHUNK_BYTES = 1 << 16
# A busy server is asked again. One that cannot be reached is not, so that being offline shows soon.
_RETRY = Retry(
    total=4,
    connect=0,
    other=0,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=0.5,
    raise_on_status=False,
)
_ZIP_START = b"PK\x03\x04"
_NO_ZIP = "what came is not a whole zip file, but perhaps a page that asks to sign in"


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


def fetch(archive: Archive, advice: str, *, distrust: bool = False) -> Path:
    """Returns the archive's path in the cache, and downloads it first if it is not there.

    The file gets its name only once it is checked. An interrupted download goes on from where
    it stopped. `$KERASNLI_MIRROR`, where set, is the URL of a folder that is asked instead.

    Args:
        archive: What to fetch.
        advice: What to do with a copy fetched by hand, such as "pass --snli PATH".
        distrust: Whether to check every CRC of a copy that is in the cache, which takes long.

    Raises:
        InputError: The download failed, or what came is not the archive.
    """
    mirror = os.environ.get("KERASNLI_MIRROR")
    url = f"{mirror.rstrip('/')}/{archive.name}" if mirror else archive.url
    try:
        target = cache_dir("downloads") / archive.name
        if _fault(archive, target, crcs=distrust):
            with _lock(target):
                if _fault(archive, target, crcs=distrust):
                    _download(archive, url, target)
    except OSError as error:  # The errors of `requests` are among these.
        raise InputError(
            f"could not download {url}: {_cause(error)}. "
            f"Try again, or fetch {archive.url} yourself and {advice}."
        ) from error
    return target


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
    partial = _Partial(archive, url, target)
    partial.fill()
    logger.info("Checking %s.", archive.name)
    fault = _fault(archive, partial.path)
    if fault and partial.end < partial.total:
        raise OSError(f"the connection broke before the end. What came is kept in {partial.path}")
    partial.validator.unlink(missing_ok=True)
    if fault:
        partial.path.unlink()
        raise OSError(fault)
    partial.path.replace(target)


class _Partial:
    """A download under way. Only an answer that is the archive itself changes its bytes.

    Attributes:
        validator: A file with the ETag or the date of the server's copy that the bytes are from.
        end: Where the last answer stopped.
        total: The length that the server stated, or else the archive's known one.
    """

    def __init__(self, archive: Archive, url: str, target: Path) -> None:
        self.path, self.validator = Path(f"{target}.part"), Path(f"{target}.version")
        self.end, self.total = 0, archive.size
        self._archive, self._url = archive, url

    def fill(self) -> None:
        """Asks for the rest for as long as each answer gets further than the one before."""
        size = tqdm.format_sizeof(self.total, "B")
        logger.info("Downloading %s (%s) to %s.", self._url, size, self.path.parent)
        self.path.touch()
        self.validator.touch()
        reached = -1
        with tqdm(desc=self._archive.name, unit="B", unit_scale=True) as bar:
            while reached < 0 or reached < self.end < self.total:
                reached = self.end
                self._ask(self.path.stat().st_size, bar)

    def _ask(self, offset: int, bar: tqdm) -> None:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        known = re.sub(rb"[^ -~]", b"", self.validator.read_bytes()).decode().strip()
        if offset and known:
            headers["If-Range"] = known
        with _request(self._url, headers) as response:
            if not offset or response.status_code != requests.codes.range_not_satisfiable:
                response.raise_for_status()
                self._receive(response, offset, known, bar)
            elif _fault(self._archive, self.path):
                self._ask(0, bar)
            else:
                self.end = self.total = offset

    def _receive(self, response: requests.Response, offset: int, known: str, bar: tqdm) -> None:
        start, total = _extent(response, offset)
        if start > offset:
            raise OSError(f"the server was asked for byte {offset} on, and sent {start} on")
        if total == 0:
            raise OSError(_NO_ZIP)
        self.end, self.total = start, total or self._archive.size
        bar.total, bar.n, bar.initial, bar.last_print_n = self.total, start, start, start
        with self.path.open("r+b") as stream:
            stream.seek(start)
            # Whether a cut raises depends on urllib3's version and on the headers. `end` tells.
            with suppress(requests.RequestException):
                for chunk in response.iter_content(_CHUNK_BYTES):
                    if self.end == 0:
                        if not _ZIP_START.startswith(chunk[: len(_ZIP_START)]):
                            raise OSError(_NO_ZIP)
                        if _version(response) != known:
                            stream.truncate()
                            self.validator.write_bytes(_version(response).encode())
                    self.end += stream.write(chunk)
                    bar.update(len(chunk))
            if self.end == total:
                stream.truncate()
            stream.flush()
            os.fsync(stream.fileno())


def _extent(response: requests.Response, offset: int) -> tuple[int, int | None]:
    """Where an answer's bytes start in the file, and the file's length if it is stated."""
    if response.status_code != requests.codes.partial_content:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdecimal() else None
    stated = re.search(r"(\d+)-\d+/(\d*)", response.headers.get("Content-Range", ""))
    return (int(stated[1]), int(stated[2] or 0) or None) if stated else (offset, None)


def _version(response: requests.Response) -> str:
    """What `If-Range` may name the server's copy by. A weak ETag is not allowed there."""
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _request(url: str, headers: dict[str, str]) -> requests.Response:
    """Asks in a thread, since no timeout covers a name look-up or a server's `Retry-After`."""
    answer: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            with requests.Session() as session:
                session.headers["Accept-Encoding"] = "identity"
                for scheme in ("http://", "https://"):
                    session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
                timeout = (_CONNECT_SECONDS, _STALL_SECONDS)
                answer.set_result(session.get(url, headers=headers, stream=True, timeout=timeout))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(_ANSWER_SECONDS)


def _fault(archive: Archive, path: Path, crcs: bool = True) -> str | None:
    """Says what is wrong with a file, if anything. Whoever reads a member checks its CRC anyway."""
    if not path.is_file():
        return "it is not there"
    if archive.sha256:
        digest = file_digest(path)
        return (
            None if digest == archive.sha256 else f"its SHA-256 is {digest}, not {archive.sha256}"
        )
    with path.open("rb") as stream:
        try:
            opened = zipfile.ZipFile(stream)
            member = opened.testzip() if crcs else None
        except Exception:  # zipfile has no one type for damage.
            return "what came is not a whole zip file"
    return f"{member} in it fails its CRC check" if member else None


def _cause(error: OSError) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection could be made (check the certificates)"
    if isinstance(error, requests.ConnectionError | requests.Timeout | TimeoutError):
        return "the server cannot be reached, or is too busy to answer"
    return str(error)
