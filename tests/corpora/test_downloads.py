import logging
import random
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from kerasnli.corpora import downloads
from kerasnli.corpora.downloads import Archive, fetch
from kerasnli.errors import InputError
from tests.corpora.archives import sha256, zipped

pytestmark = pytest.mark.usefixtures("cache_folder")

CONTENT = zipped({"a.txt": random.Random(0).randbytes(300_000)}, zipfile.ZIP_STORED)
UNSUMMED = Archive("https://example.invalid/data/a.zip", len(CONTENT))
SUMMED = UNSUMMED._replace(sha256=sha256(CONTENT))
both_checks = pytest.mark.parametrize("archive", [SUMMED, UNSUMMED], ids=["sha256", "crc"])
PAGE = b"<html>Sign in</html>"


@pytest.fixture
def partial(cache_folder):
    """A download that stopped after 100,000 bytes."""
    path = cache_folder / "downloads" / "a.zip.part"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT[:100_000])
    return path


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


@both_checks
@pytest.mark.parametrize("server", ["usual", "no ranges", "no lengths", "urllib3 1.26"])
def test_broken_download_goes_on(archive, server, mirror, cache_folder, monkeypatch):
    mirror.files["a.zip"], mirror.cut_at = CONTENT, 200_000
    mirror.ranges, mirror.lengths = server != "no ranges", server != "no lengths"
    if server == "urllib3 1.26":  # It lets a body end early.
        lax = property(lambda response: False, lambda response, value: None)
        monkeypatch.setattr(urllib3.HTTPResponse, "enforce_content_length", lax, raising=False)
    with pytest.raises(InputError, match="broke before the end"):
        fetch(archive, "")
    assert not (cache_folder / "downloads" / "a.zip").exists()
    mirror.cut_at = None
    assert fetch(archive, "").read_bytes() == CONTENT
    assert (mirror.asked[-1][1] > 190_000) == mirror.ranges
    assert not [*cache_folder.rglob("*.part"), *cache_folder.rglob("*.version")]


def test_one_cut_is_mended_in_the_same_call(mirror):
    mirror.files["a.zip"] = CONTENT
    mirror.answers = [(200, {"Content-Length": len(CONTENT)}, CONTENT[: 1 << 17])]
    assert fetch(SUMMED, "").read_bytes() == CONTENT
    assert mirror.asked == [("/a.zip", 0), ("/a.zip", 1 << 17)]


def test_short_ranges_are_joined(mirror, partial):
    mirror.files["a.zip"], mirror.piece = CONTENT, 90_000
    assert fetch(SUMMED, "").read_bytes() == CONTENT
    assert [start for _, start in mirror.asked] == [100_000, 190_000, 280_000]


@pytest.mark.parametrize("total", [len(CONTENT), "*"])
def test_range_that_starts_early_is_put_in_its_place(total, mirror, partial):
    extent = {"Content-Range": f"bytes 65536-{len(CONTENT) - 1}/{total}"}
    mirror.answers = [(206, extent, CONTENT[65_536:])]
    assert fetch(SUMMED, "").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([(200, {"Content-Length": len(PAGE)}, PAGE)], "perhaps a page"),
        ([(416, {}, b""), (200, {}, PAGE)], "perhaps a page"),
        ([(200, {"Content-Length": 0}, b"")], "perhaps a page"),
        ([(200, {}, CONTENT[:500])] * 2, "broke before the end"),
        ([(206, {"Content-Range": "bytes 200000-200001/300000"}, b"ab")], "sent 200000 on"),
        ([(403, {}, PAGE)], "answered 403"),
    ],
    ids=["page", "page with ranges", "empty", "restarted and cut", "gap", "refusal"],
)
def test_wrong_answer_keeps_the_progress(answers, message, mirror, partial):
    mirror.answers = answers
    with pytest.raises(InputError, match=message):
        fetch(SUMMED, "")
    assert partial.read_bytes() == CONTENT[:100_000]


@pytest.mark.parametrize("header", ["ETag", "Last-Modified"])
@pytest.mark.parametrize("changed", [False, True])
def test_only_the_same_file_is_continued(header, changed, mirror):
    other = zipped({"b.txt": random.Random(1).randbytes(250_000)}, zipfile.ZIP_STORED)
    mirror.files["a.zip"], mirror.headers, mirror.cut_at = CONTENT, {header: '"1"'}, 200_000
    with pytest.raises(InputError, match="broke"):
        fetch(UNSUMMED, "")
    mirror.cut_at = None
    if changed:
        mirror.files["a.zip"], mirror.headers = other, {header: '"2"'}
    assert fetch(UNSUMMED, "").read_bytes() == mirror.files["a.zip"]
    assert (mirror.asked[-1][1] == 0) == changed


def test_busy_server_is_asked_again_but_not_for_ever(mirror, monkeypatch):
    monkeypatch.setattr(urllib3.Retry, "sleep", lambda *args: None)
    mirror.files["a.zip"], mirror.answers = CONTENT, [(503, {}, PAGE)] * 7
    with pytest.raises(InputError, match="answered 503"):
        fetch(SUMMED, "")
    assert fetch(SUMMED, "").read_bytes() == CONTENT


def test_redirect_is_followed_with_the_range(mirror, partial):
    mirror.files["moved.zip"], mirror.answers = CONTENT, [(301, {"Location": "/moved.zip"}, b"")]
    assert fetch(SUMMED, "").read_bytes() == CONTENT
    assert mirror.asked[-1] == ("/moved.zip", 100_000)


def test_download_that_stopped_while_being_checked_is_finished(mirror, partial):
    mirror.files["a.zip"] = CONTENT
    partial.write_bytes(CONTENT)
    assert fetch(UNSUMMED, "").read_bytes() == CONTENT


@both_checks
@pytest.mark.parametrize(
    "wrong",
    [CONTENT[:1000] + b"damage" + CONTENT[1006:], CONTENT[:-50]],
    ids=["flipped", "cut"],
)
def test_wrong_content_is_refused_and_forgotten(archive, wrong, mirror):
    mirror.files["a.zip"] = wrong
    with pytest.raises(InputError, match="SHA-256" if archive.sha256 else "CRC|whole zip"):
        fetch(archive, "")
    mirror.files["a.zip"] = CONTENT
    assert fetch(archive, "").read_bytes() == CONTENT


@both_checks
@pytest.mark.parametrize(
    "damaged", [CONTENT[:100], CONTENT.replace(b"PK\1\2", b"PK\0\0")], ids=["cut", "directory"]
)
def test_damaged_file_in_the_cache_is_fetched_again(archive, damaged, mirror):
    mirror.files["a.zip"] = CONTENT
    fetch(archive, "").write_bytes(damaged)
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
