import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import matplotlib
import numpy as np
import pytest

from kerasnli.analysis import charts, projection
from kerasnli.analysis.examples import attention_examples
from kerasnli.analysis.metrics import format_score
from kerasnli.analysis.report import write_report
from kerasnli.errors import InputError
from tests.analysis.synthetic import outcomes_of, random_outcomes, with_attention

SURE = [0.9, 0.05, 0.05]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def all(self, name):
        return [attributes for tag, attributes in self.elements if tag == name]

    def says(self, words):
        return any(words in text for text in self.texts)


def written(outcomes, folder):
    numbers = write_report(outcomes, folder / "report.html")
    assert sorted(path.name for path in folder.iterdir()) == ["report.html", "report.json"]
    assert json.loads((folder / "report.json").read_text(), parse_constant=pytest.fail) == numbers
    return numbers, Page((folder / "report.html").read_text(encoding="utf-8"))


@pytest.fixture
def no_charts(monkeypatch):
    """Skips the slow part, for tests that do not look at it."""
    monkeypatch.setattr(charts, "_png", lambda figure: b"")


def test_a_full_report(tmp_path, monkeypatch):
    monkeypatch.setattr(projection, "_MOST_POINTS", 30)
    history = [
        {"step": 0, "dev_loss": 1.2, "dev_accuracy": 0.3, "loss": None},
        {"step": 5, "loss": 1.0, "accuracy": 0.5, "dev_loss": 1.1, "dev_accuracy": 0.4},
        {"step": 9, "loss": float("nan"), "accuracy": 0.7, "dev_loss": 0.9, "dev_accuracy": 0.6},
    ]
    outcomes = with_attention(random_outcomes(1200, history=history, skipped=7))
    settings = matplotlib.rcParams.copy()
    numbers, page = written(outcomes, tmp_path / "new")
    assert dict.items(matplotlib.rcParams) == dict.items(settings)
    assert f"{np.mean(outcomes.probabilities.argmax(axis=1) == outcomes.labels):.1%}" in page.texts
    assert page.says("1,200 pairs from pairs.jsonl (7 rows skipped)")
    assert page.says("sample of 30 of the 1,200 pairs")
    assert all(error["hypothesis"] in page.texts for error in numbers["errors"])
    assert len(page.all("img")) == 6 and len(page.all("article")) == 4
    assert all(image["src"].startswith("data:image/png;base64,iVBOR") for image in page.all("img"))
    assert [link["href"] for link in page.all("a")] == [f"#{s['id']}" for s in page.all("section")]
    assert not page.all("script") and not page.all("link")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[0], [0, 1, 2], [1] * 12])
def test_tiny_and_one_sided_files(tmp_path, labels):
    n = len(labels)
    outcomes = outcomes_of(["otters"] * n, ["swim"] * n, labels, [SURE] * n)
    numbers, page = written(with_attention(outcomes), tmp_path)
    assert numbers["accuracy"] == labels.count(0) / n
    assert page.says("made no errors") == (labels == [0])
    assert page.says("t-SNE needs") and page.says("no training history")


@pytest.mark.parametrize("trees", [True, False])
def test_text_stays_text(tmp_path, no_charts, trees):
    text = "<script>x</script> \"'><u> &amp; $\\frac{$ {0} 猫 🦦"
    outcomes = outcomes_of([text], [text + " \ud800"], [1], [SURE], title=text, source=text)
    numbers, page = written(with_attention(outcomes, trees), tmp_path)
    assert not page.all("script") and not page.all("u")
    assert page.texts.count(text) == 3  # The heading, the error and the attention example.
    assert "\"'><u>" in [phrase["title"] for phrase in page.all("bdi")]
    assert numbers["errors"][0]["hypothesis"] == text + " \ud800"


@pytest.mark.parametrize("trees", [True, False])
def test_no_control_character_is_written_raw(tmp_path, no_charts, trees):
    text = "\x1b[31mred \x07\x9b\x7f\u202e x\b\0"
    names = ("a\x1b", "b\x9b", "c")
    outcomes = outcomes_of([text], [text], [1], [SURE], title=text, source=text, names=names)
    numbers, page = written(with_attention(outcomes, trees), tmp_path)
    for output in (*map(Path.read_bytes, tmp_path.iterdir()), format_score(numbers).encode()):
        assert output.decode().replace("\n", "").isprintable()
    assert page.says(r"\x1b[31mred \x07\x9b") and numbers["errors"][0]["premise"] == text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [2, 7, 100])
def test_any_number_of_labels(count, tmp_path, no_charts):
    names = tuple(f'<{index}> "label"' for index in range(count))
    numbers, page = written(with_attention(random_outcomes(40, names=names)), tmp_path)
    assert tuple(numbers["per_class"]) == names and np.shape(numbers["confusion"]) == (count, count)
    assert set(names) <= set(page.texts) and page.says(f"even guess gives {np.log(count):.3f}")
    assert "high_overlap_not_entailed" not in numbers["kinds"]
    assert page.says("Confusion matrix") == (count < 100) != page.says("Commonest errors")
    assert page.says("other labels") == (count == 100) and len(page.all("article")) <= 8
    assert max(map(len, format_score(numbers).splitlines())) <= 110


def test_a_report_replaces_its_own_files(tmp_path, no_charts):
    written(random_outcomes(2), tmp_path)
    (tmp_path / "report.json").chmod(0o600)
    numbers, page = written(random_outcomes(3), tmp_path)
    assert numbers["n"] == 3 and numbers["attention"] is None and not page.says("Attention")
    assert (tmp_path / "report.json").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_keeps_the_old_report(tmp_path, no_charts, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    written(random_outcomes(3), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_report(random_outcomes(2), tmp_path / "report.html")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pairs.html", "pairs.json, which is not a report"),
        ("index.html", "index.html, which is not a report"),
        ("pairs.json", ".html"),
        ("", ".html"),
    ],
)
def test_other_files_are_not_replaced(tmp_path, name, message):
    files = {"pairs.json": "[]", "index.html": "<!doctype html>\n<p>Made by kerasnli and me"}
    for file, text in files.items():
        (tmp_path / file).write_text(text)
    with pytest.raises(InputError, match=message):
        write_report(random_outcomes(2), tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_page_beside_a_reports_numbers_is_not_taken_for_one(tmp_path, no_charts):
    written(random_outcomes(2), tmp_path)
    (tmp_path / "report.html").write_text("<p>Mine")
    with pytest.raises(InputError, match="report.html, which is not a report"):
        write_report(random_outcomes(2), tmp_path / "report.html")


def test_examples_are_short_and_cover_each_label_and_an_error():
    examples = attention_examples(with_attention(random_outcomes(300)))
    assert [e["label"] for e in examples[:3]] == ["entailment", "neutral", "contradiction"]
    assert [e["label"] == e["predicted"] for e in examples] == [True, True, True, False]
    assert all(len(e["premise"].split()) <= 12 for e in examples)
    too_long = outcomes_of(["a " * 40 + "b"], ["c"], [0], [SURE])
    assert attention_examples(with_attention(too_long)) == []


@pytest.mark.parametrize(("trees", "phrases", "cells"), [(True, 2 + 1, 5 * 3), (False, 0, 3)])
def test_attention_view_has_each_phrase_and_weight(trees, phrases, cells, tmp_path, no_charts):
    outcomes = with_attention(outcomes_of(["a b c"], ["d e"], [0], [SURE]), trees)
    (example,) = attention_examples(outcomes)
    written(outcomes, tmp_path)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8").partition("<article>")[2])
    shown = [cell["title"] for cell in page.all("td") if cell.get("class") == "weight"]
    assert shown == [f"{weight:.1%}" for row in example["weights"] for weight in row]
    assert (len(page.all("circle")), len(shown)) == (phrases, cells)


def test_the_analysis_imports_neither_tensorflow_nor_pyplot():
    code = (
        "import sys, kerasnli.analysis.metrics; assert 'scipy' not in sys.modules;"
        "import kerasnli.analysis.report, kerasnli.analysis.comparison;"
        "assert not {'tensorflow', 'matplotlib.pyplot'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
