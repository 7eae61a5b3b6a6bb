import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import numpy as np
import pytest
import requests
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import kerasnli
from kerasnli.errors import InputError
from kerasnli.serving import export as export_module
from kerasnli.serving.chunking import map_chunks
from kerasnli.text.chunks import chunk_bounds
from tests import support
from tests.layers.support import randomise

pytestmark = pytest.mark.xdist_group("export")

PAIRS = {"premise": ["A man is chasing a dog.", "A wet goat"], "hypothesis": ["A dog runs.", "No"]}
SAVED_MODELS = Path(__file__).parents[2] / "saved_models"


def untrained(name):
    config = support.tiny_config(name)
    data = kerasnli.prepare(config, *support.corpus())
    keras.utils.set_random_seed(0)
    model = kerasnli.build_model(config, data.vectors)
    kerasnli.compile_model(model, config, 1)
    randomise(model)
    return kerasnli.Run(model, data.preprocessor)


@pytest.fixture(scope="module")
def run():
    return untrained("tree-att")


@pytest.fixture(scope="module")
def export(run, tmp_path_factory):
    return run.export(tmp_path_factory.mktemp("export"))


@pytest.fixture(scope="module")
def serve(export):
    loaded = tf.saved_model.load(str(export))

    def call(premise, hypothesis, signature="serving_default"):
        inputs = {
            "premise": tf.constant(premise, tf.string),
            "hypothesis": tf.constant(hypothesis, tf.string),
        }
        return {name: out.numpy() for name, out in loaded.signatures[signature](**inputs).items()}

    return call


@pytest.fixture(scope="module")
def expected(run):
    return support.as_array(run.predict(*PAIRS.values()))


@pytest.mark.parametrize(
    "signature, bad, reason",
    [
        ("serving_default", "", "has no words"),
        ("serving_default", " \t\u00a0\n", "has no words"),
        ("serving_default", "a " * 513, "has more than 512 tokens"),
        ("serving_default", "a" * 8193, "is longer than 8192 bytes"),
        ("from_parses", "", "has no words"),
        ("from_parses", "( a b c )", "is not a well-formed binary tree"),
        ("from_parses", "( ( a b )", "is not a well-formed binary tree"),
        ("from_parses", "( a " * 512 + "a" + " )" * 512, "has more than 512 tokens"),
        ("from_parses", "(" * 40_000, "is longer than 32768 bytes"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_row_spoils_only_itself(serve, signature, bad, reason):
    good = "( ( A dog ) runs )"
    answer = serve([good, bad, good, good], [good, good, bad, good], signature)
    errors = ["", f"the premise {reason}", f"the hypothesis {reason}", ""]
    assert [error.decode() for error in answer["error"]] == errors
    assert answer["label"][1:3].tolist() == [b"", b""] and not answer["probabilities"][1:3].any()
    alone = serve([good], [good], signature)
    np.testing.assert_allclose(
        answer["probabilities"][[0, 3]], alone["probabilities"][[0, 0]], atol=1e-6
    )
    assert serve([bad], [bad], signature)["label"].tolist() == [b""]


def test_odd_text_is_served(serve):
    odd = ["(a) [b] ))", "🐕 runs", "cafe\u0301 “x”", "a\x00b\x07", b"caf\xe9 \xff\xfe", "a " * 512]
    answer = serve(odd, odd[::-1])
    assert not answer["error"].any()
    np.testing.assert_allclose(answer["probabilities"].sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("signature", ["serving_default", "from_parses"])
def test_a_batch_of_no_rows_works(serve, signature):
    shapes = {name: out.shape for name, out in serve([], [], signature).items()}
    assert shapes == {"label": (0,), "error": (0,), "probabilities": (0, 3)}


def test_unequal_counts_fail_the_request(serve):
    with pytest.raises(tf.errors.InvalidArgumentError, match="same number of rows"):
        serve(["a", "b"], ["c"])


def test_explain_pads_across_chunks_and_bad_rows(serve):
    answer = serve(["a b"] * 300 + ["", "a " * 60], ["c"] * 301 + ["c d"], "explain")
    assert answer["weights"].shape == (302, 3, 119)
    np.testing.assert_allclose(answer["weights"].sum(axis=(1, 2)), [1] * 300 + [0, 3], rtol=1e-5)
    assert answer["premise_tree"][299:301].tolist() == [b"( a b )", b""]
    assert answer["premise_spans"][0, :4].tolist() == [[0, 1], [1, 2], [0, 2], [0, 0]]


def test_a_long_sentence_is_worked_on_apart_from_the_short_ones():
    lengths = np.array([512, 100, *[9] * 600, 100, 512], np.int32)

    def sizes(rows):
        return {"size": tf.fill(tf.shape(rows), tf.size(rows))}

    found = map_chunks(sizes, tf.constant(lengths), tf.constant(lengths > 0))["size"].numpy()
    assert found[[0, 1, 2, -1]].tolist() == [1, 2, 256, 1]
    assert set(found) == set(np.diff(chunk_bounds(np.sort(lengths))))


def test_eight_threads_get_the_answers_of_one(serve):
    pairs = support.corpus()[0].pairs
    batches = [
        ([p.premise for p in pairs[n : n + 6]], [p.hypothesis for p in pairs[n : n + 6]])
        for n in range(80)
    ]
    alone = [serve(*batch)["probabilities"] for batch in batches]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda batch: serve(*batch)["probabilities"], batches))
    np.testing.assert_allclose(together, alone, atol=1e-6)
    assert np.ptp(alone, axis=0).max() > 1e-3


def test_it_holds_each_weight_once_and_only_stock_ops(run, export):
    stored = tf.train.list_variables(str(export / "variables" / "variables"))
    weights = run.model.weights + run.preprocessor.trees.parser.weights
    shapes = [tuple(shape) for name, shape in stored if name != "_CHECKPOINTABLE_OBJECT_GRAPH"]
    assert sorted(shapes) == sorted(tuple(weight.shape) for weight in weights)
    (graph,) = SavedModel.FromString((export / "saved_model.pb").read_bytes()).meta_graphs
    used = {node.op for function in graph.graph_def.library.function for node in function.node_def}
    assert "InplaceUpdate" in used and not [name for name in used if "PyFunc" in name]
    assert all(hasattr(tf.raw_ops, name) for name in used)


def test_its_warm_up_records_replay(export, serve):
    records = tf.data.TFRecordDataset(str(export / "assets.extra" / "tf_serving_warmup_requests"))
    replayed = []
    for record in records.as_numpy_iterator():
        request = PredictionLog.FromString(record).predict_log.request
        inputs = {name: tf.make_ndarray(proto) for name, proto in request.inputs.items()}
        assert serve(**inputs, signature=request.model_spec.signature_name)["label"].all()
        replayed.append(request.model_spec.signature_name)
    assert replayed == ["serving_default", "from_parses", "explain"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs the Linux wheel's libtensorflow_cc")
def test_the_cpp_loader_runs_it(export, expected):
    request = {"export": str(export), "inputs": PAIRS}
    answer = support.run_script(Path(__file__).with_name("cpp_client.py"), request)
    np.testing.assert_allclose(answer, expected.ravel(), atol=1e-4)


def test_saved_model_cli_runs_it(export, expected, tmp_path):
    command = [sys.executable, "-m", "tensorflow.python.tools.saved_model_cli", "run"]
    command += ["--dir", export, "--tag_set", "serve", "--signature_def", "serving_default"]
    inputs = ";".join(f"{name}={texts!r}" for name, texts in PAIRS.items())
    subprocess.run(
        [*command, "--input_exprs", inputs, "--outdir", tmp_path], check=True, timeout=600
    )
    np.testing.assert_allclose(np.load(tmp_path / "probabilities.npy"), expected, atol=1e-4)


def test_versions_count_up_and_a_wrong_export_never_appears(tmp_path, monkeypatch):
    run = untrained("bow")
    (tmp_path / "9").mkdir(), (tmp_path / "notes").mkdir()
    assert run.export(tmp_path) == tmp_path / "10"

    def write_then_change(signatures, folder, write=export_module._write):
        write(signatures, folder)
        assert not (tmp_path / "11").exists()
        run.model.classifier.denses[-1].bias.assign([5.0, 0, 0])

    monkeypatch.setattr(export_module, "_write", write_then_change)
    with pytest.raises(InputError, match="differ from the run's"):
        run.export(tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["10", "9", "notes"]


def test_the_model_config_is_valid_and_matches_the_compose_file():
    config = text_format.Parse((SAVED_MODELS / "models.config").read_text(), ModelServerConfig())
    mount = re.search(r"- \.:(\S+):ro", (SAVED_MODELS / "compose.yaml").read_text())[1]
    assert [model.base_path for model in config.model_config_list.config] == [f"{mount}/nli"]


@pytest.mark.skipif(
    not shutil.which("tensorflow_model_server"), reason="tensorflow_model_server is not on PATH"
)
def test_a_real_server_answers_over_rest(export, expected, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["tensorflow_model_server", "--model_name=nli", f"--model_base_path={export.parent}"]
    command += [f"--grpc_socket_path={tmp_path / 'grpc'}", f"--rest_api_port={port}"]
    command += [
        "--enable_batching",
        f"--batching_parameters_file={SAVED_MODELS / 'batching.config'}",
    ]
    url = f"http://127.0.0.1:{port}/v1/models/nli:predict"
    with subprocess.Popen(command) as server:
        try:
            for _ in range(120):
                assert server.poll() is None
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(1)
            answer = requests.post(url, json.dumps({"inputs": PAIRS}), timeout=60).json()
        finally:
            server.kill()
    np.testing.assert_allclose(answer["outputs"]["probabilities"], expected, atol=1e-4)
