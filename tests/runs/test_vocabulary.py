"""Which words a run stores, and that a model is only ever joined to its own."""

import zipfile

import numpy as np
import pytest

import kerasnli
from kerasnli.errors import InputError
from tests import support

SECRETS = ("hunter2", "4111111111111111", "swordfish")
ROWS = [
    ("My password is hunter2, yes hunter2.", "It is a password.", "entailment"),
    ("My password is hunter2, yes hunter2.", "It is a zorb.", "neutral"),
    ("My card is 4111111111111111.", "The card is 4111111111111111.", "entailment"),
    ("A zorb says swordfish to a quax.", "It is a card.", "contradiction"),
]


def built(config, rows=ROWS):
    data = kerasnli.prepare(config, rows, rows)
    return kerasnli.build_model(config, data.vectors), data


def test_a_word_of_one_sentence_or_one_pair_is_in_no_file(tmp_path):
    (tmp_path / "v.txt").write_text("quax" + " 0.5" * 12)
    model, data = built(support.tiny_config("bow", epochs=1), support.corpus()[0])
    kerasnli.Run(model, data.preprocessor).save(tmp_path / "source")
    for name, config in {
        "fresh": kerasnli.make_config("bow", vectors=tmp_path / "v.txt", train_vectors=True),
        "tuned": kerasnli.make_config(init_from=tmp_path / "source", vectors=tmp_path / "v.txt"),
    }.items():
        model, data = built(config)
        run, out = kerasnli.Run(model, data.preprocessor), tmp_path / name
        assert {"zorb", "quax"} <= set(run.preprocessor.vocabulary.words)
        run.save(out)
        model.save(out / "model.keras")
        zipfile.ZipFile(out / "model.keras").extractall(out / "unpacked")
        stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
        assert b"zorb" in stored and not [word for word in SECRETS if word.encode() in stored]
        # An export holds only the hashes of the words that are known.
        vocabulary = run.preprocessor.vocabulary
        np.testing.assert_array_equal(vocabulary.lookup(SECRETS), vocabulary.as_unknown(SECRETS))


def test_a_preprocessor_of_other_data_is_refused():
    config = support.tiny_config("bow")
    model, data = built(config)
    other = built(config, [[text.replace("zorb", "blip") for text in row] for row in ROWS])[1]
    assert len(other.vectors) == len(data.vectors)
    with pytest.raises(InputError, match="does not fit the model: their vocabularies differ"):
        kerasnli.Run(model, other.preprocessor)
    with pytest.raises(InputError, match="does not fit the model: it has .* word ids"):
        kerasnli.Run(kerasnli.build_model(config, np.zeros((9, 4))), data.preprocessor)
    with pytest.raises(InputError, match="only one of them is for a backbone"):
        kerasnli.Run(model, built(support.tiny_config("deberta"))[1].preprocessor)
