import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.backbones import converter
from kerasnli.backbones.deberta import DebertaBackbone
from kerasnli.errors import InputError
from kerasnli.storage.hub import find_checkpoint
from tests import support
from tests.backbones import tiny


@pytest.fixture(scope="module")
def backbones():
    exact, rough = (DebertaBackbone(find_checkpoint(tiny.shared_checkpoint())) for _ in range(2))
    rough.use_int8()
    return exact, tf.function(rough, [tf.TensorSpec([None] * n, tf.int32) for n in (2, 1)])


@pytest.fixture(scope="module")
def batch():
    counts = np.array([20, *[5, 16, 9] * 9, 17], np.int32)  # A full tile, and some left over.
    pieces = np.random.default_rng(0).integers(1, 20, (len(counts), 20), np.int32)
    return pieces * (np.arange(20) < counts[:, None]), counts


def test_it_is_close_to_float32(backbones, batch):
    exact, rough = (backbone(*map(tf.constant, batch)) for backbone in backbones)
    real = batch[0] > 0
    for name, rows in (("states", real), ("pair_vector", ...), ("verdict", ...)):
        gaps = np.abs(getattr(exact, name).numpy() - getattr(rough, name).numpy())[rows]
        assert 0 < gaps.mean() < 0.02


def test_an_answer_does_not_depend_on_its_batch_mates(backbones, batch):
    (pieces, counts), rough = batch, backbones[1]
    together = rough(pieces, counts).pair_vector
    for row in (0, 1, 2, len(counts) - 1):
        alone = rough(pieces[row : row + 1, : counts[row]], counts[row : row + 1]).pair_vector
        np.testing.assert_allclose(alone[0], together[row], atol=1e-5)


def test_a_table_that_is_read_in_parts_is_the_same(backbones, monkeypatch):
    monkeypatch.setattr(converter, "_ROWS_AT_A_TIME", 7)
    parted = DebertaBackbone(backbones[0].checkpoint)
    for ours, theirs in zip(parted.weights, backbones[0].weights, strict=True):
        np.testing.assert_array_equal(ours.numpy(), theirs.numpy())


def test_it_is_only_for_scoring_with_a_backbone():
    with pytest.raises(InputError, match="int8 is for a run with a backbone"):
        kerasnli.load("shipped", precision="int8")
    with pytest.raises(InputError, match="Train in float32 or bfloat16"):
        kerasnli.build_model(support.tiny_config("deberta", precision="int8"), np.zeros((2, 24)))


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_an_export_is_in_int8_only_if_asked(precision, tmp_path):
    run = kerasnli.load(tiny.shared_checkpoint(), precision="int8")
    folder = run.export(tmp_path, *([precision] if precision == "int8" else []))
    serve = tf.saved_model.load(str(folder)).signatures["serving_default"]
    served = serve(premise=tf.constant(["A dog runs."]), hypothesis=tf.constant(["A cat"]))
    gap = np.abs(served["probabilities"] - support.as_array(run.predict("A dog runs.", "A cat")))
    assert (gap.max() < 1e-5) == (precision == "int8")
