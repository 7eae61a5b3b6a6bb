import re
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from kerasnli.layers import TextToTrees

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_manuals_sentence_classifier_trains_saves_and_exports(tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (example,) = (block for block in blocks if "TextToTrees" in block)
    monkeypatch.chdir(tmp_path)
    keras.utils.set_random_seed(0)
    exec(example, made := {})

    texts = tf.constant(made["texts"])
    answers = made["model"](texts).numpy()
    assert answers.round().ravel().tolist() == made["liked"]
    np.testing.assert_allclose(keras.saving.load_model("liked.keras")(texts), answers, atol=1e-6)
    assert not made["to_trees"].trainable_weights
    served = tf.saved_model.load("liked")
    np.testing.assert_allclose(served.serve(texts), answers, atol=1e-5)


def test_it_numbers_known_words_in_any_case_and_pads():
    ids, transitions = TextToTrees(["Dog", "a"], "left")(tf.constant([["A dog runs"], ["DOG"]]))
    assert ids.numpy().tolist() == [[3, 2, 1], [2, 0, 0]]
    assert transitions.numpy().tolist() == [[1, 1, 2, 1, 2], [1, 0, 0, 0, 0]]


def test_adapt_keeps_the_commonest_words_of_a_list_or_a_dataset():
    layer, texts = TextToTrees(trees="right"), ["b A a", "c a B"]
    for source in (texts, tf.data.Dataset.from_tensor_slices(texts)):
        layer.adapt(source, max_words=2)
        assert layer.get_vocabulary() == ["a", "b"] and layer.vocabulary_size() == 4


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="`trees`.*Received: 'bushy'"):
        TextToTrees(trees="bushy")
    with pytest.raises(ValueError, match="'a' twice"):
        TextToTrees(["a", "A"], "left")
    with pytest.raises(ValueError, match="call `adapt` first"):
        TextToTrees(trees="left").vocabulary_size()
    for bad in (" ", "a " * 513):
        with pytest.raises(tf.errors.InvalidArgumentError, match="1 to 512 tokens"):
            TextToTrees(["a"], "left")(["a", bad])


def test_adapt_learns_words_from_whatever_holds_sentences():
    import pandas as pd

    def learnt(sentences):
        layer = TextToTrees(trees="left")
        layer.adapt(sentences)
        return layer.get_vocabulary()

    frame = pd.DataFrame({"text": ["Dogs run"], "label": ["yes"]})
    for given in ("Dogs run", ["Dogs run"], [["Dogs run"]], frame["text"], frame[["text"]]):
        assert learnt(given) == ["dogs", "run"]
    for given in (frame, {"text": ["Dogs run"]}):
        with pytest.raises(ValueError, match="the sentences must be"):
            learnt(given)
