import dataclasses
import json
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest
import requests

from kerasnli.cli import main
from kerasnli.server import forms, gate
from tests import support
from tests.server.conftest import serving
from tests.serving.test_export import PAIRS, check_rest, untrained

pytestmark = pytest.mark.xdist_group("server")

PREDICT = "/v1/models/nli:predict"
ROWS = [dict(zip(PAIRS, row, strict=True)) for row in zip(*PAIRS.values(), strict=True)]


def post(url, body, path=PREDICT, **more):
    text = body if isinstance(body, bytes) else json.dumps(body)
    return requests.post(url + path, text, timeout=60, **more)


def sent(url, body, missing=0):
    """A connection on which a request has gone out, but for its last bytes."""
    body = json.dumps(body).encode()
    connection = socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), 60)
    head = f"POST {PREDICT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body[: len(body) - missing])
    return connection


def test_rows_and_columns_get_the_runs_answers_and_a_bad_row_spoils_only_itself(url, served):
    expected = support.as_array(served.run.predict(*PAIRS.values()))
    check_rest(url + PREDICT, expected)
    columns = post(url, {"inputs": PAIRS}).json()["outputs"]

    blank = {"premise": {"b64": "IA=="}, "hypothesis": "No"}
    bad, *good = post(url, {"instances": [blank, *ROWS]}).json()["predictions"]
    assert bad == {"error": "the premise has no words", "label": "", "probabilities": [0, 0, 0]}
    assert [row["label"] for row in good] == columns["label"]
    np.testing.assert_allclose([row["probabilities"] for row in good], expected, atol=1e-4)


def test_many_clients_each_get_their_own_answer(url, served):
    premises = [f"A {'tall ' * n}man" for n in range(24)]
    bodies = [{"instances": [{"premise": text, "hypothesis": "A dog"}]} for text in premises]
    with ThreadPoolExecutor(12) as clients:
        rows = [a.json()["predictions"][0] for a in clients.map(lambda b: post(url, b), bodies)]
    expected = support.as_array(served.run.predict(premises, "A dog"))
    np.testing.assert_allclose([row["probabilities"] for row in rows], expected, atol=1e-4)


def test_an_explanation_that_spans_batches_is_padded_as_one(url, served):
    rows = [{"premise": "a " * n + " " * 3000, "hypothesis": "A dog"} for n in range(1, 9)]
    found = post(url, {"signature_name": "explain", "instances": rows}).json()["predictions"]
    assert np.shape([row["weights"] for row in found]) == (8, 3, 15)
    (explained,) = served.run.explain("a a", "A dog")
    np.testing.assert_allclose(np.array(found[1]["weights"])[:, :3], explained.weights, atol=1e-4)


def test_a_lone_input_needs_no_name():
    for form in ({"instances": ["a", {"b64": "Yg=="}]}, {"inputs": ["a", "b"]}):
        read = forms.rows_of(forms.PredictForm(**form), {"serving_default": ["sentence"]})
        assert read == ("serving_default", [(b"a",), (b"b",)])


def test_check_and_classify_answer_as_the_run_does(url, served):
    passages, claim = ["Goats sleep.", "🙂 A dog runs."], "Here it is:\n\nA dog runs. It sleeps."
    (found,) = post(url, {"passage": passages, "claims": [claim]}, "/v1/check").json()
    expected = dataclasses.asdict(served.run.check(passages, claim)[0])
    assert found.keys() == expected.keys() and found["evidence"] == expected["evidence"]
    assert found["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-4)

    (found,) = post(url, {"texts": ["Goats"], "labels": ["dog", "goat"]}, "/v1/classify").json()
    (expected,) = served.run.classify("Goats", "dog,goat")
    assert found["scores"] == pytest.approx(expected.scores, abs=1e-4)


@pytest.mark.parametrize(
    "path, body, status, cause",
    [
        (PREDICT, b"{", 400, "Invalid JSON"),
        (PREDICT, b"[" * 100_000, 400, "Invalid JSON"),
        (PREDICT, {"inputs": PAIRS, "instances": ROWS}, 400, "either"),
        (PREDICT, {"instances": []}, 400, "no rows"),
        (PREDICT, {"instances": [{"premise": "A"}]}, 400, "named premise and hypothesis"),
        (PREDICT, {"instances": [{"premise": 1, "hypothesis": "A"}]}, 400, "must be a string"),
        (PREDICT, {"inputs": {**PAIRS, "premise": ["A"]}}, 400, "same number of rows"),
        (PREDICT, {"inputs": PAIRS, "signature_name": "encode"}, 400, "has serving_default"),
        (PREDICT, {"instances": ROWS * 129}, 413, "limit is 256"),
        (PREDICT, b" " * (gate.MAX_BODY_BYTES + 1), 413, "larger than the limit"),
        ("/v1/check", {"passage": "A"}, 422, "claims: Field required"),
        ("/v1/check", {"passage": "A", "claims": ["A", " "]}, 422, "claim 2: the claim is empty"),
        ("/v1/classify", {"texts": ["A"], "labels": ["a"]}, 422, "two or more labels"),
        ("/v1/classify", {"texts": ["A"], "labels": "a," * 100 + "b"}, 413, "limit is 100"),
        ("/v1/models/other:predict", {}, 404, "lists the routes"),
    ],
    ids=range(15),
)
def test_a_bad_request_is_refused_with_its_cause(url, path, body, status, cause):
    answer = post(url, body, path)
    assert answer.status_code == status and cause in answer.json()["error"]


def test_it_describes_itself(url):
    (status,) = requests.get(f"{url}/v1/models/nli").json()["model_version_status"]
    assert status["state"] == "AVAILABLE"
    paths = requests.get(f"{url}/openapi.json").json()["paths"]
    assert all("requestBody" in paths[p]["post"] for p in (PREDICT, "/v1/check", "/v1/classify"))


def test_another_sites_page_is_refused(url):
    for foreign in ({"Host": "evil.example"}, {"Origin": "http://localhost:1"}, {"Origin": "null"}):
        assert post(url, {"inputs": PAIRS}, headers=foreign).status_code == 403
    assert post(url, {"inputs": PAIRS}, headers={"Origin": url}).ok


def test_with_a_key_every_call_but_health_needs_it(served):
    with serving(served, "s3cret") as url:
        assert requests.get(f"{url}/health").ok
        for path in ("/", "/page/main.js", "/openapi.json", "/v1/models/nli", "/v1/about"):
            assert requests.get(url + path).status_code == 401
            assert requests.get(url + path, auth=("", "s3cret")).ok
        for key, status in (("s3cret", 200), ("s3cré", 401), ("", 401)):
            headers = {"Authorization": f"Bearer {key}".strip()}
            assert post(url, {"inputs": PAIRS}, headers=headers).status_code == status


def test_a_full_queue_is_refused_and_a_client_that_leaves_frees_its_place(url, served, monkeypatch):
    queued = Future()
    with monkeypatch.context() as patch:
        patch.setattr(gate, "MAX_WAITING", 1)
        patch.setattr(served.batcher, "submit", lambda *job: queued.set_result(job[2]) or Future())
        with sent(url, {"inputs": PAIRS}):
            gone: threading.Event = queued.result(30)
            assert post(url, {"inputs": PAIRS}).status_code == 503 and not gone.is_set()
        assert gone.wait(30)
    assert post(url, {"inputs": PAIRS}).ok


def test_a_failure_is_logged_without_the_users_text(url, served, monkeypatch, caplog):
    def fail(signature, rows, gone):
        raise ValueError(rows)

    monkeypatch.setattr(served.batcher, "submit", fail)
    assert post(url, {"inputs": PAIRS}).status_code == 500
    assert "ValueError" in caplog.text and "goat" not in caplog.text


def test_it_will_not_listen_beyond_loopback_without_a_key(monkeypatch, capsys):
    monkeypatch.delenv("KERASNLI_API_KEY", raising=False)
    assert main(["serve", "--run", "shipped", "--host", "0.0.0.0"]) == 2
    assert "Set KERASNLI_API_KEY" in capsys.readouterr().err


def test_the_command_prints_its_address_and_finishes_what_it_accepted(tmp_path):
    untrained("bow").save(tmp_path / "run")
    command = [sys.executable, "-m", "kerasnli", "serve", "--run", tmp_path / "run", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            with sent(url, {"inputs": PAIRS}, missing=1) as connection:
                assert requests.get(f"{url}/health").ok
                process.send_signal(signal.SIGTERM)
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(1)
                connection.sendall(b"}")
                assert connection.recv(4096).startswith(b"HTTP/1.1 200")
            assert process.wait(60) == 0
        finally:
            process.kill()
