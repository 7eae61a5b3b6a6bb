"""Layouts that have two readings: each is read rightly, or refused with its cause."""

import json
from pathlib import Path

import pytest

from kerasnli import InputError, ReadOptions, read_pairs
from kerasnli.corpora.sources import read_source
from kerasnli.errors import CONTROL
from kerasnli.readers.pair_files import stream_pairs
from tests.readers.test_reader import read, triples, zipped

__all__ = ["read"]

CASES = Path(__file__).parent / "cases"
CSV = "premise,hypothesis,label\n"
FEVER = {"premise_column": "context", "hypothesis_column": "query"}


def row(**fields):
    return json.dumps({"premise": "a", "hypothesis": "b", **fields}) + "\n"


@pytest.mark.parametrize(
    ("name", "options", "labels"),
    [
        ("label_beside_gold.jsonl", {}, [0, 1, 2]),
        ("numbers_beside_names.jsonl", {}, [0, 1, 2]),
        (
            "other_order_numbers.jsonl",
            {"label_order": "entailment,contradiction,neutral"},
            [0, 1, 2],
        ),
        ("signed.csv", {"label_map": "1=entailment,0=neutral,-1=contradiction"}, [0, 1, 2]),
        ("headerless_entails_first.tsv", {"columns": "premise,hypothesis,label"}, [0, 1]),
        ("letters_enc.jsonl", {}, [0, 1, 2]),
        (
            "supports_refutes.jsonl",
            {**FEVER, "label_map": "SUPPORTS=e,NOT ENOUGH INFO=neutral,REFUTES=contradiction"},
            [0, 1, 2],
        ),
    ],
)
def test_layouts_of_public_sets(caplog, name, options, labels):
    pairs = read_pairs(CASES / name, ReadOptions(**options)).pairs
    assert [pair.label for pair in pairs] == labels
    assert pairs[0].premise.startswith("A baker")
    assert not caplog.text


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("unquoted_comma.csv", "line 3: the row has 4 cells"),
        ("pandas_default.json", 'orient="records"'),
        ("r_write_table.tsv", "line 2: .*row names"),
        ("headerless_entails_first.tsv", "no header.*--columns"),
        ("failed_parse.jsonl", 'line 1: in "sentence1_parse"'),
    ],
)
def test_layouts_that_are_refused(name, cause, labelled):
    with pytest.raises(InputError, match=cause):
        read_pairs(CASES / name, labelled=labelled)


def test_what_is_assumed_of_numbers_is_said(caplog):
    caplog.set_level("INFO")
    read_pairs(CASES / "other_order_numbers.jsonl")
    assert "1 as neutral, 2 as contradiction (--label-order" in caplog.text
    assert "may be a class" not in caplog.text
    read_pairs(CASES / "signed.csv")
    assert "may be a class" in caplog.records[1].message
    assert caplog.records[1].levelname == "WARNING"


@pytest.mark.parametrize(
    "fields",
    [
        {"label": "neutral", "true_label": "entailment"},
        {"label": 1, "Ground Truth": 0},
        {"label": 1, "label_str": "entailment"},
        {"gold_label": "neutral", "gold": "entailment"},
    ],
)
def test_label_columns_that_disagree_are_both_named(read, fields):
    first, second = fields
    with pytest.raises(InputError, match=f'line 1: .*"{first}".*"{second}".*--label-column'):
        read(row(**fields) + row(label=0), skip_bad_rows=True)
    assert read(row(**fields), label_column=second).pairs[0].label == 0


def test_guesses_and_flags_beside_the_label_are_not_its_rivals(read):
    others = {"predicted_class": "neutral", "correct": 1, "answer": "Paris", "true_label": "e"}
    assert read(row(label="entailment", **others)).pairs[0].label == 0


@pytest.mark.parametrize(
    "text",
    [
        CSV + "A man, tired,He sleeps.",
        CSV + "A man, tired, He sleeps",
        CSV + "1,000 men,They sleep.,\n2,000 men,They sleep.,",
        "premise,hypothesis,note\nA man, tired,He sleeps.,\nA dog, wet,It runs.,",
        "premise,hypothesis,label,note\n1,000 men,They sleep.,,",
        "label,premise,hypothesis,note\nneutral,1,000 men,They sleep.,",
        '"premise"\t"hypothesis"\t"note"\n"1"\t"a"\t"b"\t\n"2"\t"c"\t"d"\t',
    ],
)
def test_cells_that_may_have_moved_are_a_bad_row_without_labels_too(read, text):
    with pytest.raises(InputError, match="line 2: .*quotes around"):
        read(text, labelled=False)


@pytest.mark.parametrize(
    "text",
    [
        CSV + "a,b,,,",
        CSV + "a, b, neutral,",
        CSV + "a,b,NOT ENOUGH INFO",
        CSV + "a,b,yes,\na,b,no,",
        "premise,hypothesis,note\na,b,A note.,\na,b,,",
    ],
)
def test_delimiters_at_the_end_of_a_row_do_no_harm(read, text):
    assert set(triples(read(text, labelled=False))) == {("a", "b", None)}


@pytest.mark.parametrize("labelled", [True, False])
def test_a_second_header_is_obeyed_or_named(read, labelled):
    pairs = read_pairs(CASES / "joined_files.csv", labelled=labelled).pairs
    assert [pair.premise for pair in pairs] == ["A pilot waves.", "A chef stirs the soup."]
    same = read(CSV + 'a,b,0\n\ufeff"Premise",Hypothesis,LABEL,\nc,d,1', labelled=labelled)
    assert [pair.premise for pair in same.pairs] == ["a", "c"]
    for header in ("sentence2,sentence1,gold_label", "id,premise,hypothesis,label", "q,r,label"):
        with pytest.raises(InputError, match="line 3: a second header"):
            read(f"{CSV}a,b,0\n{header}\nc,d,1", labelled=labelled, skip_bad_rows=True)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
@pytest.mark.parametrize("indent", [0, 2])
def test_pandas_json_in_another_orientation(read, orient, indent):
    import pandas

    frame = pandas.DataFrame({"premise": ["a"], "hypothesis": ["b"], "label": [0]})
    with pytest.raises(InputError, match='orient="records"'):
        read(frame.to_json(orient=orient, indent=indent))


def test_r_marks_a_missing_label_with_na(read):
    pairs = read('"","premise","hypothesis","label"\n"1","a","b","neutral"\n"2","a","c",NA\n')
    assert (triples(pairs), pairs.unlabelled) == ([("a", "b", 1)], 1)


@pytest.mark.parametrize(
    ("sentence", "parse", "expected"),
    [
        ("Waving", "(VBG Waving)", "Waving"),
        ("Waving", "(VERB Waving)", "Waving"),
        ("Waving.", "( (NP Waving) )", "Waving"),
        ("Which one", "(WHNP (WDT Which) (NN one))", "( Which one )"),
        ("Inside", "(PP (IN Inside))", "Inside"),
        ("IN PARIS", "(IN PARIS)", "( IN PARIS )"),
        ('"Hi', "( `` Hi )", "( `` Hi )"),
    ],
)
def test_a_tag_is_never_taken_for_a_word(read, sentence, parse, expected):
    text = row(premise=sentence, premise_parse=parse, label=0)
    assert read(text).pairs[0].premise_parse == expected


def test_only_a_run_that_uses_given_parses_is_refused_over_one():
    from kerasnli.data.corpus import build_corpus
    from kerasnli.text.tree_source import TreeSource

    path = CASES / "failed_parse.jsonl"
    for pairs in (read_source(path, ReadOptions()), *stream_pairs(path, ReadOptions(), 8)):
        assert len(build_corpus(pairs, TreeSource("right"))) == 1
    with pytest.raises(InputError, match='line 1: in "sentence1_parse".*--trees parser'):
        build_corpus(pairs, TreeSource("given"))


@pytest.mark.parametrize(
    "content",
    [
        row(label="\x1b[31m"),
        row(label=0, premise_parse="(S (\x9b31m))"),
        row(label=0, **{"premise\x1b_parse": 7}),
        row(label=1, **{"true\x07label": 0}),
        json.dumps({"\x1b[31m": 1}),
        CSV + "a,b,0\n" * 20 + "sentence1,sentence2,\x1b[31m",
        zipped({"\x1b[31m.csv": CSV + "a,b,0", "b.csv": CSV + "a,b,0"}),
        zipped({"\x1b[31m.csv": CSV + "a,,0"}),
    ],
)
def test_no_control_character_reaches_a_message(read, content):
    with pytest.raises(InputError, match=r"\\x") as refusal:
        read(content)
    assert not CONTROL.search(str(refusal.value))


def test_pairs_are_streamed_with_the_rows_left_out_among_them(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text(CSV + "a,b,x\n" * 4 + "a,,x\n")
    stream = stream_pairs(path, ReadOptions(), 2)
    assert next(stream).pairs[0].fields == {"premise": "a", "hypothesis": "b", "label": "x"}
    with pytest.raises(InputError, match="line 6"):
        list(stream)
    lots = stream_pairs(path, ReadOptions(skip_bad_rows=True), 2)
    assert [(len(lot), lot.skipped) for lot in lots] == [(2, 0), (2, 1)]
