"""Labels of any kind, from files and from tables in memory."""

import io
import re
import shlex
from collections import Counter, namedtuple
from types import SimpleNamespace

import numpy as np
import pandas
import pyarrow
import pytest

from kerasnli import LABELS, InputError, ReadOptions, read_pairs
from kerasnli.cli.writer import write_predictions
from kerasnli.constants import TWO_WAY
from kerasnli.corpora.sources import read_source
from kerasnli.readers.pairs import Pair, PairSet
from tests.readers.test_misreads import CASES, CSV
from tests.readers.test_reader import read, triples

__all__ = ["read"]

LOGIC = "#,<,>,=,^,|,v"
USUAL = ReadOptions()


def named(values, two_way=False, **options):
    pairs = read_source([("a", "b", value) for value in values], ReadOptions(**options), two_way)
    return [pairs.labels[pair.label] for pair in pairs.pairs]


class Dataset(list):
    """What the reader needs of a Hugging Face dataset."""

    def __init__(self, names, numbers):
        super().__init__({"premise": "a", "hypothesis": "b", "label": n} for n in numbers)
        self.features = {"premise": None, "hypothesis": None, "label": SimpleNamespace(names=names)}


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (
            ["E", "Entailed", "n", "CONTRADICTS", "contradictory"],
            {},
            [LABELS[i] for i in (0, 0, 1, 2, 2)],
        ),
        (["YES", "-", "no", ""], {"labels": "No,Yes"}, ["Yes", "No"]),
        ([1.0, "0", True, np.False_, -1, pandas.NA], {"labels": "1,0"}, ["1", "0", "1", "0"]),
        ([-1, 1], {"labels": "-1,0,1"}, ["-1", "1"]),
        (["-", "+"], {"labels": "+,-"}, ["-", "+"]),
        ([True, "FALSE"], {"labels": "true,false"}, ["true", "false"]),
        ([True, 0], {"labels": "yes,no", "label_map": {1: "yes", 0.0: "no"}}, ["yes", "no"]),
        ([1, 0], {"labels": "no,yes"}, ["yes", "no"]),
        (["non-entailment", "entails"], {"labels": TWO_WAY}, list(TWO_WAY[::-1])),
        ([1, 3, "?"], {"label_map": "1=0,3=2,?=-"}, ["entailment", "contradiction"]),
        (["e", "c"], {"label_map": "e=c,c=e"}, ["contradiction", "entailment"]),
    ],
)
def test_labels_are_matched_by_name(values, options, expected):
    assert named(values, **options) == expected


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        ([0, 1], {"labels": "yes,no"}, "--label-map '?0=LABEL,1=LABEL"),
        ([0, 1, 2], {"labels": "neutral,entailment,contradiction"}, "--label-order"),
        ([0, 1], {"labels": "1,2"}, 'unknown label "0"'),
        ([1, 2], {"labels": "no,yes", "skip_bad_rows": True}, "numbered 1, 2"),
        (["n"], {"labels": "good,neutral,not good"}, 'unknown label "n"'),
        (["y", "n"], {"skip_bad_rows": True}, "--labels n,y"),
        (["yes", "no"], {"skip_bad_rows": True}, "--labels no,yes"),
        (TWO_WAY, {"skip_bad_rows": True}, "--labels entailment,not_entailment"),
        (["not entailed", "neutral"], {"two_way": True}, "mixes"),
        ([f"s{n}" for n in range(101)], {}, "and 81 more. .*--label-column.$"),
    ],
)
def test_labels_that_could_be_misread_are_refused(values, options, cause):
    with pytest.raises(InputError, match=cause):
        named(values, **options)


def test_unknown_labels_are_listed_with_counts(read):
    with pytest.raises(InputError) as refusal:
        read(CSV + "a,b,yes\n" * 388 + "a,b,no\n" * 411 + "a,b,No\na,b,-")
    message = (
        'pairs has the labels "no" (412) and "yes" (388). To train on them, pass --labels no,yes.'
    )
    assert message in str(refusal.value)
    assert "--skip-bad-rows" not in str(refusal.value)


@pytest.mark.parametrize(
    "values",
    [LOGIC.split(","), ["NOT ENOUGH INFO", "it's", 'a, "b"'], [-2, -1, 0, 1, 2], [1, 2, 3]],
)
def test_the_advised_flag_can_be_pasted(values):
    with pytest.raises(InputError) as refusal:
        named(values)
    (value,) = shlex.split(re.search(r"pass --labels[ =](.*?)\. To", str(refusal.value))[1])
    assert named(values, labels=value) == list(map(str, values))


def test_scoring_advises_a_map_and_takes_a_two_way_file():
    with pytest.raises(InputError, match="--label-map 'NOT SURE=LABEL'") as refusal:
        named(["entailment", "NOT SURE"], two_way=True)
    assert "--labels" not in str(refusal.value)
    pairs = read_source(CASES / "not_entailment.tsv", ReadOptions(labels=LABELS), two_way=True)
    assert (pairs.labels, [pair.label for pair in pairs.pairs]) == (TWO_WAY, [0, 1, 1])
    assert named(["neutral"], two_way=True) == ["neutral"]
    with pytest.raises(InputError, match="--labels entailment,not_entailment") as refusal:
        read_source(CASES / "not_entailment.tsv", USUAL)
    assert "--skip-bad-rows" not in str(refusal.value)


@pytest.mark.parametrize("delimiter", "\t,;")
def test_columns_names_a_file_without_a_header(read, delimiter):
    text = "|_a_( not b )\n#_c_d\n".replace("_", delimiter)
    options = {"labels": LOGIC, "columns": "label,premise,hypothesis"}
    pairs = read(text, hypothesis_parse_column="hypothesis", **options)
    assert triples(pairs) == [("a", "( not b )", 5), ("c", "d", 0)]
    assert (pairs.pairs[0].hypothesis_parse, pairs.pairs[0].line) == ("( not b )", 1)
    assert triples(read(CSV + "a,b,v", **options)) == [("a", "b", 6)]
    with pytest.raises(InputError, match="--columns names 4"):
        read(text, columns="id,label,premise,hypothesis")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_predictions_read_back_with_the_input_labels(read, format):
    text = CSV + "".join(f"a,b,{label}\n" for label in LOGIC.split(","))
    pairs = read(text, labelled=False, keep_fields=True).pairs
    written = io.StringIO()
    write_predictions(written, pairs, [{"label": "=", "probabilities": {"=": 1.0}}] * 7, format)
    assert [pair.label for pair in read(written.getvalue(), labels=LOGIC).pairs] == list(range(7))
    guessed = read(written.getvalue(), labels=LOGIC, label_column="label")
    assert {pair.label for pair in guessed.pairs} == {3}


ROWS = [("a", "b", "neutral"), ("c", "d", "entailment")]
COLUMNS = dict(zip(("premise", "hypothesis", "label"), zip(*ROWS, strict=True), strict=True))
Swapped = namedtuple("Swapped", "label hypothesis premise")
TABLES = {
    "tuples": ROWS,
    "nested": [((p, h), label) for p, h, label in ROWS],
    "named tuples": [Swapped(*row[::-1]) for row in ROWS],
    "dicts": pandas.DataFrame(COLUMNS).to_dict("records"),
    "columns": COLUMNS,
    "array": np.array(ROWS),
    "frame": pandas.DataFrame(COLUMNS, index=[7, 3]).astype({"label": "category"}),
    "unnamed frame": pandas.DataFrame(ROWS),
    "arrow": pyarrow.table(COLUMNS),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_in_memory(kind):
    assert triples(read_source(TABLES[kind], USUAL)) == [("a", "b", 1), ("c", "d", 0)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        *(
            (
                pandas.DataFrame([*ROWS, ("e", gap, 0)], dtype=object),
                "row 3: the hypothesis .*missing",
            )
            for gap in (None, np.nan, pandas.NA)
        ),
        ([("a", "b")], r"row 1: expected \(premise, hypothesis, label\)"),
        (["a b c"], "row 1: expected a tuple or a dict"),
        ({"train": Dataset(LABELS, [0])}, 'splits "train"'),
        ({"premise": "a", "hypothesis": "b"}, "one list for each column"),
        ([], "no rows"),
        (7, "cannot read pairs from int"),
    ],
)
def test_bad_tables_in_memory(source, cause):
    with pytest.raises(InputError, match=cause):
        read_source(source, USUAL)


def test_a_dataset_says_what_its_numbers_mean():
    assert triples(read_source(Dataset(LABELS[::-1], [0, -1]), USUAL)) == [("a", "b", 2)]
    assert read_source(Dataset(TWO_WAY, [0]), USUAL, two_way=True).labels == TWO_WAY
    duplicates = Dataset(["other", "same"], [1])
    assert read_source(duplicates, ReadOptions(labels="same,other")).pairs[0].label == 0
    assert read_source(duplicates, ReadOptions(labels="0,1")).pairs[0].label == 1
    with pytest.raises(InputError, match="--labels other,same"):
        read_source(duplicates, USUAL)


def test_pairs_with_other_labels_are_converted_by_name_or_refused():
    def pairs(*labels):
        return PairSet([Pair("a", "b", 0), Pair("a", "c", 1)], labels=labels)

    converted = read_source(pairs("yes", "no"), ReadOptions(labels="no,yes"))
    assert (converted.labels, [pair.label for pair in converted.pairs]) == (("no", "yes"), [1, 0])
    assert read_source(pairs(*TWO_WAY), USUAL, two_way=True).labels == TWO_WAY
    ready = pairs(*LABELS)
    assert read_source(ready, ReadOptions(label_map="entailment=neutral")) is ready
    for labels in (("yes", "no"), ("0", "1"), TWO_WAY, ("entailment",)):
        with pytest.raises(InputError, match="label"):
            read_source(pairs(*labels), USUAL)


def test_real_files_with_other_labels(real_data, caplog):
    options = ReadOptions(
        labels=LOGIC,
        columns="label,premise,hypothesis",
        premise_parse_column="premise",
        hypothesis_parse_column="hypothesis",
    )
    logic = read_pairs(real_data / "logic/test_12.tsv.gz", options).pairs
    assert len(logic) == 853
    assert all(pair.premise == pair.premise_parse for pair in logic)
    rte = read_source(real_data / "other/rte_dev.tsv", USUAL, two_way=True)
    assert Counter(rte.labels[pair.label] for pair in rte.pairs) == dict(
        zip(TWO_WAY, (146, 131), strict=True)
    )
    assert len(read_pairs(real_data / "other/glue_diagnostics.tsv.gz")) == 1104
    assert not caplog.text
