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
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.asked.append((self.path, start))
        content = server.files.get(self.path[1:])
        if content is None or start >= len(content):
            self.send_error(404 if content is None else 416)
            return
        self.send_response(206 if start else 200)
        if server.lengths:
            self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : server.cut_at])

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
    """A running mirror. Put what it should serve in `files`, by name."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = {}, []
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
