import json
import shutil

import numpy as np
import pytest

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
        (edit_manifest(format_version=3), "has format 3.*Upgrade kerasnli"),
        (edit_manifest(labels=["a", "b", "c"]), "its labels are"),
        (edit_manifest(config={"units": "many"}), "damaged.*units must be a whole number"),
        (edit_manifest(config={"model": "os.system"}), 'unknown model "os.system"'),
        (lambda f: (f / "vocabulary.json").write_text('["a"]'), "vocabulary.json .it was changed"),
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
