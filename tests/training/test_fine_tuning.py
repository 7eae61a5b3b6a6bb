import json
import shutil

import keras
import numpy as np
import pytest

import kerasnli
from kerasnli.cli import main
from kerasnli.errors import InputError
from tests import support

pytestmark = pytest.mark.xdist_group("fine-tuning")

PAIR = ("A zorb is chasing a dog.", "The dog is chasing the zorb.")
ROWS = [
    (f"A zorb sees {n} dogs.", "A quax runs." if n % 2 else "No", "yn"[n % 2]) for n in range(40)
]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source") / "run"
    config = support.tiny_config("bow", members=2, train_vectors=False, epochs=2)
    kerasnli.train(config, folder, kerasnli.prepare(config, *support.corpus()))
    return folder


def weights_of(model):
    return np.concatenate([weights.ravel() for weights in model.get_weights()])


def test_build_model_starts_from_the_run_and_loading_needs_it_no_more(source, tmp_path):
    copy = shutil.copytree(source, tmp_path / "source")
    config = kerasnli.make_config(init_from=copy, new_words=False)
    assert (config.model, config.mlp_units, config.batch_size) == ("bow", 16, 32)
    data = kerasnli.prepare(config, *support.corpus())
    model = kerasnli.build_model(config, data.vectors)
    np.testing.assert_array_equal(weights_of(model), weights_of(kerasnli.load(source).model))
    with pytest.raises(InputError, match="vectors that `prepare` gives"):
        kerasnli.build_model(config, data.vectors[:5])
    with pytest.raises(InputError, match="mlp_units is 5, but the run to fine-tune has 16"):
        kerasnli.make_config(init_from=source, mlp_units=5)

    kerasnli.Run(model, data.preprocessor).save(tmp_path / "saved")
    model.save(tmp_path / "model.keras")
    shutil.rmtree(copy)
    from_keras = keras.saving.load_model(tmp_path / "model.keras")
    for loaded in (kerasnli.load(tmp_path / "saved").model, from_keras):
        np.testing.assert_array_equal(weights_of(loaded), weights_of(model))


def test_training_that_never_beats_the_start_keeps_it_and_says_so(source, tmp_path, caplog):
    config = kerasnli.make_config(init_from=source, learning_rate=1e-9, epochs=1)
    rows = [(*row[:2], "neutral") for row in ROWS]
    summary = kerasnli.train(config, tmp_path, kerasnli.prepare(config, rows, support.corpus()[1]))
    before = json.loads((source / "summary.json").read_text())["best_dev_accuracy"]
    assert (summary["best_step"], summary["steps"], summary["best_dev_accuracy"]) == (0, 2, before)
    assert "never beat the starting model" in caplog.text
    answers = [support.as_array(kerasnli.load(run).predict(*PAIR)) for run in (source, tmp_path)]
    np.testing.assert_array_equal(*answers)


def test_other_labels_get_a_new_head_that_travels_with_the_run(source, tmp_path, capsys):
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, rows in zip(files, (ROWS[:30], ROWS[30:]), strict=True):
        path.write_text("premise,hypothesis,label\n" + "".join(f"{','.join(r)}\n" for r in rows))
    out = tmp_path / "run"
    flags = support.flags(init_from=source, labels="n,y", learning_rate=0.05, epochs=8, out=out)
    assert main(["train", *flags, "--train", str(files[0]), "--train", str(files[1])]) == 0
    log = capsys.readouterr().err
    assert "a.csv: 30 pairs" in log and "b.csv: 10 pairs" in log and "4 pairs are held out" in log

    run = kerasnli.load(out)
    assert run.labels == ("n", "y") and "zorb" in run.preprocessor.vocabulary.words
    assert [p.label for p in run.predict("A zorb sees 2 dogs.", ["No", "A quax runs."])] == [
        "y",
        "n",
    ]
    run.model.save(tmp_path / "model.keras")
    assert keras.saving.load_model(tmp_path / "model.keras").config.labels == ("n", "y")
    assert kerasnli.make_config(init_from=out).labels == ("n", "y")


def test_the_same_labels_in_another_order_keep_their_weights(source):
    config = kerasnli.make_config(init_from=source, labels=kerasnli.LABELS[::-1], new_words=False)
    data = kerasnli.prepare(config, *support.corpus())
    turned = kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor)
    expected = kerasnli.load(source).predict(*PAIR)[0].probabilities
    assert turned.predict(*PAIR)[0].probabilities == pytest.approx(expected)


def test_new_words_get_their_vectors_and_old_ones_keep_theirs(source, tmp_path, caplog):
    old = kerasnli.load(source).model.embedding.get_weights()[0]
    (tmp_path / "v.txt").write_text("zorb" + " 0.5" * 12 + "\na" + " 1" * 12)
    config = kerasnli.make_config(init_from=source, vectors=tmp_path / "v.txt", labels="y,n")
    data = kerasnli.prepare(config, ROWS)
    zorb, sees = data.vectors[data.preprocessor.vocabulary.lookup(["zorb", "sees"])]
    assert zorb.tolist() == [0.5] * 12 and sees.std() > 0
    hashed = data.preprocessor.vocabulary.hashed  # The unknown words' rows stay last.
    np.testing.assert_array_equal(data.vectors[: len(old) - hashed], old[:-hashed])
    np.testing.assert_array_equal(data.vectors[-hashed:], old[-hashed:])
    assert "differ from the run's own" in caplog.text

    (tmp_path / "v.txt").write_text("zorb 1 2")
    assert kerasnli.prepare(config, ROWS).vectors.shape == data.vectors.shape
    assert "v.txt is ignored: its width is 2" in caplog.text


def test_shipped_names_the_packages_model_unless_a_folder_has_that_name(
    source, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert kerasnli.make_config(init_from="shipped").model == "tree-align"
    shutil.copytree(source, "shipped")
    assert kerasnli.make_config(init_from="shipped").model == "bow"
