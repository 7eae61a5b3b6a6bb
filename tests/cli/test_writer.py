import csv
import datetime
import io
import json

import numpy as np
import pytest

from kerasnli.cli.writer import write_predictions
from kerasnli.errors import InputError
from kerasnli.readers.pairs import Pair

PROBABILITIES = {"entailment": 0.5, "neutral": 0.25, "contradiction": 0.25}
PREDICTION = {"label": "entailment", "probabilities": PROBABILITIES}


def write(format, *rows, prediction=PREDICTION):
    stream = io.StringIO()
    pairs = [Pair("p", "h", fields=row) for row in rows]
    write_predictions(stream, pairs, [prediction] * len(pairs), format)
    if format == "csv":
        return list(csv.DictReader(io.StringIO(stream.getvalue(), newline="")))
    return [json.loads(line) for line in stream.getvalue().splitlines()]


def test_json_lines_has_the_sentences_and_the_whole_prediction():
    prediction = {**PREDICTION, "tree": "( a b )"}
    assert write("jsonl", None, prediction=prediction) == [
        {"premise": "p", "hypothesis": "h", **prediction}
    ]


def test_a_colliding_column_is_renamed_alike_in_every_row():
    assert write("jsonl", {"label": 1, "probabilities": 2}, {"label": 3, "input_label": 4}) == [
        {"input_input_label": 1, "input_probabilities": 2, **PREDICTION},
        {"input_input_label": 3, "input_label": 4, **PREDICTION},
    ]


def test_any_value_becomes_strict_json_on_one_line():
    fields = {"a": float("nan"), "b": np.int64(2), "c": datetime.date(2020, 1, 2), "d": ["\u2028"]}
    assert write("jsonl", fields) == [
        {"a": None, "b": 2, "c": "2020-01-02", "d": ["\u2028"], **PREDICTION}
    ]


def test_csv_has_every_column_and_one_probability_for_each_label():
    ours = {"label": "entailment"} | {f"probability_{k}": str(p) for k, p in PROBABILITIES.items()}
    assert write("csv", {"Label": "-", "text": 'a,\r"b"'}, {"votes": ["x"]}) == [
        {"input_Label": "-", "text": 'a,\n"b"', "votes": "", **ours},
        {"input_Label": "", "text": "", "votes": '["x"]', **ours},
    ]


@pytest.mark.parametrize("text", ["=1+1", "+ one", "-2+3", "@home", "\tx", " =A1"])
def test_formulas_stay_text_in_cells_and_header(text):
    assert write("csv", {text: text})[0]["'" + text] == "'" + text


@pytest.mark.parametrize("number", [-1, "-1", "-2.5e-3"])
def test_negative_numbers_stay_numbers(number):
    assert write("csv", {"n": number})[0]["n"] == str(number)


def test_a_label_stays_as_it_is_unless_it_could_call_something():
    labels = ["=", "=>", "+ve", "=SUM(A1)", "=cmd|x"]
    prediction = {"label": "=", "probabilities": dict.fromkeys(labels, 0.2)}
    rows = write("csv", *({"gold": label} for label in labels), prediction=prediction)
    assert [row["gold"] for row in rows] == ["=", "=>", "+ve", "'=SUM(A1)", "'=cmd|x"]
    assert rows[0]["label"] == "="


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="jsonl or csv"):
        write("xml", None)
