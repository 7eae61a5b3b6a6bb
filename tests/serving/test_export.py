import contextlib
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
import tensorflow.saved_model
from google.protobuf import text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.eager import context
from tensorflow.python.tools import saved_model_cli
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import kerasnli
from kerasnli.errors import InputError
from kerasnli.serving.chunking import map_chunks
from kerasnli.serving.export import export as write_export
from kerasnli.serving.signatures import Signatures
from kerasnli.text.chunks import chunk_bounds
from tests import support
from tests.layers.support import randomise

pytestmark = pytest.mark.xdist_group("export")

PAIRS = {"premise": ["A man is chasing a dog.", "A wet goat"], "hypothesis": ["A dog runs.", "No"]}
OWN_LABELS = ["oui", "non", "peut-être", "#"]
SAVED_MODELS = Path(__file__).parents[2] / "saved_models"
SERVING_PYTHON = os.environ.get("KERASNLI_SERVING_PYTHON")


@contextlib.contextmanager
def unoptimised():
    """Spares a first call the seconds of Grappler. The presets' tests run with it."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def untrained(name, **settings):
    config = support.tiny_config(name, **settings)
    data = kerasnli.prepare(support.tiny_config(name), *support.corpus())
    keras.utils.set_random_seed(0)
    model = kerasnli.build_model(config, data.vectors)
    kerasnli.compile_model(model, config, 1)
    randomise(model)
    return kerasnli.Run(model, data.preprocessor)


@pytest.fixture(scope="module")
def run():
    return untrained("tree-att")


@pytest.fixture(scope="module")
def exported(run, tmp_path_factory):
    """An export's folder, and what its check loaded: loading it again would take seconds."""
    loaded, load = [], tf.saved_model.load
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tf.saved_model, "load", lambda path: loaded.append(load(path)) or loaded[0])
        return run.export(tmp_path_factory.mktemp("export")), loaded[0]


@pytest.fixture(scope="module")
def export(exported):
    return exported[0]


@pytest.fixture(scope="module")
def small_run():
    return untrained("bow", labels=OWN_LABELS)


@pytest.fixture(scope="module")
def small_export(small_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    (folder / "9").mkdir(), (folder / "notes").mkdir()
    return small_run.export(folder)


@pytest.fixture(scope="module")
def serve(exported):
    loaded = exported[1]

    def call(premise, hypothesis, signature="serving_default"):
        inputs = {
            "premise": tf.constant(premise, tf.string),
            "hypothesis": tf.constant(hypothesis, tf.string),
        }
        with contextlib.nullcontext() if signature == "serving_default" else unoptimised():
            outputs = loaded.signatures[signature](**inputs)
        return {name: out.numpy() for name, out in outputs.items()}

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
        ("explain", "a " * 101, "has more than 100 tokens: call explain_unpadded"),
        ("explain_unpadded", "a " * 513, "has more than 512 tokens"),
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


@pytest.mark.parametrize("signature", ["explain", "explain_unpadded"])
def test_a_batch_of_no_rows_is_explained(serve, signature):
    assert {len(out) for out in serve([], [], signature).values()} == {0}


def test_unequal_counts_fail_the_request(serve):
    with pytest.raises(tf.errors.InvalidArgumentError, match="same number of rows"):
        serve(["a", "b"], ["c"])


def test_explain_pads_across_chunks_and_bad_rows(serve):
    answer = serve(["a b"] * 300 + ["", "a " * 60], ["c"] * 301 + ["c d"], "explain")
    assert answer["weights"].shape == (302, 3, 119)
    np.testing.assert_allclose(answer["weights"].sum(axis=(1, 2)), [1] * 300 + [0, 3], rtol=1e-5)
    assert answer["premise_tree"][299:301].tolist() == [b"( a b )", b""]
    assert answer["premise_spans"][0, :4].tolist() == [[0, 1], [1, 2], [0, 2], [0, 0]]


def test_a_row_past_the_limit_of_explain_pads_no_other(serve):
    alone, together = (serve(*[["a b", *more]] * 2, "explain") for more in ([], ["a " * 512]))
    for name, value in alone.items():
        np.testing.assert_array_equal(together[name][:1], value)
    assert serve(["a " * 100], ["b"], "explain")["weights"].shape == (1, 1, 199)


def test_unpadded_explanations_are_each_rows_own_at_any_length(run, serve):
    premises, hypotheses = ["A man is chasing a dog.", "a dog " * 256, "Rain"], ["A dog", "No", "b"]
    answer = serve([*premises, ""], [*hypotheses, "c"], "explain_unpadded")
    assert {out.ndim for name, out in answer.items() if name != "probabilities"} == {1}
    assert answer["weights"][3] == b"" and answer["error"].astype(bool).tolist() == [0, 0, 0, 1]
    for row, own in enumerate(run.explain(premises, hypotheses)):
        np.testing.assert_allclose(json.loads(answer["weights"][row]), own.weights, atol=1e-5)
        for side in ("premise", "hypothesis"):
            tree = answer[f"{side}_tree"][row].decode()
            tokens = [token for token in tree.split() if token not in "()"]
            spans = json.loads(answer[f"{side}_spans"][row])
            assert [" ".join(tokens[a:b]) for a, b in spans] == getattr(own, f"{side}_phrases")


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
        for n in range(32)
    ]
    alone = [serve(*batch)["probabilities"] for batch in batches]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda batch: serve(*batch)["probabilities"], batches * 3))
    np.testing.assert_allclose(together, alone * 3, atol=1e-6)
    assert np.ptp(alone, axis=0).max() > 1e-3


def test_it_holds_each_weight_once_and_only_stock_ops(run, export):
    stored = tf.train.list_variables(str(export / "variables" / "variables"))
    weights = run.model.weights + run.preprocessor.trees.parser.weights
    shapes = [tuple(shape) for name, shape in stored if name != "_CHECKPOINTABLE_OBJECT_GRAPH"]
    assert sum(map(np.prod, shapes)) == sum(np.prod(weight.shape) for weight in weights)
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
    assert replayed == ["serving_default", "from_parses", "explain", "explain_unpadded"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs the Linux wheel's libtensorflow_cc")
def test_the_cpp_loader_runs_it(export, expected):
    (graph,) = SavedModel.FromString((export / "saved_model.pb").read_bytes()).meta_graphs
    signature = graph.signature_def["serving_default"]
    request = {
        "library": str(Path(tf.__file__).with_name("libtensorflow_cc.so.2")),
        "export": str(export),
        "feeds": {signature.inputs[name].name: texts for name, texts in PAIRS.items()},
        "fetch": signature.outputs["probabilities"].name,
    }
    answer = support.run_script(Path(__file__).with_name("cpp_client.py"), request)
    np.testing.assert_allclose(answer, expected.ravel(), atol=1e-4)


def test_saved_model_cli_runs_it(small_run, small_export, tmp_path):
    expected = support.as_array(small_run.predict(*PAIRS.values()))
    saved_model_cli.run_saved_model_with_feed_dict(
        str(small_export), "serve", "serving_default", PAIRS, str(tmp_path), True
    )
    np.testing.assert_allclose(np.load(tmp_path / "probabilities.npy"), expected, atol=1e-4)


@pytest.mark.skipif(not SERVING_PYTHON, reason="KERASNLI_SERVING_PYTHON names no Python")
def test_the_shipped_model_agrees_under_the_tensorflow_of_the_pinned_image(tmp_path):
    def call(*arguments, **how):
        return subprocess.check_output([SERVING_PYTHON, "-I", *arguments], text=True, **how)

    image = re.search(r"tensorflow/serving:(\S+)", (SAVED_MODELS / "compose.yaml").read_text())[1]
    assert call("-c", "import tensorflow; print(tensorflow.__version__)").strip() == image
    run = kerasnli.load("shipped")
    explained = run.explain(*PAIRS.values())
    trees = {side: [getattr(e, f"{side}_tree") for e in explained] for side in PAIRS}
    calls = dict.fromkeys(["serving_default", "explain", "explain_unpadded"], PAIRS)
    request = {"export": str(run.export(tmp_path)), "calls": {**calls, "from_parses": trees}}
    answers = json.loads(
        call(Path(__file__).with_name("session_client.py"), input=json.dumps(request))
    )
    expected = support.as_array(run.predict(*PAIRS.values()))
    for name in request["calls"]:
        np.testing.assert_allclose(answers[name]["probabilities"], expected, atol=1e-4)
    weights = json.loads(answers["explain_unpadded"]["weights"][0])
    np.testing.assert_allclose(weights, explained[0].weights, atol=1e-4)


class OneSignature(Signatures):
    """Quick to export."""

    def offered(self):
        return {"serving_default": super().offered()["serving_default"]}


def test_versions_count_up(small_export):
    assert sorted(os.listdir(small_export.parent)) == ["10", "9", "notes"]
    assert small_export.name == "10"


def test_an_export_is_checked_on_the_cpu_and_a_wrong_one_never_appears(
    small_run, tmp_path, monkeypatch
):
    seen = []

    def predict(*texts):
        seen.append(tf.config.experimental.tensor_float_32_execution_enabled())
        return support.as_array(small_run.predict(*texts)) + 2e-4

    def load(path, load=tf.saved_model.load):
        seen.extend([context.context().device_name, (tmp_path / "1").exists()])
        return load(path)

    monkeypatch.setattr(tf.saved_model, "load", load)
    with pytest.raises(InputError, match="differ from the run's"):
        write_export(OneSignature(small_run.model, small_run.preprocessor), tmp_path, predict)
    assert not os.listdir(tmp_path)
    assert seen == [False, "/job:localhost/replica:0/task:0/device:CPU:0", False]
    assert tf.config.experimental.tensor_float_32_execution_enabled()


def test_what_is_not_finite_is_neither_exported_nor_given_a_label(tmp_path):
    run = untrained("bow")
    vectors, zebra = (
        run.model.embedding.embeddings,
        run.preprocessor.vocabulary.lookup(tf.constant(["zebra"])),
    )
    spoiled = vectors.numpy()
    spoiled[zebra] = np.nan
    vectors.assign(spoiled)
    with pytest.raises(InputError, match="not finite"):
        run.export(tmp_path / "out")

    texts = tf.constant(["A zebra", "A dog"])
    answer = Signatures(run.model, run.preprocessor).classify(texts, texts)
    assert answer["error"].numpy().tolist() == [b"the model's answer is not finite", b""]
    assert answer["label"].numpy().astype(bool).tolist() == [False, True]
    np.testing.assert_allclose(np.sum(answer["probabilities"], axis=1), [0, 1], atol=1e-6)

    run.model.set_weights([np.full(w.shape, 3e38) for w in run.model.weights])
    with pytest.raises(InputError, match="not finite"):
        run.export(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_export_with_other_labels_names_them_in_each_row(small_run, small_export):
    served = tf.saved_model.load(str(small_export)).signatures
    texts = {side: tf.constant([*sentences, ""]) for side, sentences in PAIRS.items()}
    answer = {name: out.numpy() for name, out in served["serving_default"](**texts).items()}
    predictions = small_run.predict(*PAIRS.values())
    assert [label.decode() for label in answer["label"]] == [p.label for p in predictions] + [""]
    assert [[label.decode() for label in row] for row in answer["labels"]] == [OWN_LABELS] * 3
    np.testing.assert_allclose(
        answer["probabilities"][:2], support.as_array(predictions), atol=1e-5
    )
    assert served["from_parses"].structured_outputs.keys() == answer.keys()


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
            check_rest(url, expected)
        finally:
            server.kill()


def check_rest(url, expected):
    answer = requests.post(url, json.dumps({"inputs": PAIRS}), timeout=60).json()
    np.testing.assert_allclose(answer["outputs"]["probabilities"], expected, atol=1e-4)
