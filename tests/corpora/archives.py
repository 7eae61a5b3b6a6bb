"""Archives laid out like the official ones, and a loopback server to fetch them from."""

import hashlib
import io
import json
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

COLUMNS = (
    "gold_label",
    "sentence1_binary_parse",
    "sentence2_binary_parse",
    "sentence1_parse",
    "sentence2_parse",
    "sentence1",
    "sentence2",
)


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def corpus_rows(animal, premises=2):
    """Four rows to a premise, of which the last has no gold label."""
    rows = []
    for number in range(premises):
        for label in ("entailment", "neutral", "contradiction", "-"):
            parses = (f"( ( {number} {animal} ) wade )", f'( " ( {label} ré ) )')
            texts = (f"{number} {animal} wade", f'" {label} ré')
            rows.append(dict(zip(COLUMNS, (label, *parses, "", "", *texts), strict=True)))
    return rows


def corpus_members(corpus, splits):
    """The members of `<corpus>.zip`, clutter included."""
    members = {
        f"{corpus}/.DS_Store": b"\0\0\0\1Bud1",
        f"{corpus}/Icon\r": b"",
        f"{corpus}/README.txt": "A made-up corpus.\n",
        f"__MACOSX/{corpus}/._Icon\r": b"\0\5\x16\7",
    }
    for split, rows in splits.items():
        table = [COLUMNS, *(row.values() for row in rows)]
        members[f"__MACOSX/{corpus}/._{corpus}_{split}.jsonl"] = b"\0\5\x16\7"
        members[f"{corpus}/{corpus}_{split}.jsonl"] = "".join(f"{json.dumps(r)}\n" for r in rows)
        members[f"{corpus}/{corpus}_{split}.txt"] = "".join("\t".join(r) + "\n" for r in table)
    return members


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        version = server.headers.get("ETag") or server.headers.get("Last-Modified")
        ranged = server.ranges and self.headers.get("If-Range", version) == version
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if ranged else 0
        server.asked.append((self.path, start))
        content = server.files.get(self.path[1:])
        if server.answers:
            self.answer(*server.answers.pop(0))
        elif content is None or start >= len(content):
            self.send_error(404 if content is None else 416)
        else:
            body = content[start:][: server.piece if start else None]
            headers = server.headers | ({"Content-Length": len(body)} if server.lengths else {})
            if start:
                headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{len(content)}"
            sent = len(body) if server.cut_at is None else max(server.cut_at - start, 0)
            self.answer(206 if start else 200, headers, body[:sent])

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """Empty caches, and a mirror on a loopback port that refuses connections."""
    monkeypatch.setenv("KERASNLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KERASNLI_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield tmp_path / "cache"


@pytest.fixture
def mirror(cache_folder, monkeypatch):
    """A running mirror. Put what it should serve in `files`, by name.

    `answers` are sent first, each a status, headers and a body. `piece` limits a range's length.
    """
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.answers = {}, [], []
        server.headers, server.piece = {}, None
        server.cut_at, server.ranges, server.lengths = None, True, True
        monkeypatch.setenv("KERASNLI_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def tfds_offline(monkeypatch):
    """Turns TFDS's cloud look-ups on, and fails the test where it would use the network."""

    def refuse(*args, **kwargs):
        pytest.fail("TFDS tried to use the network")

    core = "tensorflow_datasets.core"
    monkeypatch.setattr(f"{core}.utils.gcs_utils.exists", refuse)
    monkeypatch.setattr(f"{core}.download.download_manager.DownloadManager._download", refuse)
    monkeypatch.setattr(f"{core}.utils.gcs_utils._is_gcs_disabled", False)
