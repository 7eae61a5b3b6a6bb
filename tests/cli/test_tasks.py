"""`check` and `classify`, on files as people save them."""

import json

import pytest

from kerasnli.cli import options
from tests.cli.running import output_of, read_rows
from tests.tasks.fakes import WordCounter

PASSAGE = "The café opened.\r\nIts owners, the Lees, retired."
TEXTS = ["We played tennis, again.", "Cooking is fun"]


@pytest.fixture
def fake(monkeypatch):
    monkeypatch.setattr(options, "load_run", lambda *_: run)
    return (run := WordCounter())


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def test_both_work_with_the_shipped_model(tmp_path, capsys):
    passage = written(tmp_path / "passage.txt", "It is noon. A dog runs on the beach.")
    printed = output_of("check", "--passage", passage, "An animal is on the beach.")
    assert printed.startswith("entailment") and "[12:36] A dog runs on the beach." in printed
    assert "--run large" in capsys.readouterr().err
    printed = output_of("classify", "A dog barks at a cat.", "--labels", "money,animals")
    assert printed.startswith("animals\t")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_offsets_count_the_files_characters(fake, tmp_path, encoding):
    passage = written(tmp_path / "passage.txt", PASSAGE, encoding)
    (row,) = read_rows(output_of("check", "--passage", passage, "The owners retired.", "--json"))
    assert list(row) == ["claim", "label", "probabilities", "evidence"]
    assert row["evidence"] == {"text": PASSAGE[18:], "start": 18, "end": len(PASSAGE)}


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.jsonl", json.dumps({"id": "7", "passage": PASSAGE, "claims": ["Owners retired"]})),
        ("a.csv", f'id,Passage,Claim\r\n\r\n7,"{PASSAGE}",Owners retired\r\n'),
        ("a.csv", f'Claims of May\nid;premise;hypothesis\n7;"{PASSAGE}";Owners retired\n'),
    ],
)
def test_a_file_of_passages_and_claims(fake, tmp_path, name, text):
    (row,) = read_rows(output_of("check", "--input", written(tmp_path / name, text), "--json"))
    assert (row["id"], row["claim"], row["label"]) == ("7", "Owners retired", "entailment")


def test_a_file_of_claims_for_one_passage(fake, tmp_path):
    passage = written(tmp_path / "passage.txt", PASSAGE)
    claims = written(tmp_path / "claims.txt", "Owners retired, too.\n\nBananas grow.\n")
    rows = read_rows(output_of("check", "--passage", passage, "--input", claims, "--json"))
    assert [row["label"] for row in rows] == ["entailment", "neutral"]


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.txt", "{}\n\n{}\n"),
        ("a.csv", 'Text\r\n"{}"\r\n{}\r\n'),
        ("a.csv", "id;text\n1;{}\n;\n2;{}\n"),
        ("a.tsv", "My texts\n\ntext\tlabel\n{}\tx\n{}\ty\n"),
        ("a.jsonl", '{{"text": "{}"}}\n{{"text": "{}"}}\n'),
    ],
)
def test_a_file_of_texts(fake, tmp_path, name, text):
    path = written(tmp_path / name, text.format(*TEXTS))
    rows = read_rows(output_of("classify", "--input", path, "--labels", "cooking,tennis", "--json"))
    assert [row["label"] for row in rows] == ["tennis", "cooking"]
    assert [row.get("text") or row["Text"] for row in rows] == TEXTS


@pytest.mark.parametrize(
    "text, message",
    [
        ("id,body\n1,Tennis\n", "no text column (text). Found: "),
        ("id,text\n1,Tennis\n2,\n", "line 3: the text is empty"),
    ],
)
def test_a_bad_file_is_refused_before_the_work(fake, tmp_path, capsys, text, message):
    path = written(tmp_path / "a.csv", text)
    assert not output_of("classify", "--input", path, "--labels", "a,b", status=2)
    assert message in capsys.readouterr().err and not fake.seen
