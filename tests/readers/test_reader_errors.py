"""Rows and files that must be refused, with their place and their cause."""

import gzip
import json
from dataclasses import replace

import pytest

from kerasnli.constants import MAX_TEXT_BYTES
from kerasnli.errors import InputError
from kerasnli.readers.decoding import MAX_LINE_CHARS
from kerasnli.readers.json_rows import MAX_NESTING
from kerasnli.readers.pair_files import ReadOptions, read_pairs
from tests.readers.test_reader import parquet, records, zipped

CSV = "premise,hypothesis,label\n"
SKIP = ReadOptions(skip_bad_rows=True)


def row(**changes):
    return json.dumps({"premise": "é", "hypothesis": "b", "label": 0, **changes})


def nested(depth):
    return row()[:-1] + ', "x": ' + "[" * depth + "]" * depth + "}"


@pytest.fixture
def save(tmp_path):
    def save(content):
        path = tmp_path / "pairs.txt"
        is_text = isinstance(content, str)
        path.write_bytes(content.encode("utf-8", "surrogateescape") if is_text else content)
        return path

    return save


BAD_CSV = {
    'unknown label "entailmnet"': "a,b,entailmnet",
    "label 7 does not fit": "a,b,7",
    'unknown label "0.5"': "a,b,0.5",
    "premise is empty": " \u200b,b,0",
    "4 cells": "a, too,b,0",
    "2 cells": "a,0",
    "never closes": '"a,b,0',
    "after its closing quote": '"a" b,c,0',
    "hypothesis holds bytes": "a,b\0,0",
    "8,194 bytes": "é" * (MAX_TEXT_BYTES // 2 + 1) + ",b,0",
    "longer than the limit": "a" * (2 * MAX_LINE_CHARS + 5),
}
BAD_JSON = {
    "not valid JSON": row()[:-1],
    "Extra data": row() + row(),
    "expected a JSON object": "[1]",
    "no label column": '{"premise": "a", "hypothesis": "b"}',
    'unknown label "True"': row(label=True),
    "hypothesis is empty": row(hypothesis=None),
    "must be text": row(premise=["a"]),
    "premise holds bytes": row(premise="\ud83d"),
    '"premise_binary_parse", the tree': row(premise_binary_parse="( a b c )"),
    "nested deeper": nested(MAX_NESTING),
    "nested deeper than the limit": nested(100_000),
}


@pytest.mark.parametrize("cause", [*BAD_CSV, *BAD_JSON])
def test_a_bad_row_stops_reading_or_is_skipped_and_reported(save, caplog, cause):
    if cause in BAD_CSV:
        path = save(f'{CSV}é,b,0\n{BAD_CSV[cause]}\n"c, d",e,1\n')
    else:
        path = save(f"{row()}\n\n{BAD_JSON[cause]}\n{row()}\n")
    with pytest.raises(InputError, match=f"pairs.txt, line 3: .*{cause}.*--skip-bad-rows"):
        read_pairs(path)
    pairs = read_pairs(path, SKIP)
    assert (len(pairs), pairs.skipped, pairs.pairs[1].line) == (2, 1, 4)
    assert pairs.bad_rows[0] in caplog.text


BAD_FILES = {
    "is empty": " \n",
    "no rows": CSV,
    "every label is -": CSV + "a,b,-",
    "1 bad and 0 unlabelled": CSV + "a,b,z",
    "numbered 1, 2, 3": CSV + "a,b,1\na,b,2\na,b,3",
    "looks like data": "a,b,neutral\nc,d,neutral",
    "has no header with names": "Just a sentence.",
    'Found: "p", "h".*--premise-column': "Title,,\np,h\na,b",
    "no label column": "premise,hypothesis\na,b",
    "several columns": "premise,sentence1,hypothesis,label\na,b,c,0",
    "line 3 has bare quotes": 'premise\thypothesis\tlabel\n"a ""b"""\tc\t0\na "b"\tc\t0',
    r"line 2 \(row 2\): not valid JSON": f"[{row()},\n{{oops}}]",
    'no "]" closes': f"[{row()},",
    "line 1: the row is longer": "a" * (MAX_LINE_CHARS + 1),
    "damaged or cut short": gzip.compress((CSV + "a,b,0\n" * 99).encode())[:-9],
    "damaged": zipped({"a.csv": CSV})[:-30],
    "not whole Parquet": parquet(records())[:-20],
    "is not whole text": (CSV + "a,b,0").encode("utf-16")[:-1],
    "spreadsheet": zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}),
    "no data file": zipped({"README": ""}),
    "is not text": b"\x7fELF\2\1\1\0\0\0\0\0",
    "Git LFS": "version https://git-lfs.github.com/spec/v1\n",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_even_when_bad_rows_are_skipped(save, cause):
    with pytest.raises(InputError, match=f"pairs.txt.*{cause}"):
        read_pairs(save(BAD_FILES[cause]), SKIP)


def test_bytes_that_do_not_fit_a_named_encoding_cost_only_their_row(save):
    pairs = read_pairs(save(CSV + "é,b,0\na\udcff,b,0"), replace(SKIP, encoding="utf-8"))
    assert [pair.premise for pair in pairs.pairs] == ["é"]
    assert "line 3: the premise holds bytes" in pairs.bad_rows[0]


def test_a_stray_quote_costs_only_its_own_row(save):
    pairs = read_pairs(save(CSV + '"a,b,0\nc,d,1\n"e, f",g,2\n'), SKIP)
    assert [pair.premise for pair in pairs.pairs] == ["c", "e, f"]


def test_the_lines_of_a_cell_past_the_limit_do_not_become_rows(save):
    pairs = read_pairs(save(CSV + '"' + f"{'a' * 999},b,0\n" * 1001 + '",b,0\nc,d,1\n'), SKIP)
    assert (len(pairs), len(pairs.bad_rows)) == (1, 1)


def test_a_pair_above_the_header_is_not_taken_for_a_title(save):
    with pytest.raises(InputError, match="line 1: the row is above the header"):
        read_pairs(save("a,b,neutral\n" + CSV + "c,d,neutral"))


def test_a_bad_first_line_of_json_lines_is_one_bad_row(save):
    pairs = read_pairs(save(f"My pairs, draft\n{row()}\n{row()}"), SKIP)
    assert (len(pairs), len(pairs.bad_rows)) == (2, 1)


def test_numbers_that_may_start_at_one_get_a_warning(save, caplog):
    read_pairs(save(CSV + "a,b,1\na,b,2"))
    assert "only label numbers are 1, 2" in caplog.text


def test_paths_that_are_not_pair_files(tmp_path, save):
    for path, cause in [
        (tmp_path / "absent.csv", "no such file"),
        (tmp_path, "is a folder"),
        (f"{save(CSV)}::a.csv", "not a zip"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_pairs(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("label_order", ("neutral", "neutral", "entailment")),
        ("encoding", "base64"),
        ("quoting", "all"),
        ("label_column", "absent"),
        ("premise_parse_column", "absent"),
        ("premise_column", "hypothesis"),
    ],
)
def test_a_bad_option_is_named(save, name, value):
    with pytest.raises(InputError, match=name.replace("_", "-")):
        read_pairs(save(CSV + "a,b,0"), ReadOptions(**{name: value}))
