import logging
import random
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from kerasnli.data import downloads
from kerasnli.data.downloads import Archive, fetch
from kerasnli.errors import InputError
from tests.data.archives import sha256, zipped

pytestmark = pytest.mark.usefixtures("cache_folder")

CONTENT = zipped({"a.txt": random.Random(0).randbytes(300_000)}, zipfile.ZIP_STORED)
UNSUMMED = Archive("https://example.invalid/data/a.zip", len(CONTENT))
SUMMED = UNSUMMED._replace(sha256=sha256(CONTENT))
both_checks = pytest.mark.parametrize("archive", [SUMMED, UNSUMMED], ids=["sha256", "crc"])


@both_checks
def test_download_is_announced_and_made_once(archive, mirror, cache_folder, caplog, capsys):
    caplog.set_level(logging.INFO)
    mirror.files["a.zip"] = CONTENT
    assert fetch(archive, "") == fetch(archive, "") == cache_folder / "downloads" / "a.zip"
    assert fetch(archive, "").read_bytes() == CONTENT
    assert mirror.asked == [("/a.zip", 0)]
    assert "a.zip (300kB)" in caplog.text
    printed = capsys.readouterr()
    assert "100%" in printed.err and not printed.out


def test_without_a_mirror_the_archives_own_url_is_asked(mirror, monkeypatch):
    monkeypatch.delenv("KERASNLI_MIRROR")
    mirror.files["data/a.zip"] = CONTENT
    archive = SUMMED._replace(url=f"http://127.0.0.1:{mirror.server_port}/data/a.zip")
    assert fetch(archive, "").read_bytes() == CONTENT


@pytest.mark.parametrize("ranges", [True, False])
def test_broken_download_is_not_kept_and_goes_on(ranges, mirror, cache_folder):
    mirror.files["a.zip"], mirror.cut_at, mirror.ranges = CONTENT, 200_000, ranges
    with pytest.raises(InputError, match="broke before the end"):
        fetch(SUMMED, "")
    assert not (cache_folder / "downloads" / "a.zip").exists()
    mirror.cut_at = None
    assert fetch(SUMMED, "").read_bytes() == CONTENT
    assert (mirror.asked[1][1] > 0) == ranges


def test_download_that_stopped_while_being_checked_is_finished(mirror, cache_folder):
    mirror.files["a.zip"] = CONTENT
    (cache_folder / "downloads").mkdir(parents=True)
    (cache_folder / "downloads" / "a.zip.part").write_bytes(CONTENT)
    assert fetch(UNSUMMED, "").read_bytes() == CONTENT


@both_checks
@pytest.mark.parametrize(
    "wrong",
    [CONTENT[:1000] + b"damage" + CONTENT[1006:], CONTENT[:-50], b"<html>Sign in</html>"],
    ids=["flipped", "cut", "html"],
)
def test_wrong_content_is_refused_and_forgotten(archive, wrong, mirror):
    mirror.files["a.zip"], mirror.lengths = wrong, False
    with pytest.raises(InputError, match="SHA-256" if archive.sha256 else "CRC|whole zip"):
        fetch(archive, "")
    mirror.files["a.zip"] = CONTENT
    assert fetch(archive, "").read_bytes() == CONTENT


@both_checks
def test_cached_file_that_was_cut_is_fetched_again(archive, mirror):
    mirror.files["a.zip"] = CONTENT
    fetch(archive, "").write_bytes(CONTENT[:100])
    assert fetch(archive, "").read_bytes() == CONTENT


def test_two_fetches_at_once_download_once(mirror):
    mirror.files["a.zip"] = CONTENT
    with ThreadPoolExecutor(2) as pool:
        paths = list(pool.map(fetch, [SUMMED] * 2, [""] * 2))
    assert [path.read_bytes() for path in paths] == [CONTENT] * 2
    assert len(mirror.asked) == 1


def test_no_network_names_the_url_and_the_flag():
    with pytest.raises(InputError, match=f"cannot be reached.*{SUMMED.url} yourself and pass --it"):
        fetch(SUMMED, "pass --it")


def test_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr(downloads, "_ANSWER_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("KERASNLI_MIRROR", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(InputError, match="cannot be reached"):
            fetch(SUMMED, "")


def test_missing_file_gives_the_status(mirror):
    with pytest.raises(InputError, match="answered 404"):
        fetch(SUMMED, "")
