"""Files that must be read, in all the ways that they get saved."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kerasnli.constants import LABELS
from kerasnli.errors import InputError
from kerasnli.readers.pair_files import ReadOptions, pairs_from_records, read_lines, read_pairs

HEADER = ("premise", "hypothesis", "label")
ROWS = [
    ("A baker, tired, leaves the café.", "n/a", 0),
    ('"Stop" is painted on a wall.', "None", 1),
    ("Kids don’t share; they argue.", 'A sign says "no"', 2),
    ("NA", "null", 0),
]


def records(rows=ROWS):
    return [dict(zip(HEADER, (p, h, LABELS[label]), strict=True)) for p, h, label in rows]


def delimited(rows=ROWS, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, HEADER, lineterminator="\n", **dialect)
    writer.writeheader()
    writer.writerows(records(rows))
    return text.getvalue()


def parquet(rows, metadata=None):
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows, metadata=metadata), stream)
    return stream.getvalue()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def triples(pairs):
    return [(pair.premise, pair.hypothesis, pair.label) for pair in pairs.pairs]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("pairs") / "pairs"

    def read(content, member="", labelled=True, keep_fields=False, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pairs(
            f"{path}{member}", ReadOptions(**options), labelled=labelled, keep_fields=keep_fields
        )

    return read


TEXTS = {
    "jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in records()),
    "array": json.dumps(records(), ensure_ascii=False),
    "indented array": json.dumps(records(), indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in records()),
    "csv": delimited(),
    "semicolons": delimited(delimiter=";"),
    "quoted tsv": delimited(delimiter="\t"),
    "all-quoted tsv": delimited(delimiter="\t", quoting=csv.QUOTE_ALL),
    "bare tsv": delimited(delimiter="\t", quoting=csv.QUOTE_NONE, quotechar=None),
}
SAVINGS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "unmarked utf-16": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zip": lambda text: zipped(
        {
            "d/README.txt": delimited(),
            "d/Icon\r": "",
            "__MACOSX/d/._pairs": text,
            "d/sizes.csv": "split,rows\ntrain,4\n",
            "d/logo.png": b"\x89PNG\0\0",
            "d/pairs.gz": gzip.compress(text.encode()),
        }
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("format", TEXTS)
def test_every_format_saved_in_every_way(read, format, saving):
    assert triples(read(SAVINGS[saving](TEXTS[format]))) == ROWS


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"a": data, "b": ""})])
def test_parquet(read, pack):
    pairs = read(pack(parquet(records())))
    assert triples(pairs) == ROWS
    assert pairs.where(pairs.pairs[1]).endswith("row 2")


sentences = st.text("ab ,;|\t\n\"'\\é\u2028{[", min_size=1, max_size=8).map(str.strip).filter(bool)
tables = st.lists(st.tuples(sentences, sentences, st.integers(0, 2)), min_size=1, max_size=5)


@settings(max_examples=150)
@given(tables, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_a_csv_writer_wrote_is_read_back(read, rows, delimiter, quoting):
    text = delimited(rows, delimiter=delimiter, quoting=quoting)
    assert triples(read(text, quoting="csv")) == rows
    try:
        assert triples(read(text)) == rows
    except InputError as error:
        assert delimiter == "\t" and "--quoting" in str(error)


@given(tables, st.sampled_from([None, 1]))
def test_json_is_read_back(read, rows, indent):
    assert triples(read(json.dumps(records(rows), indent=indent, ensure_ascii=False))) == rows
    assert (
        triples(read("\n".join(json.dumps(r, ensure_ascii=False) for r in records(rows)))) == rows
    )


@settings(max_examples=200)
@given(st.sampled_from(list(TEXTS)), st.sampled_from(list(SAVINGS)), st.data())
def test_damage_gives_pairs_or_a_message_and_never_a_crash(read, format, saving, data):
    content = SAVINGS[saving](TEXTS[format])
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 9, len(content)]))
    try:
        pairs = read(content[:start] + data.draw(st.binary(max_size=3)) + content[end:])
    except InputError as error:
        assert "pairs" in str(error)
    else:
        assert all(p and h and label in range(3) for p, h, label in triples(pairs))


def test_a_title_spaces_and_empty_rows(read, caplog):
    caplog.set_level("INFO")
    pairs = read(
        'sep=;\n"Pairs, 2nd draft";;\n;;\n Premise ; HYPOTHESIS ; Gold Label \n'
        ' "a; b" ; c ; Neutral ;;\n;;\n Premise ; HYPOTHESIS ; Gold Label \nd;e;2.0\n'
    )
    assert triples(pairs) == [("a; b", "c", 1), ("d", "e", 2)]
    assert [pair.line for pair in pairs.pairs] == [5, 8]
    assert "2nd draft" in caplog.text
    assert "line 7: passing over a repeated header" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "pair_ID\tsentence_A\tsentence_B\tentailment_judgment\n1\ta\tb\tNEUTRAL",
        "gold_label\tsentence1\tsentence2\tlabel1\tlabel2\nneutral\ta\tb\tentailment",
        "sentence1\tsentence2\tlabel1\tgold_label\na\tb\tentailment\tentailment\tneutral",
        "sentence1\tsentence2\tlabel1\tlabel2\tgold_label\na\tb\tentailment\tneutral",
        "premise,hypothesis,label,note\na,b,1",
        ",premise,hypothesis,label,gold_label\n0,a,b,entailment,neutral",
    ],
)
def test_usual_layouts(read, text):
    assert triples(read(text)) == [("a", "b", 1)]


def test_bare_quotes_in_tsv_never_join_rows(read):
    text = 'premise\thypothesis\tlabel\n"a\tb\t0\nc\td\t1\ne"\t"f"\t2\n'
    assert triples(read(text)) == [('"a', "b", 0), ("c", "d", 1), ('e"', '"f"', 2)]


@pytest.mark.parametrize(("cell", "guess"), [('"a b"', '"a b"'), ('"a, b"', "a, b")])
def test_a_tsv_that_may_or_may_not_be_quoted_says_so(read, caplog, cell, guess):
    text = f"premise\thypothesis\tlabel\n{cell}\tc\t0\n"
    assert read(text, quoting="none").pairs[0].premise == cell
    assert read(text, quoting="csv").pairs[0].premise == cell[1:-1]
    assert not caplog.text
    assert read(text).pairs[0].premise == guess
    assert "--quoting" in caplog.text


def test_other_encodings_are_announced_and_can_be_named(read, caplog):
    content = "premise,hypothesis,label\ncafé,b,0\n".encode("mac-roman")
    read(content)
    assert "cafŽ" in caplog.text
    assert read("\ufeff" + delimited(), encoding="mac-roman").pairs[0].premise == ROWS[0][0]
    assert read(content, encoding="mac-roman").pairs[0].premise == "café"


def test_named_columns_and_label_order(read):
    pairs = read(
        "Q,A,premise,premise_parse,verdict\na,b,c,c,0\n",
        premise_column="q",
        hypothesis_column="A",
        label_column="verdict",
        label_order=("Contradiction", "neutral", "entailment"),
    )
    assert triples(pairs) == [("a", "b", 2)]
    assert pairs.pairs[0].premise_parse is None


def test_parquet_says_what_its_label_numbers_mean(read):
    def with_names(*names):
        info = {"info": {"features": {"label": {"_type": "ClassLabel", "names": names}}}}
        row = {"premise": "a", "hypothesis": "b", "label": 0}
        return parquet([row], {"huggingface": json.dumps(info)})

    assert read(with_names(*reversed(LABELS))).pairs[0].label == 2
    with pytest.raises(InputError, match="not_entailment"):
        read(with_names("entailment", "not_entailment"))


def test_rows_without_a_label_are_counted_unless_labels_are_not_needed(read):
    labels = ["-", -1, "-1", "", None, float("nan"), 0]
    text = json.dumps([{"premise": "a", "hypothesis": "b", "label": label} for label in labels])
    assert (len(read(text)), read(text).unlabelled) == (1, 6)
    assert triples(read(text.replace("-1", "77"), labelled=False)) == [("a", "b", None)] * 7


def test_fields_keep_unnamed_and_repeated_columns(read):
    pair = read(",premise,hypothesis,x,x\n1,a,b,2,3", labelled=False, keep_fields=True).pairs[0]
    assert pair.fields == {"column_1": "1", "premise": "a", "hypothesis": "b", "x": "2", "x_5": "3"}


@pytest.mark.parametrize(
    ("parses", "expected"),
    [
        ({"premise_binary_parse": "(a (b c))", "premise_parse": "(S"}, "( a ( b c ) )"),
        ({"sentence1_parse": "(ROOT (VP (VB a) (RB b) (RB c)))"}, "( ( a b ) c )"),
        ({"premise_parse": "( A ( b c ) )"}, "( A ( b c ) )"),
        ({"premise_binary_parse": "( S ( b c ) )"}, "( S ( b c ) )"),
        ({"premise_parse": ""}, None),
    ],
)
def test_parses_come_out_in_snlis_binary_format(read, parses, expected):
    pair = read(json.dumps({"premise": "a b c", "hypothesis": "d", "label": 0, **parses})).pairs[0]
    assert (pair.premise_parse, pair.hypothesis_parse) == (expected, None)


def test_a_zip_with_several_pair_files_lists_them(read):
    archive = zipped({"d/train.csv": delimited(), "d/dev.csv": delimited(ROWS[:1]), "d/x": "y"})
    with pytest.raises(InputError, match=r"pairs::d/train.csv. Found: d/train.csv, d/dev.csv.$"):
        read(archive)
    assert len(read(archive, "::d/train.csv")) == 4
    assert read(archive, "::dev.csv").source.endswith("pairs::d/dev.csv")
    with pytest.raises(InputError, match='no single member "test.csv"'):
        read(archive, "::test.csv")


def test_an_array_on_one_line_may_pass_the_line_limit(read):
    rows = [(f"{number} " + "a" * 3000, "b", 0) for number in range(1500)]
    assert triples(read(json.dumps(records(rows)))) == rows


def test_standard_input(monkeypatch):
    piped = gzip.compress(delimited().encode("utf-16"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert triples(read_pairs("-")) == ROWS


def test_records_may_hold_bytes_and_numpy_values():
    rows = [
        {"premise": "é".encode(), "hypothesis": np.array(b"b", object), "label": np.int64(label)}
        for label in (2, -1)
    ]
    pairs = pairs_from_records(rows, "snli")
    assert (triples(pairs), pairs.unlabelled) == ([("é", "b", 2)], 1)
    with pytest.raises(InputError, match="snli, row 3: expected a dict"):
        pairs_from_records([*rows, ("a", "b")], "snli")


def test_lines_keep_blanks_and_break_only_at_line_endings(tmp_path):
    path = tmp_path / "lines.txt"
    path.write_bytes("é\u2028a\r\n\r\n b\r\n".encode("utf-16"))
    assert read_lines(path) == ["é\u2028a", "", " b"]
    path.write_bytes("é\n".encode() + b"\xff\n")
    with pytest.raises(InputError, match="line 2: .* not text"):
        read_lines(path, "utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("words", ["piñata", "“It’s 5 °C”, said Müller — for £3…", "½ ™ « ± »"])
def test_the_encoding_is_found_and_named_unless_it_is_utf_8(read, caplog, words, encoding):
    rows = [("A child hits it with a stick at the party.", words, 0)]
    assert triples(read(delimited(rows).encode(encoding))) == rows
    assert (encoding in caplog.text) if encoding != "utf-8" else not caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_character_may_lie_across_the_end_of_the_sample(read, monkeypatch, encoding, shift):
    monkeypatch.setattr("kerasnli.readers.decoding._SAMPLE_BYTES", 256)
    rows = [("A child laughs at the party today." + "a" * shift, "😀" * 200, 0)]
    assert triples(read(delimited(rows).encode(encoding))) == rows


@pytest.mark.parametrize(
    ("name", "labelled", "unlabelled", "parsed"),
    [
        ("snli/train.jsonl.gz", 171_687, 0, False),
        ("snli/train_parsed.jsonl.gz", 6_988, 6, True),
        ("snli/dev.jsonl.gz", 9_842, 158, True),
        ("snli/test.jsonl.gz", 9_824, 176, True),
        ("other/SICK_train.txt", 4_500, 0, False),
        ("other/SICK_trial.txt", 500, 0, False),
        ("other/multinli_1.0_dev_matched.csv", 9_815, 185, False),
        ("other/snli_glue_style.tsv", 48, 0, True),
    ],
)
def test_real_files_are_read_whole(real_data, caplog, name, labelled, unlabelled, parsed):
    pairs = read_pairs(real_data / name)
    assert (len(pairs), pairs.unlabelled, caplog.text) == (labelled, unlabelled, "")
    assert {bool(pair.premise_parse and pair.hypothesis_parse) for pair in pairs.pairs} == {parsed}
