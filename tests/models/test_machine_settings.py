"""XLA and bfloat16, which change how a model computes and not what."""

import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework.config import disable_op_determinism

import kerasnli
from kerasnli.models import compiling, single_trace
from kerasnli.readers.pairs import PairSet
from tests import support

PLAIN = {"trees": "balanced", "embedding_dropout": 0, "mlp_dropout": 0, "max_steps": 20}


def tiny(model, **settings):
    usual = kerasnli.make_config(model)
    return support.tiny_config(
        model, **{n: v for n, v in PLAIN.items() if usual.uses(n)}, **settings
    )


def one_batch(config):
    pairs = PairSet(support.corpus()[0].pairs[:12])  # Some share a premise.
    data = kerasnli.prepare(config, pairs, pairs)
    return data, data.train.load(np.arange(12))


def fitted(config, data, batch):
    model = kerasnli.build_model(config, data.vectors)
    kerasnli.compile_model(model, config, 1)
    model.fit(tf.data.Dataset.from_tensors(batch).repeat(20), verbose=0, shuffle=False)
    return kerasnli.Run(model, data.preprocessor)


# Between them, these have every encoder and every matcher.
@pytest.mark.parametrize(
    "model",
    [
        "bow",
        "tree",
        *support.slow(
            "tree-att", "lstm-att", "match-lstm", "deep-tree", "tree-align", "tree-deberta"
        ),
    ],
)
def test_20_steps_end_in_the_same_predictions_with_and_without_xla(model):
    config = tiny(model, members=1)
    data, batch = one_batch(config)
    plain, compiled = (fitted(config.replace(xla=xla), data, batch) for xla in (False, True))
    assert compiled.model.xla and not plain.model.xla
    expected = plain.probabilities(data.dev)
    np.testing.assert_allclose(compiled.probabilities(data.dev), expected, atol=2e-3)
    assert np.abs(kerasnli.build_model(config, data.vectors)(batch[0]) - expected).max() > 1e-2


@pytest.mark.slow
def test_latent_trees_learn_and_score_under_xla():
    config = tiny("latent-tree", xla=True)  # XLA draws other noise, so the weights would differ.
    data, batch = one_batch(config)
    compiled = fitted(config, data, batch)
    plain = kerasnli.build_model(config.replace(xla=False), data.vectors)
    assert np.abs(plain.encoder.query - compiled.model.encoder.query).max() > 1e-3
    plain.set_weights(compiled.model.get_weights())
    expected = kerasnli.Run(plain, data.preprocessor).probabilities(data.dev)
    np.testing.assert_allclose(compiled.probabilities(data.dev), expected, atol=1e-4)


@pytest.mark.slow
def test_a_run_resumes_under_the_other_path_and_stores_neither(tmp_path):
    config = tiny("tree", **support.write_corpus(tmp_path)).replace(max_steps=8)
    kerasnli.train(config, tmp_path / "unbroken")
    with support.interrupted_at(6):
        kerasnli.train(config, tmp_path / "mixed")
    kerasnli.train(config.replace(xla=True), tmp_path / "mixed")
    runs = [kerasnli.load(tmp_path / name) for name in ("unbroken", "mixed")]
    expected, found = (support.as_array(run.predict("A dog runs.", "It sleeps.")) for run in runs)
    np.testing.assert_allclose(found, expected, atol=1e-3)
    stored = json.loads((tmp_path / "mixed" / "run.json").read_text())
    assert {"xla", "precision"}.isdisjoint(stored["config"])


def test_an_epoch_of_snli_has_at_most_20_shapes_to_compile():
    # SNLI's longest training sentence has 82 tokens. One batch of an epoch has fewer rows.
    def shapes(premise, hypothesis):
        sizes = {"premise_ids": premise, "hypothesis_ids": hypothesis}
        batch = {name: tf.ones([2, size], tf.int32) for name, size in sizes.items()}
        return [part.shape[1] for part in compiling.with_rounded_length(batch, False).values()]

    found = {tuple(shapes(words, 83 - words)) for words in range(1, 83)}
    found |= {tuple(shapes(words, 1)) for words in range(1, 83)}
    assert 1 < 2 * len(found) <= 20 and all(first == second for first, second in found)


def test_a_malformed_tree_is_refused_under_xla():
    config = tiny("tree", xla=True)
    data, (inputs, _) = one_batch(config)
    inputs["premise_transitions"] = inputs["premise_transitions"][:, ::-1]
    with pytest.raises(tf.errors.InvalidArgumentError, match="tree"):
        kerasnli.build_model(config, data.vectors).predict_on_batch(inputs)


@pytest.mark.parametrize("gpu", [False, True])
def test_auto_compiles_only_with_a_gpu(gpu, monkeypatch):
    monkeypatch.setattr(single_trace, "has_gpu", lambda: gpu)
    model = kerasnli.build_model(tiny("bow"), np.zeros((4, 2)))
    model.compile("adam", "sparse_categorical_crossentropy")
    assert model.xla is gpu and not model.jit_compile


def test_a_model_of_your_own_fits_under_auto_with_a_gpu(monkeypatch):
    keras.utils.set_random_seed(0)
    ids, transitions = (keras.Input([None], dtype="int32") for _ in range(2))
    encoder = kerasnli.layers.TreeEncoder(keras.layers.Embedding(5, 4), units=4)
    model = keras.Model([ids, transitions], keras.layers.Dense(1)(encoder(ids, transitions).root))
    gpu = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
    with monkeypatch.context() as patch:
        patch.setattr(tf.config, "list_physical_devices", lambda *_: [gpu])
        model.compile("sgd", "mse")
        control = keras.Sequential([keras.layers.Dense(1)])
        control.compile("sgd", "mse")
    assert control.jit_compile and not model.jit_compile
    inputs = [np.array([[2, 3], [4, 0]]), np.array([[1, 1, 2], [1, 0, 0]])]
    losses = model.fit(inputs, np.ones(2), epochs=30, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2


@pytest.mark.parametrize("model", ["spinn", *support.slow("tree-att", "tree-align", "latent-tree")])
def test_bfloat16_keeps_weights_and_answers_in_float32(model, has_bfloat16):
    has_bfloat16(True)
    config = tiny(model, members=1)
    data, batch = one_batch(config)
    exact, rough = (
        fitted(config.replace(precision=p), data, batch) for p in ("float32", "bfloat16")
    )
    assert {w.dtype for w in rough.model.weights} == {"float32"}
    expected, found = exact.probabilities(data.dev), rough.probabilities(data.dev)
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-6)
    assert 0 < np.abs(found - expected).max() < 0.05


def test_bfloat16_gives_way_to_float32_where_the_processor_lacks_it(has_bfloat16, caplog):
    has_bfloat16(False)
    model = kerasnli.build_model(tiny("tree-deberta", precision="bfloat16"), np.zeros((2, 24)))
    assert model.backbone.compute_dtype == model.overview.compute_dtype == "float32"
    assert "float32 is used" in caplog.text


def test_auto_does_not_compile_where_ops_must_repeat(monkeypatch):
    monkeypatch.setattr(single_trace, "has_gpu", lambda: True)
    tf.config.experimental.enable_op_determinism()
    try:
        assert not single_trace.compiles(None) and single_trace.compiles(True)
    finally:
        disable_op_determinism()
    assert single_trace.compiles(None)


def test_scoring_on_dev_rounds_the_rows_and_counts_only_the_real_ones(monkeypatch):
    config, shapes = tiny("bow"), []
    dev = one_batch(config)[0]
    on_rounded_rows = compiling.on_rounded_rows

    def watched(function, batch):
        def noted(filled):
            tf.numpy_function(lambda ids: shapes.append(len(ids)), [filled["premise_ids"]], [])
            return function(filled)

        return on_rounded_rows(noted, batch)

    monkeypatch.setattr(single_trace, "on_rounded_rows", watched)
    scores = []
    for xla in (False, True):
        model = kerasnli.build_model(config.replace(xla=xla), dev.vectors)
        model.compile(loss="sparse_categorical_crossentropy", metrics=["accuracy"])
        scores.append(model.evaluate(dev.dev.by_length(7), verbose=0))
    assert shapes == [16, 16] and scores[1] == pytest.approx(scores[0], abs=1e-5)
