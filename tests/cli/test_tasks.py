"""`check` and `classify`, on files as people save them."""

import csv
import io
import json

import pytest

from kerasnli.cli import options
from tests.cli.running import output_of, read_rows
from tests.tasks.fakes import WordCounter

PASSAGE = "The café opened.\r\nOur owners, the Lees, retired."
SHIPPED = ("--run", "shipped")
TEXTS = ["We played tennis, again.", "Cooking is fun"]


@pytest.fixture
def fake(monkeypatch):
    monkeypatch.setattr(options, "load_run", lambda *_: run)
    return (run := WordCounter())


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def test_both_work_with_the_shipped_model(tmp_path):
    passage = written(tmp_path / "passage.txt", "It is noon. A dog runs on the beach.")
    printed = output_of("check", "--passage", passage, "An animal is on the beach.", *SHIPPED)
    assert printed.startswith("entailment") and "[12:36] A dog runs on the beach." in printed
    printed = output_of("classify", "A dog barks at a cat.", "--labels", "money,animals", *SHIPPED)
    assert printed.startswith("animals\t")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_offsets_count_the_files_characters(fake, tmp_path, encoding):
    passage = written(tmp_path / "passage.txt", PASSAGE, encoding)
    (row,) = read_rows(output_of("check", "--passage", passage, "The owners retired.", "--json"))
    assert list(row) == ["claim", "label", "probabilities", "evidence", "support", "sentences"]
    assert row["evidence"] == {"text": PASSAGE[18:], "start": 18, "end": len(PASSAGE), "passage": 0}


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
    assert [row["label"] for row in rows] == ["entailment", "contradiction"]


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


@pytest.mark.parametrize("name", ["a.txt", "A.TXT"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Text, call or email us.", "It came late, and wet.", "Good price, but billed twice."],
        ["It came late.", "Please reply by\ttext", "Good\tthanks"],
        ["It came late.", "The template shows", '{"error": 1} on the screen'],
        ['{"text": "is what it shows"}', "[1] A footnote"],
        ["text", '"Great product', "It came late.", 'It is 12"', "Billed twice."],
        ["Sales rose to 1,200 units.", "It cost $4,000."],
    ],
)
def test_a_txt_file_has_one_text_on_each_line(fake, tmp_path, name, lines):
    path = written(tmp_path / name, "\r\n".join(lines) + "\x1a")
    rows = read_rows(output_of("classify", "--input", path, "--labels", "a,b", "--json"))
    assert [row["text"] for row in rows] == lines


def test_a_file_with_no_suffix_is_a_table_only_if_it_plainly_is(fake, tmp_path, capsys):
    def texts(content, status=0):
        path = written(tmp_path / "input", content)
        command = ("classify", "--input", path, "--labels", "a,b", "--json")
        return [row["text"] for row in read_rows(output_of(*command, status=status))]

    assert texts("id,text\n1,Late\n") == texts('{"text": "Late"}') == ["Late"]
    for prose in (["Text, call or email us.", "Late, wet."], ["Up 1,200 units.", "Cost $4,000."]):
        assert texts("\n".join(prose)) == prose
    assert not texts("Late.\nReply by\ttext\nGood\tthanks", 2) + texts("\x1a", 2)
    assert "could be a header below a title" in (said := capsys.readouterr().err)
    assert "is empty" in said


@pytest.mark.parametrize("skip", [[], ["--skip-bad-rows"]])
def test_cells_of_many_lines_are_what_the_csv_module_reads(fake, tmp_path, skip):
    long = "".join(f'On day {n}, the "depot" sent crates.\r\n' for n in range(400))
    cells = ["The ferry runs.", long, "\n The pier is closed, they say.\n\nIt reopens, in May."]
    csv.writer(text := io.StringIO()).writerows(
        [("passage", "claim"), *((c, "So.") for c in cells)]
    )
    path = written(tmp_path / "a.csv", text.getvalue())
    rows = read_rows(output_of("check", "--input", path, "--json", *skip))
    assert [row["passage"] for row in rows] == cells
    for row, found in ((row, row["evidence"]) for row in rows):
        assert row["passage"][found["start"] : found["end"]] == found["text"]


def test_every_passage_counts_whether_in_flags_or_in_a_list(fake, tmp_path):
    texts, claims = ["Ferries sail.", "Bananas ripen."], ["Ferries sail.", "Bananas ripen."]
    flags = [f"--passage={written(tmp_path / f'{n}.txt', text)}" for n, text in enumerate(texts)]
    path = written(tmp_path / "a.jsonl", json.dumps({"sources": texts, "claim": claims}))
    for given in ([*flags, *claims], ["--input", path, "--passage-column", "sources"]):
        rows = read_rows(output_of("check", *given, "--json"))
        found = [(row["label"], row["evidence"]["passage"]) for row in rows]
        assert found == [("entailment", 0), ("entailment", 1)]
    assert "1.txt [0:14] Bananas ripen." in output_of("check", *flags, *claims)


def test_a_row_with_its_own_passage_does_not_go_with_the_flag(fake, tmp_path, capsys):
    rows = [{"claim": "It fell."}, {"context": "It fell in 1990.", "claim": "It fell."}]
    path = written(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))
    passage = written(tmp_path / "p.txt", PASSAGE)
    output_of("check", "--input", path, "--passage", passage, "--skip-bad-rows", status=2)
    said = capsys.readouterr().err
    assert '"context" holds a passage' in said and "p.txt" in said


def test_fail_under_gives_the_exit_status(tmp_path):
    passage = written(tmp_path / "p.txt", "A dog runs on the beach.")
    command = ["check", "--passage", passage, "A dog runs. A cat sleeps.", *SHIPPED, "--fail-under"]
    assert "50% is supported" in output_of(*command, "0.5")
    assert "A [[cat sleeps]]." in output_of(*command, "0.6", status=1)
    output_of(*command, "60", status=2)
