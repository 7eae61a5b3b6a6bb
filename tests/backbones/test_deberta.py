"""The backbone and its pooling, held to what `record.py` has kept of PyTorch's."""

import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file, save_file

import kerasnli
from kerasnli.backbones.deberta import DebertaBackbone
from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.errors import InputError
from kerasnli.models.compiling import with_rounded_length
from kerasnli.models.pretrained import backbone_states
from kerasnli.storage.hub import find_checkpoint
from kerasnli.text.spacing import written
from kerasnli.text.tokenizer import tokenize
from tests import support
from tests.backbones import record, tiny

RECORDED = json.loads(record.RECORDED.read_text())


@pytest.fixture(scope="module")
def pairs():
    rows = [(*pair, "neutral") for pair in record.TINY_PAIRS]
    return kerasnli.prepare(support.tiny_config("tree-deberta", trees="left"), rows, rows).dev


@pytest.fixture(scope="module")
def batch(pairs):
    return pairs.load(np.arange(len(pairs)))[0]


@pytest.fixture(scope="module")
def backbone():
    return DebertaBackbone(find_checkpoint(tiny.shared_checkpoint()))


def test_a_word_is_the_mean_of_its_pieces_in_pytorch(backbone, batch):
    found, states = backbone_states(backbone, batch), np.array(RECORDED["first pair's states"])
    np.testing.assert_allclose(found["verdict"], RECORDED["verdicts"], atol=1e-5)
    # [CLS] ▁It ▁isn ' t ▁a ▁dog . [SEP] ▁A ▁cat [SEP], against: It is n't a dog . | A cat
    of_words = {"premise": [[1], [2], [2, 3, 4], [5], [6], [7]], "hypothesis": [[9], [10]]}
    tapped = np.concatenate(states[[1, 2, 2]], axis=1)
    for side, words in of_words.items():
        expected = [tapped[pieces].mean(axis=0) for pieces in words]
        np.testing.assert_allclose(found[f"{side}_vectors"][0, : len(words)], expected, atol=1e-4)
    np.testing.assert_allclose(found["pair_vector"][0], np.hstack(states[1:, 0]), atol=1e-4)


def test_adapters_get_pytorchs_gradients_and_merge_into_the_same_answers(backbone, batch):
    adapted = DebertaBackbone(backbone.checkpoint, record.RANK)
    adapters = adapted.adapters()
    assert {id(w) for w in adapted.trainable_weights} == set(map(id, adapters.values()))
    np.testing.assert_allclose(
        backbone_states(adapted, batch)["verdict"], RECORDED["verdicts"], atol=1e-5
    )
    for name, weight in adapters.items():
        weight.assign(record.adapter_values(name, weight.shape))
    with tf.GradientTape() as tape:
        verdicts = backbone_states(adapted, batch)["verdict"]
        total = tf.linalg.trace(verdicts)
    for name, gradient in tape.gradient(total, adapters).items():
        np.testing.assert_allclose(gradient, RECORDED[name], atol=2e-5, err_msg=name)
    adapted.merge_adapters()
    for found in (verdicts, backbone_states(adapted, batch)["verdict"]):
        np.testing.assert_allclose(found, RECORDED["adapted verdicts"], atol=1e-5)
    assert not adapted.trainable_weights


def test_nothing_thaws_the_checkpoints_own_weights(backbone):
    model = keras.Sequential([backbone])
    model.trainable = True
    assert backbone.weights and not backbone.trainable_weights


@pytest.mark.parametrize("name", [DEFAULT_LEAVES, *support.slow(*list(record.CHECKPOINTS)[1:])])
def test_a_real_checkpoint_is_within_a_thousandth_of_transformers(real_leaves, name):
    found = kerasnli.load(name).predict(*zip(*record.CHECKPOINTS[name], strict=True))
    for prediction, expected in zip(found, RECORDED[name], strict=True):
        assert prediction.probabilities == pytest.approx(expected, abs=1e-3)


def test_xla_and_bfloat16_give_the_same(backbone, batch):
    expected = backbone_states(backbone, batch)
    compiled = tf.function(lambda batch: backbone_states(backbone, batch), jit_compile=True)
    rough = DebertaBackbone(backbone.checkpoint, dtype="bfloat16")
    for found, within in (
        (compiled(with_rounded_length(batch, False)), 1e-4),
        (backbone_states(rough, batch), 0.2),
    ):
        for name, wanted in expected.items():
            own = tf.cast(found[name], tf.float32)[:, : wanted.shape[1]]
            np.testing.assert_allclose(own, wanted, atol=within)


def test_a_pair_does_not_depend_on_its_batch(backbone, pairs, batch):
    together = backbone_states(backbone, batch)
    for row in range(len(pairs)):
        for name, alone in backbone_states(backbone, pairs.load([row])[0]).items():
            np.testing.assert_allclose(together[name][row, : alone.shape[1]], alone[0], atol=1e-5)


@pytest.mark.parametrize(
    "labels", [(), ("not_entailment", "ENTAILMENT"), ("Entails", "non-entailment")]
)
def test_a_verdict_says_only_what_the_checkpoints_labels_tell(tmp_path, batch, labels):
    backbone = DebertaBackbone(find_checkpoint(tiny.write_checkpoint(tmp_path, labels=labels)))
    entailment, neutral, contradiction = np.exp(backbone_states(backbone, batch)["verdict"]).T
    np.testing.assert_allclose(entailment + neutral + contradiction, 1, atol=1e-5)
    np.testing.assert_allclose(neutral, contradiction)
    assert np.allclose(entailment, 1 / 3) == (not labels)


def test_what_would_be_misread_is_refused(tmp_path):
    def refusal(folder):
        with pytest.raises(InputError) as caught:
            kerasnli.load(folder)
        return str(caught.value)

    numbered = tiny.write_checkpoint(tmp_path, labels=("LABEL_0", "LABEL_1"))
    assert "its labels are LABEL_0,LABEL_1" in refusal(numbered)
    config = kerasnli.make_config(leaves=numbered)
    with pytest.raises(InputError, match="id2label.*--no-strict-checkpoint"):
        kerasnli.build_model(config, np.zeros((2, 24)))
    assert kerasnli.build_model(config.replace(strict_checkpoint=False), np.zeros((2, 24)))

    tokenizer = tiny.write_checkpoint(tmp_path) / "tokenizer.json"
    spec = json.loads(tokenizer.read_text())
    spec["added_tokens"].append({"id": 9, "content": "covid19", "special": False})
    tokenizer.write_text(json.dumps(spec))
    assert 'added tokens, such as "covid19"' in refusal(tmp_path)

    assert "config.json says (13, 8)" in refusal(
        tiny.write_checkpoint(tmp_path, intermediate_size=13)
    )
    assert "model only 9" in refusal(tiny.write_checkpoint(tmp_path, vocab_size=9))
    weights = tiny.write_checkpoint(tmp_path) / "model.safetensors"
    save_file({n: a for n, a in load_file(weights).items() if "pooler" not in n}, weights)
    assert "it has no pooler.dense.weight" in refusal(tmp_path)
    weights.write_bytes(weights.read_bytes()[:-9])
    assert f"cannot use {weights}" in refusal(tmp_path)


def test_tokens_are_written_back_as_text():
    texts = [
        'The "dog" isn\'t (really) here, is it?!',
        "I cannot pay $5, or 10% of the boys' 3.5 [sic]; she'd say 'no' (twice).",
    ]
    assert [text.decode() for text in written(tokenize(tf.constant(texts))).numpy()] == texts


def test_a_checkpoint_is_a_run_with_no_parser(tmp_path):
    run = kerasnli.load(tiny.shared_checkpoint())
    run.save(tmp_path / "run")
    assert not run.preprocessor.trees.parser
    for each in (run, kerasnli.load(tmp_path / "run")):
        found = support.as_array(each.predict(*zip(*record.TINY_PAIRS, strict=True)))
        np.testing.assert_allclose(found, np.exp(RECORDED["verdicts"]), atol=1e-5)
    two_way = tiny.write_checkpoint(tmp_path / "two", labels=("not-entailment", "entailment"))
    assert kerasnli.make_config(init_from=two_way).labels == ("entailment", "not_entailment")
