"""Finding, downloading and refusing checkpoints. The hub is a server of the test's own."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from kerasnli.errors import InputError
from kerasnli.storage.hub import DEFAULT_PIN, FILES, find_checkpoint
from kerasnli.storage.manifest import Pin
from kerasnli.storage.stored_run import find_run
from tests.backbones import tiny

COMMIT = "c0ffee" * 6 + "abcd"


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"model_type": "bert"}, 'not a DeBERTa-v3 .* model_type is "bert", not "deberta-v2"'),
        ({"conv_kernel_size": 3}, "conv_kernel_size is 3, not 0"),  # As in DeBERTa-v2.
        ({"pos_att_type": ["c2p"]}, "pos_att_type"),
        ({"position_buckets": -1}, "its position_buckets is -1"),
        ({"num_attention_heads": 3}, "3 heads cannot share a width of 8"),
    ],
)
def test_another_architecture_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        find_checkpoint(tiny.write_checkpoint(tmp_path, **changes))


def test_a_folder_that_is_not_the_checkpoint_is_refused(tmp_path):
    pin = find_checkpoint(tiny.shared_checkpoint()).pin
    with pytest.raises(InputError, match=r"model.safetensors is not the file .* SHA-256 is \w{64}"):
        find_checkpoint(tiny.write_checkpoint(tmp_path, seed=1), pin)
    with pytest.raises(InputError, match="are a file. Give the folder"):
        find_checkpoint(tmp_path / "config.json")
    with pytest.raises(InputError, match="there is no folder .* --leaves FOLDER"):
        find_checkpoint(tmp_path / "moved")
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(
        InputError, match="has no tokenizer.json.* To convert from pytorch_model.bin"
    ):
        find_checkpoint(tmp_path)
    (tmp_path / "config.json").write_text("<html>")
    with pytest.raises(InputError, match="cannot use the config.json"):
        find_checkpoint(tmp_path)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves the folders in `tmp_path/hub/made` as the hub does, and lists what was fetched."""
    from huggingface_hub import constants, file_download

    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            owner, name, _, _, file = (self.path.strip("/").split("/") + [""] * 5)[:5]
            path = tmp_path / "hub" / owner / name / file
            content = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if content else 404)
            if not content:
                self.send_header(
                    "X-Error-Code", "EntryNotFound" if path.parent.exists() else "RepoNotFound"
                )
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET" and content:
                fetched.append(file)
                self.wfile.write(content)

        do_GET = do_HEAD

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        for module in (constants, file_download):  # Before 1.0, the second has its own copy.
            monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield fetched
        server.shutdown()


def test_it_is_downloaded_once_and_again_if_damaged(hub, tmp_path, caplog):
    served = find_checkpoint(tiny.write_checkpoint(tmp_path / "hub/made/tiny"))
    found = find_checkpoint("made/tiny")
    assert found.name == "made/tiny" and found.pin == Pin(served.pin.digests, COMMIT)
    assert find_checkpoint("made/tiny", found.pin) == found and hub == list(FILES)

    (found.folder / "model.safetensors").write_bytes(b"damaged")
    assert find_checkpoint("made/tiny", found.pin) == found
    assert hub[3:] == ["model.safetensors"] and "is damaged" in caplog.text


def test_a_cached_checkpoint_and_a_mistyped_path_make_no_request(hub, tmp_path, monkeypatch):
    tiny.write_checkpoint(tmp_path / "hub/made/tiny")
    found = find_checkpoint("made/tiny")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", pytest.fail)
    monkeypatch.setattr("socket.socket.connect", pytest.fail)
    assert find_checkpoint("made/tiny") == find_checkpoint("made/tiny", found.pin) == found
    for path in ("typo", "hub/typo", "runs/typo", "./a/b", "a/b/c", "a/b.keras", Path("a/b")):
        for find in (find_checkpoint, find_run):
            with pytest.raises(InputError, match="there is no (folder|run)"):
                find(path)


def test_what_the_hub_gets_wrong_is_named(hub, tmp_path):
    with pytest.raises(InputError, match="no such folder, and the hub has no open model"):
        find_checkpoint("made/typo")
    tiny.write_checkpoint(tmp_path / "hub/made/bert", model_type="bert")
    with pytest.raises(InputError, match="made/bert is not a DeBERTa-v3"):
        find_checkpoint("made/bert")
    assert hub == ["config.json"]
    (tiny.write_checkpoint(tmp_path / "hub/made/old") / "model.safetensors").unlink()
    with pytest.raises(InputError, match="made/old has no model.safetensors.* To convert"):
        find_checkpoint("made/old")
    tiny.write_checkpoint(tmp_path / "hub/made/other", seed=1)
    with pytest.raises(InputError, match="not the file that the run was trained on"):
        find_checkpoint("made/other", find_checkpoint(tiny.shared_checkpoint()).pin)


def test_offline_it_says_what_to_fetch_before_tensorflow_is_imported(tmp_path):
    program = (
        "import sys, json; from kerasnli.cli import main\n"
        "status = main(['predict', 'A dog runs.', 'It moves.'])\n"
        "print(json.dumps([status, 'tensorflow' in sys.modules]))"
    )
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | offline, capture_output=True, text=True
    )
    assert json.loads(done.stdout) == [2, False]
    for told in (*FILES, DEFAULT_PIN.revision, "--leaves FOLDER", "--run shipped"):
        assert told in done.stderr
