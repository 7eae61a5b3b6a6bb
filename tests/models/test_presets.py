"""What every preset must do."""

import json
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.config.presets import PRESETS
from kerasnli.data.batches import TAGS
from kerasnli.readers.pairs import PairSet
from kerasnli.storage.weights import named_variables
from kerasnli.text.trees import format_tree
from tests import support

PREMISES = ["A tall man is chasing a dog in the park.", "Goats", "The cat isn't (really) wet!"]
HYPOTHESES = ["The dog is chasing the man.", "A zebra is waking a shy farmer.", "Wet"]
SESSION_CLIENT = Path(__file__).parents[1] / "serving" / "session_client.py"


@pytest.fixture(scope="session")
def without_kerasnli():
    """Sends a request to one process that serves all presets' exports, and returns its answer."""
    command = [sys.executable, SESSION_CLIENT]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as client:

        def ask(request):
            print(json.dumps(request), file=client.stdin, flush=True)
            return json.loads(client.stdout.readline())

        yield ask


def by_preset(name):
    quick = name in ("lstm-att", "spinn", "tree-align", "tree-deberta")
    marks = [pytest.mark.xdist_group(name), *([] if quick else [pytest.mark.slow])]
    return pytest.param(name, marks=marks)


@pytest.fixture(scope="module", params=[by_preset(name) for name in PRESETS])
def fitted(request):
    """A preset that `model.fit` has trained on one small batch, whose labels are arbitrary."""
    config = support.tiny_config(
        request.param,
        units=16,
        embedding_dropout=0.01,
        mlp_dropout=0.01,
        learning_rate=1e-2,
        max_steps=600 if request.param == "deberta" else 150,  # Only its small head learns.
        trees="auto" if request.param == "tree-align" else "balanced",  # One export has a parser.
    )
    pairs = PairSet(support.corpus()[0].pairs[:40:4])
    data = kerasnli.prepare(config, pairs, pairs)
    model = kerasnli.build_model(config, data.vectors)
    kerasnli.compile_model(model, config, steps_per_epoch=1)
    inputs, _ = data.train.load(np.arange(10))
    labels = tf.constant([0, 1, 2, 2, 0, 1, 1, 0, 2, 0])
    dataset = tf.data.Dataset.from_tensors((inputs, labels)).repeat(config.max_steps)
    model.fit(dataset, verbose=0, shuffle=False)
    return kerasnli.Run(model, data.preprocessor), inputs, labels


def test_it_overfits_a_small_batch(fitted):
    run, inputs, labels = fitted
    assert np.argmax(run.model(inputs), axis=1).tolist() == labels.numpy().tolist()


def test_every_weight_gets_a_gradient(fitted):
    run, inputs, labels = fitted
    shape = run.model.vocabulary_size, run.model.vector_width
    vectors = run.model.embedding.get_weights()[0] if run.model.embedding else np.zeros(shape)
    model = kerasnli.build_model(run.config, vectors)
    if model.backbone:  # Corrections, adapters and the tagger end in zeros, which pass nothing on.
        for weight in model.trainable_weights:
            if weight.ndim == 2 and not np.any(weight):
                weight.assign(keras.random.normal(weight.shape, stddev=0.1, seed=0))
        inputs = {**inputs, TAGS: tf.ones_like(inputs["hypothesis_ids"])}
    with tf.GradientTape() as tape:
        loss = keras.losses.sparse_categorical_crossentropy(labels, model(inputs, training=True))
        loss += sum(model.losses)
    named = {name: w for name, w in named_variables(model).items() if w.trainable}
    assert len(named) == len(model.trainable_weights)
    named.pop("encoder.projection.bias", None)  # Batch norm takes it away again.
    for name, gradient in tape.gradient(loss, named).items():
        assert np.abs(tf.convert_to_tensor(gradient)).max() > 1e-9, name


def test_a_batch_equals_its_rows_alone(fitted):
    run = fitted[0]
    together = support.as_array(run.predict(PREMISES * 2, HYPOTHESES + HYPOTHESES[::-1]))
    alone = [
        run.predict(*p)[0] for p in zip(PREMISES * 2, HYPOTHESES + HYPOTHESES[::-1], strict=True)
    ]
    np.testing.assert_allclose(together, support.as_array(alone), atol=1e-5)


def test_it_survives_a_run_folder_and_a_keras_file(fitted, tmp_path):
    run, inputs, _ = fitted
    run.save(tmp_path / "run")
    run.model.save(tmp_path / "model.keras")
    loaded = kerasnli.load((tmp_path / "run").rename(tmp_path / "moved"))
    assert loaded.config == run.config
    assert loaded.preprocessor.vocabulary.words == run.preprocessor.vocabulary.words
    from_keras = keras.saving.load_model(tmp_path / "model.keras")
    assert int(from_keras.optimizer.iterations) == run.config.max_steps
    assert from_keras.preprocessor.vocabulary.words == run.preprocessor.vocabulary.words
    np.testing.assert_array_equal(from_keras(inputs), run.model(inputs))
    rounding = 1e-4 if run.config.lora_rank else 0  # `load` merges adapters into their kernels.
    for model in (loaded.model, kerasnli.load(tmp_path / "model.keras").model):
        np.testing.assert_allclose(model(inputs), run.model(inputs), rtol=rounding)


def test_hypothesis_only_ignores_the_premise(fitted):
    run, inputs, _ = fitted
    if run.model.backbone:
        with pytest.raises(kerasnli.InputError, match="cannot hide the premise"):
            run.config.replace(hypothesis_only=True)
        return
    blind = kerasnli.build_model(
        run.config.replace(hypothesis_only=True), np.zeros(run.model.embedding.embeddings.shape)
    )
    blind.set_weights(run.model.get_weights())
    other = {name: part[::-1] if "premise" in name else part for name, part in inputs.items()}
    np.testing.assert_array_equal(blind(inputs), blind(other))
    assert not np.allclose(run.model(inputs), run.model(other))


def test_its_export_agrees_with_it_in_a_process_without_kerasnli(
    fitted, without_kerasnli, tmp_path
):
    run = fitted[0]
    texts = {"premise": PREMISES, "hypothesis": HYPOTHESES}
    corpus = support.encoded(run, PREMISES, HYPOTHESES).corpus
    parses = {
        side: [format_tree(*corpus.sentences.tree(index)) for index in getattr(corpus, side)]
        for side in texts
    }
    calls = {"serving_default": texts, "from_parses": parses}
    explaining = dict.fromkeys(["explain", "explain_unpadded"] * run.config.preset.explains, texts)
    calls |= {"encode": {"sentence": PREMISES}} if run.model.encodes else explaining
    request = {"export": str(run.export(tmp_path)), "calls": calls}
    answers = without_kerasnli(request)
    assert answers["signatures"] == sorted(calls)

    predictions = run.predict(PREMISES, HYPOTHESES)
    for name in calls.keys() - {"encode"}:
        assert answers[name]["label"] == [prediction.label for prediction in predictions]
        assert answers[name]["error"] == [""] * 3
        expected = support.as_array(predictions)
        np.testing.assert_allclose(answers[name]["probabilities"], expected, atol=1e-4)
    if run.model.encodes:
        np.testing.assert_allclose(answers["encode"]["vector"], run.encode(PREMISES), atol=1e-4)
    if not run.config.preset.explains:
        return
    for row, explanation in enumerate(run.explain(PREMISES, HYPOTHESES)):
        height, width = explanation.weights.shape
        served = np.array(answers["explain"]["weights"][row])
        np.testing.assert_allclose(served[:height, :width], explanation.weights, atol=1e-4)
        np.testing.assert_allclose(served.sum(), height, rtol=1e-5)
        assert answers["explain"]["premise_tree"][row] == explanation.premise_tree
