"""The transformer and its pooling, held to PyTorch's."""

import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file, save_file

import kerasnli
from kerasnli.errors import InputError
from kerasnli.pretrained.leaves import PretrainedLeaves
from kerasnli.storage.hub import find_checkpoint
from kerasnli.text.spacing import written
from kerasnli.text.tokenizer import tokenize
from tests.pretrained import tiny

# The last pair is long enough for its far pieces to share positions.
PAIRS = [("It isn't a dog.", "A cat"), ("a", "a"), ("The man is running. " * 9, "The dog sleeps")]
# From `transformers` 5.27, for the tiny checkpoint, in the order of `kerasnli.LABELS`.
PYTORCH_VERDICTS = [
    [-0.45039, -1.3295, -2.32271],
    [-0.5743, -1.25687, -1.88153],
    [-0.64791, -1.38489, -1.48495],
]


def read(leaves, pairs=PAIRS):
    texts = tf.constant([text for pair in pairs for text in pair])
    return leaves.traced_read(texts, tokenize(texts))


def in_pytorch(checkpoint, pairs):
    """Log-probabilities in the order of `kerasnli.LABELS`, and each layer's states."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    split = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(checkpoint.folder / "tokenizer.json")
    )
    rows = [[split.encode(text.strip(), add_special_tokens=False) for text in p] for p in pairs]
    rows = [torch.tensor([1, *first, 2, *second, 2]) for first, second in rows]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(checkpoint.folder)
    with torch.inference_mode():
        result = model.eval()(ids, ids > 0, output_hidden_states=True)
    order = [checkpoint.architecture.labels.index(label) for label in kerasnli.LABELS]
    return result.logits.log_softmax(-1).numpy()[:, order], np.stack(result.hidden_states)


@pytest.fixture(scope="module")
def leaves():
    return PretrainedLeaves(find_checkpoint(tiny.shared_checkpoint()), xla=False)


def test_it_gives_the_verdicts_that_pytorch_gave(leaves):
    np.testing.assert_allclose(read(leaves).verdict, PYTORCH_VERDICTS, atol=1e-4)


def test_a_word_is_the_mean_of_its_pieces_in_pytorch(leaves):
    verdicts, states = in_pytorch(leaves.checkpoint, PAIRS)
    reading = read(leaves)
    np.testing.assert_allclose(reading.verdict, verdicts, atol=1e-5)
    # [CLS] ▁It ▁isn ' t ▁a ▁dog . [SEP] ▁A ▁cat [SEP], against: It is n't a dog . | A cat
    of_words = [[1], [2], [2, 3, 4], [5], [6], [7], [9], [10]]
    tapped = np.concatenate(states[[1, 2, 2], 0], axis=1)
    expected = [tapped[pieces].mean(axis=0) for pieces in of_words]
    np.testing.assert_allclose(reading.words[: len(of_words)], expected, atol=1e-4)
    np.testing.assert_allclose(reading.pair_vector, np.hstack(states[1:, :, 0]), atol=1e-4)


def test_the_real_checkpoint_is_within_a_thousandth_of_pytorch(real_leaves, real_data):
    rows = kerasnli.read_pairs(real_data / "multinli" / "dev_matched.jsonl.gz").pairs[:20]
    pairs = [(pair.premise, pair.hypothesis) for pair in rows]
    long = [(" ".join(pair.premise.strip() for pair in rows[:16]), "It is so.")]
    leaves = PretrainedLeaves(real_leaves, xla=False)
    for batch in (pairs, long):
        expected = in_pytorch(real_leaves, batch)[0]
        np.testing.assert_allclose(read(leaves, batch).verdict, expected, atol=1e-3)


@pytest.mark.parametrize("how, within", [({"xla": True}, 1e-4), ({"precision": "bfloat16"}, 0.2)])
def test_another_way_to_compute_gives_the_same(leaves, how, within):
    other = read(PretrainedLeaves(leaves.checkpoint, **how), PAIRS + PAIRS[:2])
    for found, expected in zip(other, read(leaves, PAIRS + PAIRS[:2]), strict=True):
        assert found.dtype == tf.float32
        np.testing.assert_allclose(found, expected, atol=within)


def test_a_pair_does_not_depend_on_its_batch(leaves):
    alone = [read(leaves, [pair]) for pair in PAIRS]
    for number, together in enumerate(read(leaves)):
        np.testing.assert_allclose(together, np.vstack([each[number] for each in alone]), atol=1e-5)


@pytest.mark.parametrize("labels", [(), ("good", "bad"), ("not_entailment", "ENTAILMENT")])
def test_a_verdict_says_only_what_the_checkpoints_labels_tell(tmp_path, labels):
    checkpoint = find_checkpoint(tiny.write_checkpoint(tmp_path, labels=labels))
    entailment, neutral, contradiction = np.exp(read(PretrainedLeaves(checkpoint)).verdict).T
    np.testing.assert_allclose(entailment + neutral + contradiction, 1, atol=1e-5)
    np.testing.assert_allclose(neutral, contradiction)
    assert np.allclose(entailment, 1 / 3) == ("ENTAILMENT" not in labels)


def test_weights_that_do_not_fit_are_refused(tmp_path):
    def refusal(folder):
        with pytest.raises(InputError) as caught:
            PretrainedLeaves(find_checkpoint(folder))
        return str(caught.value)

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
