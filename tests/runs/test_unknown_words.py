"""Words that a model has no vector for."""

import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.layers.equal_words import EqualWords
from kerasnli.serving.signatures import Signatures
from tests import support
from tests.cli.running import output_of
from tests.layers.support import padded, spans_of

pytestmark = pytest.mark.xdist_group("unknown words")

PREMISE, SAME, OTHER = "A dog has Warfarin", "dog has warfarin", "dog has metformin"
ROWS = [("A dog has it", "it has", "neutral"), ("A dog", "has it", "neutral")]


def new_run(**settings):
    config = support.tiny_config("tree-align", members=1, trees="right", **settings)
    data = kerasnli.prepare(config, ROWS, ROWS)
    return kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    new_run().save(path := tmp_path_factory.mktemp("unknown") / "run")
    return path


def test_two_unknown_words_differ_and_the_server_agrees(folder):
    run = kerasnli.load(folder)
    same, other = expected = support.as_array(run.predict(PREMISE, [SAME, OTHER]))
    assert np.abs(same - other).max() > 1e-3
    signatures = Signatures(run.model, run.preprocessor)
    served = signatures.classify(tf.constant([PREMISE] * 2), tf.constant([SAME, OTHER]))
    np.testing.assert_allclose(served["probabilities"], expected, atol=1e-5)


def test_without_hashing_they_are_one_word_and_never_count_as_equal():
    same, other = support.as_array(new_run(hashed_words=0).predict(PREMISE, [SAME, OTHER]))
    np.testing.assert_allclose(same, other, atol=1e-6)


def test_explain_and_report_name_them(folder, tmp_path):
    printed = output_of("predict", PREMISE, OTHER, "--explain", "--run", folder)
    assert "unknown words: Warfarin, metformin\n" in printed
    data = tmp_path / "pairs.csv"
    data.write_text(f"premise,hypothesis,label\n{PREMISE},{OTHER},neutral\nA dog,it,neutral\n")
    output_of("report", data, "--run", folder, "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "1 pair with a word" in page and "Warfarin (1), metformin (1)" in page


def test_new_words_leave_the_unknown_ones_their_vectors(folder):
    config = kerasnli.load(folder).config.replace(init_from=folder, new_words=True)
    data = kerasnli.prepare(config, [("A zebra", "it", "neutral"), ("it", "zebra", 0)], ROWS)
    tuned = kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor)
    assert tuned.preprocessor.vocabulary.words[-1] == "zebra"
    before, after = (
        support.as_array(r.predict(PREMISE, OTHER)) for r in (kerasnli.load(folder), tuned)
    )
    np.testing.assert_allclose(after, before, atol=1e-6)


def test_the_hints_say_what_the_other_sentence_lacks():
    layer = EqualWords(4)
    layer.build()
    layer.kernel.assign(np.eye(4))
    trees = [((5, 6), (7, 1)), (7, (5, 6))]
    hints = layer(padded([[5, 6, 7, 1], [7, 5, 6]]), padded([*map(spans_of, trees)]))
    # Any word missing, their share, any neighbours parted, and their count over the words'.
    assert hints.offsets[0, 2].numpy().tolist() == [0, 0, 0, 0]
    assert hints.offsets[0, 6].numpy().tolist() == [1, 0.25, 1, 0.5]
    np.testing.assert_allclose(hints.offsets[1, 4], [0, 0, 1, 1 / 3])
    assert np.argwhere(hints.scores[1]).tolist() == [[0, 3], [1, 0], [2, 1]]
