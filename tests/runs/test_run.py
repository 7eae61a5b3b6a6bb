import json
import shutil

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.errors import InputError
from tests import support


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    config = support.tiny_config("match-lstm")
    data = kerasnli.prepare(config, *support.corpus())
    run = kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor)
    folder = tmp_path_factory.mktemp("runs") / "run"
    run.save(folder)
    return run, folder


def edit_manifest(**changes):
    def edit(folder):
        path = folder / "run.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))

    return edit


def pickled(folder):
    with np.load(folder / "weights.npz") as stored:
        arrays = {name: np.array([print], dtype=object) for name in stored}
    np.savez(folder / "weights.npz", **arrays)


@pytest.mark.parametrize(
    "damage, message",
    [
        (shutil.rmtree, "there is no run at"),
        (lambda f: (f / "run.json").unlink(), "is not a run folder"),
        (lambda f: (f / "run.json").write_text("{"), "damaged: cannot use run.json"),
        (edit_manifest(format_version=4), "has format 4.*Upgrade kerasnli"),
        (edit_manifest(labels=["a", "b", "c"]), "its labels are"),
        (edit_manifest(config={"units": "many"}), "damaged.*units must be a whole number"),
        (edit_manifest(config={"model": "os.system"}), 'unknown model "os.system"'),
        (lambda f: (f / "vocabulary.json").write_text('["a"]'), "vocabulary.json .it was changed"),
        (edit_manifest(vector_width=-1), "its vector_width is -1"),
        (edit_manifest(vector_width=10**12), "has the shape"),
        (lambda f: (f / "vocabulary.json").write_text("3"), "not a list of words"),
        (lambda f: (f / "weights.npz").write_bytes(b"PK"), "cannot use weights.npz"),
        (lambda f: (f / "weights.npz").unlink(), "has no weights"),
        (pickled, "cannot use weights.npz.*allow_pickle"),
    ],
)
def test_a_damaged_or_newer_run_is_refused_with_the_cause(saved, tmp_path, damage, message):
    folder = shutil.copytree(saved[1], tmp_path / "run")
    damage(folder)
    with pytest.raises(InputError, match=message):
        kerasnli.load(folder)


def test_a_compact_run_is_close_to_the_full_one(saved, tmp_path):
    saved[0].save(tmp_path / "small", compact=True)
    with np.load(tmp_path / "small" / "weights.npz") as stored:
        assert stored["embedding.embeddings"].dtype == np.int8
        assert stored["attention.key_kernel"].dtype == np.float16
    loaded = kerasnli.load(tmp_path / "small")
    for found, expected in zip(
        loaded.model.get_weights(), saved[0].model.get_weights(), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=np.abs(expected).max() / 250)
    with pytest.raises(InputError, match="already exists"):
        loaded.save(tmp_path / "small")


def test_an_explanation_names_each_word(saved):
    (explanation,) = saved[0].explain("A dog runs.", "Dogs run")
    assert explanation.premise_phrases == ["A", "dog", "runs", "."]
    assert [phrase for phrase, _, _ in explanation.strongest()] == ["Dogs", "run"]
    np.testing.assert_allclose(explanation.weights.sum(axis=1), [1, 1], atol=1e-6)


def test_bad_arguments_are_named(saved):
    run = saved[0]
    assert run.predict([], []) == []
    with pytest.raises(InputError, match="2 premises but 1 hypotheses"):
        run.predict(["a", "b"], ["c"])
    with pytest.raises(InputError, match="row 2.*hypothesis"):
        run.predict(["a", "b"], ["c", " "])
    with pytest.raises(InputError, match="no sentence vectors"):
        run.encode("a")


@pytest.mark.parametrize("kind", [tuple, iter, np.array, pd.Series, tf.constant])
def test_predict_takes_any_sequence_and_one_string_against_many(saved, kind):
    run, many = saved[0], ["A dog runs.", "No goat"]
    expected = run.predict(["A cat"] * 2, many)
    assert run.predict("A cat", kind(many)) == run.predict(kind(["A cat"] * 2), many) == expected
    assert run.predict(kind(many), "A cat") == run.predict(many, ["A cat"] * 2) != expected


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_value_is_named_by_its_row(saved, missing):
    with pytest.raises(InputError, match="row 2: the hypothesis is (missing|empty)"):
        saved[0].predict("A cat", pd.Series(["a", missing], dtype=object))
    with pytest.raises(InputError, match="must be one column"):
        saved[0].predict("A cat", pd.DataFrame({"hypothesis": ["a", missing]}))


def test_weights_that_overflow_give_an_error_and_no_label(saved):
    run = kerasnli.load(saved[1])
    run.model.set_weights([np.full_like(weights, 3e38) for weights in run.model.get_weights()])
    with pytest.raises(InputError, match="not finite"):
        run.predict("A cat", "A dog")
