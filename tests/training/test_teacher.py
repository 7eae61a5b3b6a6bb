"""Learning from another run's probabilities."""

import json

import numpy as np
import pytest

import kerasnli
from kerasnli.config import LabelSet
from kerasnli.corpora.sources import read_source
from kerasnli.errors import InputError
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.storage.configs import teacher_columns
from kerasnli.training import teacher as teaching
from tests import support
from tests.cli.running import output_of, write_rows

pytestmark = pytest.mark.xdist_group("teacher")

LABELS = ("pet", "wild")
ANIMALS = {"dog": "pet", "cat": "pet", "wolf": "wild", "bear": "wild"}


def rows(count, labelled=True):
    return [
        {"premise": f"Man {n}", "hypothesis": animal, **({"label": label} if labelled else {})}
        for n in range(count)
        for animal, label in ANIMALS.items()
    ]


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    config = support.tiny_config("bow", labels=LABELS, max_steps=60, learning_rate=0.03)
    folder = tmp_path_factory.mktemp("teacher") / "run"
    summary = kerasnli.train(config, folder, kerasnli.prepare(config, rows(8), rows(2)))
    assert summary["best_dev_accuracy"] == 1
    return folder


def test_a_file_without_labels_teaches_the_teachers_labels(teacher, tmp_path):
    data = write_rows(tmp_path / "plain.jsonl", rows(30, labelled=False))
    settings = {"model": "bow", "vectors": "none", "batch_size": 16, "learning_rate": 0.02}
    output_of(
        "train", *support.flags(**settings, teacher=teacher, train=data, out=tmp_path / "run")
    )
    student = kerasnli.load(tmp_path / "run")
    assert [p.label for p in student.predict("Man 3", list(ANIMALS))] == list(ANIMALS.values())
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["train_pairs"] > 100


def test_a_label_is_mixed_with_the_teachers_answer(teacher):
    config = support.tiny_config("bow", teacher=teacher, teacher_share=0.25, labels=LABELS[::-1])
    train = [("Man 1", "dog", "wild"), ("Man 2", "wolf", None), ("Man 3", "cat", "-")]
    data = kerasnli.prepare(config, train, [("Man 1", "dog", "wild")])
    said = support.as_array(kerasnli.load(teacher).predict(*list(zip(*train, strict=True))[:2]))
    expected = said[:, ::-1] * [[0.25], [1], [1]] + [[0.75, 0], [0, 0], [0, 0]]
    np.testing.assert_allclose(data.train.load(np.arange(3))[1], expected, atol=1e-6)
    assert data.dev.targets.tolist() == [[1, 0]]
    with pytest.raises(InputError, match="row 2: the pair has no label"):
        data.suited_to(config.replace(teacher=None))


def test_with_no_share_the_teacher_reads_only_what_has_no_label(teacher):
    config = support.tiny_config("bow", teacher=teacher, teacher_share=0)
    train = [("Man 1", "dog", "wild"), ("Man 2", "wolf", None), ("Man 3", "cat", "pet")]
    said = support.as_array(kerasnli.load(teacher).predict("Man 2", "wolf"))
    data = kerasnli.prepare(config, train, train[:1])
    np.testing.assert_allclose(data.train.targets, [[0, 1], *said, [1, 0]], atol=1e-6)
    scorer = teaching.Teacher(config)
    assert len(scorer.score(data.train.corpus.pairs)) == 3 and len(scorer._said) == 1


def test_no_pair_is_scored_twice_even_after_a_stop(teacher, monkeypatch):
    answers, scored = teaching.Teacher._answers, []

    def counting(self, pairs, batches):
        if len(scored) == 1:
            scored.append(0)
            raise KeyboardInterrupt
        scored.append(sum(map(len, batches)))
        return answers(self, pairs, batches)

    monkeypatch.setattr(teaching, "_BLOCK", 1)
    monkeypatch.setattr(teaching.Teacher, "_answers", counting)
    config = support.tiny_config("bow", teacher=teacher)
    pairs = PairSet([Pair(f"Woman {n}", "dog") for n in range(600)], labels=LABELS)
    with pytest.raises(KeyboardInterrupt):
        kerasnli.prepare(config, pairs, rows(1))
    first, second = (
        kerasnli.prepare(config.replace(precision=precision), pairs, rows(1)).train.targets
        for precision in ("float32", "bfloat16")
    )
    assert len(scored) > 2 and sum(scored) == 600
    np.testing.assert_array_equal(first, second)


def test_a_teacher_with_other_labels_is_refused(teacher, tmp_path, capsys):
    settings = {"teacher": teacher, "labels": "yes,no", "vectors": "none", "out": tmp_path / "run"}
    output_of("train", *support.flags(**settings), status=2)
    assert "the teacher has the labels pet,wild, and this run yes,no" in capsys.readouterr().err


def test_three_labels_teach_two():
    columns = teacher_columns(LabelSet(kerasnli.LABELS), ("not_entailment", "entailment"))
    np.testing.assert_allclose([0.5, 0.3, 0.2] @ columns, [0.5, 0.5])
    np.testing.assert_allclose([0.1, 0.7, 0.2] @ columns, [0.9, 0.1])


@pytest.mark.parametrize(
    "column, values",
    [("verdict", ["a", "b", "c", "d"]), ("mine", ["Neutral", "x", "y", "z"]), ("y", [0, 1, 1, 2])],
)
def test_labels_in_a_column_of_another_name_are_not_passed_over(column, values):
    rows = [{"id": n, "premise": "a", "hypothesis": "b", column: v} for n, v in enumerate(values)]
    with pytest.raises(InputError, match=f'"{column}" could be one.*--label-column.*--unlabelled'):
        read_source(rows, kerasnli.ReadOptions(), partly=True)
    told = kerasnli.ReadOptions(unlabelled=True)
    plain = [{name: row[name] for name in row if name != column} for row in rows]
    for source, options in ((rows, told), (plain, kerasnli.ReadOptions())):
        assert [pair.label for pair in read_source(source, options, partly=True).pairs] == [
            None
        ] * 4
