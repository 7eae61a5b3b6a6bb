"""Training on files of passage, claim and label, and scoring `check` on them."""

import json

import numpy as np
import pytest
import tensorflow as tf

import kerasnli
from kerasnli.analysis.evaluation import evaluate
from kerasnli.config import ReadOptions
from kerasnli.data.batches import OPEN, TAGS
from kerasnli.errors import InputError
from kerasnli.tasks.questions import as_pairs
from tests import support
from tests.tasks.fakes import WordCounter

PASSAGE = "The ferry leaves at nine. Tickets cost five pounds."
ANSWER = "Here is a summary:\n\nThe ferry leaves at nine [1]. Tickets cost\n**twenty** pounds."
TWENTY = [ANSWER.index("twenty"), ANSWER.index("twenty") + 6]
ROWS = [
    {
        "passage": [PASSAGE, "Dogs travel free."],
        "claim": ANSWER,
        "label": "Unsupported",
        "spans": [TWENTY],
    },
    {"passage": PASSAGE, "claim": "The ferry leaves at nine.", "label": "supported", "spans": []},
    {
        "passage": PASSAGE,
        "claim": "The ferry never departs.",
        "label": "contradiction",
        "spans": None,
    },
]


def read(folder, rows, **options):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return kerasnli.read_pairs(folder / "rows.jsonl", ReadOptions(**options))


def learnt(source, **settings):
    return as_pairs(source, WordCounter(), kerasnli.make_config("checker", **settings)).pairs


def test_an_answer_is_learnt_sentence_by_sentence_as_check_reads_it(tmp_path):
    right, wrong, *_ = learnt(read(tmp_path, ROWS))
    assert (right.hypothesis, right.label, right.is_open) == ("The ferry leaves at nine.", 0, False)
    assert (wrong.hypothesis, wrong.is_open) == ("Tickets cost twenty pounds.", True)
    assert [wrong.hypothesis[slice(*span)] for span in wrong.spans] == ["twenty"]
    run = WordCounter(model="checker")
    run.check(ROWS[0]["passage"], ANSWER)
    assert run.seen == [(pair.premise, pair.hypothesis) for pair in (right, wrong)]


def test_without_spans_an_unsupported_answer_is_learnt_whole_or_refused(tmp_path):
    (pair,) = learnt(read(tmp_path, [{**ROWS[0], "spans": []}]))
    assert (
        pair.hypothesis == "The ferry leaves at nine. Tickets cost twenty pounds." and pair.is_open
    )
    long = read(tmp_path, [ROWS[1], {**ROWS[2], "claim": "The ferry never departs. " * 60}])
    with pytest.raises(InputError, match="line 2: the claim is too long to learn whole"):
        learnt(long)
    assert len(learnt(long, skip_bad_rows=True)) == 1


def test_spans_in_a_spreadsheet_read_as_in_json(tmp_path):
    (tmp_path / "rows.csv").write_text(
        'Claim;Document;Label;Spans\nDogs pay.;Dogs travel free.;not supported;"[[5, 8]]"\n'
        "Dogs travel.;Dogs travel free.;SUPPORTED;\n"
    )
    found = [
        (p.passages, p.label, p.is_open, p.spans)
        for p in kerasnli.read_pairs(tmp_path / "rows.csv").pairs
    ]
    assert found == [
        (("Dogs travel free.",), 1, True, ((5, 8),)),
        (("Dogs travel free.",), 0, False, ()),
    ]


@pytest.mark.parametrize("spans", [[[3, 99]], [[4, 2]], [1, 2], "all", [["a", "b"]], 7])
def test_bad_spans_are_refused(tmp_path, spans):
    with pytest.raises(InputError, match="line 1: the spans must be"):
        read(tmp_path, [{**ROWS[2], "spans": spans}])


def test_numbered_claims_are_not_guessed_at(tmp_path):
    rows = [{**row, "label": label} for row, label in zip(ROWS, (0, 1, 0), strict=True)]
    with pytest.raises(InputError, match="--label-map"):
        read(tmp_path, rows)
    mapped = read(tmp_path, rows, label_map="1=supported,0=unsupported")
    assert [(pair.label, pair.is_open) for pair in mapped.pairs] == [
        (1, True),
        (0, False),
        (1, True),
    ]


def test_columns_that_flags_name_still_hold_pairs(tmp_path):
    flags = {"premise_column": "passage", "hypothesis_column": "claim"}
    assert not read(tmp_path, ROWS[1:], **flags).pairs[0].passages
    with pytest.raises(InputError, match="kerasnli check"):
        kerasnli.read_pairs(tmp_path / "rows.jsonl", labelled=False)


@pytest.mark.parametrize("labels", [kerasnli.LABELS, ("entailment", "not_entailment")])
def test_evaluate_scores_what_check_says(labels):
    missed = {**ROWS[1], "claim": "The ferry is red.", "label": "unsupported"}
    score = evaluate(WordCounter(labels), [*ROWS, missed])
    assert score["confusion"] == [[1, 0], [1, 2]]
    assert score["balanced_accuracy"] == pytest.approx((1 + 2 / 3) / 2)


@pytest.fixture(scope="module")
def prepared():
    config = support.tiny_config("checker", lora_rank=2, learning_rate=0.02, max_steps=40)
    return config, kerasnli.prepare(config, ROWS, ROWS)


def test_either_other_label_is_right_for_an_unsupported_claim(prepared):
    config, data = prepared
    model = kerasnli.build_model(config, data.vectors)
    model.compile("adam", "sparse_categorical_crossentropy")
    answer = tf.constant([[0.1, 0.1, 0.8]] * 2)
    loss = model.compute_loss({OPEN: [True, False]}, tf.constant([1, 1]), answer, training=False)
    assert float(loss) == pytest.approx(-np.log([0.8, 0.1]).mean(), rel=1e-4)


def test_a_checker_learns_which_word_is_wrong(prepared, tmp_path):
    config, data = prepared
    ((batch, _),) = data.train.by_length()
    assert [row[row != 0].tolist() for row in batch[TAGS].numpy() if row.any()] == [
        [-1, -1, 1, -1, -1]
    ]
    model = kerasnli.build_model(config, data.vectors)
    kerasnli.compile_model(model, config, 1)
    model.fit(data.train.from_step(0, 4, 0), steps_per_epoch=40, verbose=0, shuffle=False)
    kerasnli.Run(model, data.preprocessor).save(tmp_path / "run")
    run = kerasnli.load(tmp_path / "run")
    (verdict,) = run.check(ROWS[0]["passage"], ANSWER)
    assert [[p.text for p in each.unsupported] for each in verdict.sentences] == [
        [],
        [],
        ["twenty"],
    ]
    # Many pairs go another way than few.
    many = run.check(ROWS[0]["passage"], [ANSWER, *(f"Ferry {n} left." for n in range(20))])
    assert many[0].sentences[2].unsupported == verdict.sentences[2].unsupported


@pytest.mark.filterwarnings("error:Gradients do not exist")
def test_pairs_without_spans_leave_the_tagger_as_it_is_and_draw_no_warning(prepared):
    config, _ = prepared
    data = kerasnli.prepare(config, ROWS[1:], ROWS[1:])
    model = kerasnli.build_model(config, data.vectors)
    kerasnli.compile_model(model, config, 1)
    before = [weight.numpy() for weight in model.trainable_weights]
    model.fit(data.train.from_step(0, 2, 0), steps_per_epoch=2, verbose=0, shuffle=False)
    both = zip(model.trainable_weights, before, strict=True)
    moved = [weight.path for weight, old in both if not np.array_equal(weight, old)]
    assert moved and not any("tagger" in path for path in moved)
