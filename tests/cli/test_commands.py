"""Every command, on the run that the demo makes."""

import csv
import io
import json

import pytest

import kerasnli
from kerasnli import Run
from kerasnli.cli import main
from kerasnli.config.presets import PRESETS
from kerasnli.text.trees import read_tree
from tests import support
from tests.cli.running import output_of, read_rows, write_rows

pytestmark = pytest.mark.xdist_group("commands")

PAIR = ["A man is chasing a dog.", "The dog is chasing the man."]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, output_of("demo", "--out", folder)


@pytest.fixture(scope="module")
def bow(demo):
    (demo[0] / "bow.toml").write_text('model = "bow"\nvectors = "none"\nmax_steps = 9999')
    files = {name: demo[0] / f"synthetic-{name}.jsonl" for name in ("train", "dev")}
    output_of("train", demo[0] / "bow.toml", *support.flags(**files, epochs=2, out=demo[0] / "bow"))
    return demo[0] / "bow"


def test_the_demo_learns_exports_and_says_that_it_is_synthetic(demo):
    folder, printed = demo
    assert "synthetic" in printed and printed.count("=>") == 5
    assert json.loads((folder / "run" / "summary.json").read_text())["best_dev_accuracy"] > 0.9
    assert (folder / "export" / "1" / "saved_model.pb").is_file()


def test_flags_override_the_file(bow):
    assert json.loads((bow / "summary.json").read_text())["steps"] == 2 * 47


def test_evaluate_counts_rows_without_a_label(demo, bow, tmp_path):
    rows = (demo[0] / "synthetic-dev.jsonl").read_text()
    (tmp_path / "p.jsonl").write_text(
        rows + json.dumps({**json.loads(rows.split("\n")[0]), "gold_label": "-"})
    )
    score = json.loads(output_of("evaluate", tmp_path / "p.jsonl", "--run", bow, "--json"))
    best = json.loads((bow / "summary.json").read_text())["best_dev_accuracy"]
    assert (score["n"], score["skipped"], score["accuracy"]) == (600, 1, pytest.approx(best))
    assert sum(map(sum, score["confusion"])) == 600 and len(score["per_class"]) == 3


def test_predict_keeps_the_order_and_the_columns(bow, tmp_path, monkeypatch):
    table = "id,premise,hypothesis\n7,A tall wet man is chasing a dog.,A dog\n8,=1+1,NA\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(table.encode())))
    rows = read_rows(output_of("predict", "--input", "-", "--run", bow, "--json"))
    assert [(row["id"], row["hypothesis"]) for row in rows] == [("7", "A dog"), ("8", "NA")]
    alone = json.loads(output_of("predict", "=1+1", "NA", "--run", bow, "--json"))
    assert alone["probabilities"] == pytest.approx(rows[1]["probabilities"], abs=1e-6)

    (tmp_path / "in.csv").write_text(table)
    output_of(
        "predict", "--input", tmp_path / "in.csv", "--run", bow, "--out", tmp_path / "out.csv"
    )
    written = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["label"] for row in written] == [row["label"] for row in rows]
    assert not written[1]["premise"].startswith("=")


def test_explain_prints_both_trees_and_a_line_for_each_phrase(demo):
    printed = output_of("predict", *PAIR, "--run", demo[0] / "run", "--explain")
    assert printed.startswith("contradiction\t") and "( ( The dog ) (" in printed
    assert printed.count("->") == 2 * 7 - 1


def test_explain_escapes_a_parse_s_control_characters_and_runs_the_model_once(
    demo, tmp_path, monkeypatch
):
    calls, answers = [], Run.answers
    monkeypatch.setattr(Run, "answers", lambda *a, **k: calls.append(k) or answers(*a, **k))
    red, title = "\x1b[31mred", "\x1b]0;t\x07\x9b"
    row = {"premise": "red", "hypothesis": "a b", "premise_binary_parse": f"( {red} {title} )"}
    file = write_rows(tmp_path / "p.jsonl", [row])
    command = ["predict", "--input", file, "--run", demo[0] / "run", "--explain"]
    shown = output_of(*command)
    assert r"( \x1b[31mred \x1b]0;t\x07\x9b )" in shown and "".join(shown.split()).isprintable()
    assert calls == [{"explain": True}]
    explanation = json.loads(output_of(*command, "--json"))["explanation"]
    assert explanation["premise_phrases"][:2] == [red, title]
    assert [sum(weights) for weights in explanation["weights"]] == pytest.approx([1, 1, 1])


def test_scoring_and_parsing_keep_nothing(demo, bow, tmp_path, monkeypatch):
    monkeypatch.setenv("KERASNLI_CACHE", str(tmp_path / "cache"))
    # Enough distinct sentences that training would cache them.
    rows = [{"premise": f"a{n}", "hypothesis": f"b{n}", "label": n % 3} for n in range(600)]
    file = write_rows(tmp_path / "p.jsonl", rows)
    (tmp_path / "s.txt").write_text("".join(f"a{n}\n" for n in range(1200)))
    output_of("predict", "--input", file, "--run", bow)
    output_of("evaluate", file, "--run", bow)
    output_of("compare", file, bow, demo[0] / "run")
    output_of("parse", "--input", tmp_path / "s.txt")
    assert not list((tmp_path / "cache").rglob("*"))


def test_parse_gives_one_line_for_each_line(tmp_path):
    (tmp_path / "s.txt").write_text("A dog (small) runs.\n\nHello\n\x1b[2J \x9b \u202e\n")
    first, blank, word, codes = output_of("parse", "--input", tmp_path / "s.txt").splitlines()
    assert read_tree(first).tokens == ("A", "dog", "-LRB-", "small", "-RRB-", "runs", ".")
    assert (blank, word) == ("", "Hello") and codes.isprintable()


def test_parse_shows_the_trees_that_a_run_learnt_or_is_given(bow, tmp_path, capsys):
    files, lines = support.write_corpus(tmp_path), ["a dog is chasing the shy cat", "", "dog"]
    (tmp_path / "s.txt").write_text("\n".join(lines))
    kerasnli.train(support.tiny_config("latent-tree", **files, max_steps=2), tmp_path / "r")
    latent = kerasnli.load(tmp_path / "r")
    shown = output_of("parse", "--input", tmp_path / "s.txt", "--run", tmp_path / "r").splitlines()
    ids = support.encoded(latent, lines[:1], lines[:1]).load([0])[0]["premise_ids"]
    chosen = tuple(latent.model.encoder(ids).transitions[0].numpy())
    assert read_tree(shown[0]) == (tuple(lines[0].split()), chosen) and shown[1:] == lines[1:]
    assert output_of("parse", lines[0], "--run", "shipped") == output_of("parse", lines[0])
    assert main(["parse", "a dog", "--run", str(bow)]) == 2
    assert "reads no trees" in capsys.readouterr().err


def test_report_and_compare_agree(demo, bow, tmp_path):
    rows = read_rows((demo[0] / "synthetic-dev.jsonl").read_text())
    dev, run = write_rows(tmp_path / "dev.jsonl", rows[:150]), demo[0] / "run"
    output_of("report", dev, "--run", run, "--out", tmp_path / "r.html")
    numbers = json.loads((tmp_path / "r.json").read_text())
    assert numbers["attention"] and len(numbers["history"]) > 1
    compared = json.loads(output_of("compare", dev, bow, run, "--json"))
    assert compared["runs"][str(run)]["accuracy"] == numbers["accuracy"]
    assert compared["comparisons"][str(run)]["p_value"] < 1e-6


def test_models_lists_every_preset():
    lines = {line.split()[0]: line for line in output_of("models").splitlines() if line}
    assert set(PRESETS) < set(lines) and "3,698,523" in lines["spinn"]


def test_train_parser_makes_a_parser_that_parse_uses(tmp_path):
    (file := tmp_path / "trees.csv").write_text("x,y,tree\n" + "a b c,d,( a ( b c ) )\n" * 2)
    columns = {"premise_column": "x", "hypothesis_column": "y", "premise_parse_column": "tree"}
    settings = {"train": file, "dev": file, "vectors": "none", "epochs": 1, **columns}
    output_of("train-parser", *support.flags(**settings, out=tmp_path / "p"))
    assert read_tree(output_of("parse", "a b c", "--parser", tmp_path / "p")).tokens == tuple("abc")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("train --out {tmp}/r --dev {dev}", "--train"),
        ("parse \x01", "has no words"),
    ],
)
def test_a_mistake_exits_with_2_and_one_message(demo, bow, tmp_path, capsys, arguments, message):
    places = {"tmp": tmp_path, "bow": bow, "dev": demo[0] / "synthetic-dev.jsonl"}
    assert main([part.format(**places) for part in arguments.split(" ")]) == 2
    printed = capsys.readouterr()
    last = printed.err.splitlines()[-1]
    assert not printed.out and last.startswith("error: ") and message in last
