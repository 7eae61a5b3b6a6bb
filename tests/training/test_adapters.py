"""A backbone that learns."""

import json

import keras
import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.errors import InputError
from tests import support
from tests.backbones import tiny
from tests.cli.running import output_of

PAIR = ("A dog isn't running.", "The cat sleeps.")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A checkpoint that was fine-tuned as it is, in one go and with a stop."""
    folder = tmp_path_factory.mktemp("adapters")
    settings = {
        "lora_rank": 2,
        "learning_rate": 0.02,
        "mlp_units": 4,
        "batch_size": 16,
        "epochs": 2,
    }
    config = kerasnli.make_config(leaves=tiny.shared_checkpoint(), model="deberta", **settings)
    rows = [(f"A man {n}", ("dog", "cat", "is")[n % 3], n % 3) for n in range(96)]
    data = kerasnli.prepare(config, rows, rows[:30])
    kerasnli.train(config, folder / "whole", data)
    with support.interrupted_at(8):
        kerasnli.train(config, folder / "run", data)
    kerasnli.train(config, folder / "run", data)
    return folder, data


def answer(run):
    return support.as_array(run.predict(*PAIR))


def test_a_stopped_run_ends_the_same_and_stores_only_what_it_learnt(trained):
    whole, resumed = (
        json.loads((trained[0] / n / "history.json").read_text()) for n in ("whole", "run")
    )
    assert resumed[-1]["dev_loss"] == pytest.approx(whole[-1]["dev_loss"], rel=1e-4)
    with np.load(trained[0] / "run" / "weights.npz") as stored:
        own = [name for name in stored if name.startswith("backbone")]
        assert len(own) == 12 * tiny.LAYERS and all(2 in stored[name].shape for name in own)
        assert all(stored[name].any() for name in own)


def test_a_loaded_run_scores_as_it_did_in_training_and_exports(trained, tmp_path):
    run, data = kerasnli.load(trained[0] / "run"), trained[1]
    history = json.loads((trained[0] / "run" / "history.json").read_text())
    best = max(history, key=lambda row: row["dev_accuracy"])
    own = run.probabilities(data.dev)[np.arange(len(data.dev)), data.dev.targets]
    assert best["step"] and -np.log(own).mean() == pytest.approx(best["dev_loss"], abs=1e-4)
    serve = tf.saved_model.load(str(run.export(tmp_path))).signatures["serving_default"]
    served = serve(premise=tf.constant(PAIR[:1]), hypothesis=tf.constant(PAIR[1:]))
    np.testing.assert_allclose(served["probabilities"], answer(run), atol=1e-4)


def test_fine_tuning_starts_from_the_adapters_at_any_rank(trained, tmp_path):
    source, data = trained[0] / "run", trained[1]
    batch = data.dev.load(np.arange(4))[0]
    expected = kerasnli.load(source).model(batch)
    for rank in (0, 2, 3):
        model = kerasnli.build_model(
            kerasnli.make_config(init_from=source, lora_rank=rank), data.vectors
        )
        assert bool(model.backbone.trainable_weights) == bool(rank)
        model.save(tmp_path / "model.keras")
        from_keras = keras.saving.load_model(tmp_path / "model.keras")
        assert len(from_keras.trainable_weights) == len(model.trainable_weights)
        for each in (model, from_keras, kerasnli.load(tmp_path / "model.keras").model):
            np.testing.assert_allclose(each(batch), expected, atol=1e-5)
    assert kerasnli.make_config(init_from=source).lora_rank == 16
    with pytest.raises(InputError, match="lora_rank is 1, but .* rank 2"):
        kerasnli.build_model(kerasnli.make_config(init_from=source, lora_rank=1), data.vectors)


def test_a_search_varies_the_rank_over_a_checkpoint(tmp_path):
    (tmp_path / "space.toml").write_text("[space.lora_rank]\nvalues = [0, 2]")
    settings = {"init_from": tiny.shared_checkpoint(), "max_steps": 2, "out": tmp_path / "out"}
    output_of(
        "tune",
        tmp_path / "space.toml",
        *support.flags(**support.write_corpus(tmp_path), **settings),
    )
    summaries = (json.loads(p.read_text()) for p in tmp_path.glob("out/trials/*/summary.json"))
    assert len({summary["parameters"] for summary in summaries}) == 2
