"""The tables and the plot of docs/results.md."""

import json
from pathlib import Path

import numpy as np
import pytest

import kerasnli
from pipelines import curves, scaling, table

ROOT = Path(__file__).parents[1]


def record(predicted, **changes):
    config = {"train": "a.jsonl", "vectors": "none", "epochs": 2, "max_steps": None, **changes}
    return {
        "config": config,
        "dev": {"predicted": predicted},
        "summary": {"train_pairs": 250_000},
        "history": [{"epoch": 1.0, "dev_accuracy": 0.5}, {"epoch": 2.0, "dev_accuracy": 0.75}],
    }


@pytest.mark.parametrize(
    "change", [{"epochs": 3}, {"vectors": "glove.6B.100d"}, {"max_steps": 9}, {"train": "b.jsonl"}]
)
def test_only_runs_of_equal_budget_are_compared(change, capsys):
    records = {
        "lstm": record("eeee"),
        "tree": record("enee"),
        "match-lstm": record("ence", **change),
    }
    table.print_gains(records, np.array([0, 1, 2, 0]))
    (row,) = capsys.readouterr().out.strip().splitlines()[2:]
    assert row.startswith("| `tree` | `lstm` | +25.0 ")


def test_the_papers_gain_is_on_dev_unless_they_lack_that():
    assert table.papers_gain("deep-tree", "spinn") == "-0.8"
    assert table.papers_gain("spinn", "tree") == "+2.3 on test"


def test_the_page_has_the_comparisons_of_the_records(real_data, capsys):
    dev = kerasnli.read_pairs(real_data / "snli/dev.jsonl.gz").pairs
    table.print_tables(dev, ROOT / "results")
    tables = capsys.readouterr().out.strip().split("\n\n")
    page = (ROOT / "docs" / "results.md").read_text()
    assert len(tables) == 5 and [each for each in tables if each not in page] == []


def test_the_page_has_the_scores_of_the_records(capsys):
    records = table.read_records(ROOT / "results")
    table.print_scores(records)
    printed = capsys.readouterr().out
    assert printed.count("\n| `") == len(records) >= len(table.PAPERS)
    page = (ROOT / "docs" / "results.md").read_text()
    assert [line for line in printed.splitlines() if line not in page] == []


def test_the_page_has_the_line_through_the_shares(capsys):
    scaling.print_points(scaling.read_points(ROOT / "results"))
    assert capsys.readouterr().out.strip() in (ROOT / "docs" / "results.md").read_text()


def test_curves_go_by_pairs_seen_and_a_second_seed_keeps_its_colour():
    names = ["tree", "spinn", "tree-seed-1"]
    tree, spinn, again = curves.plot(dict.fromkeys(names, record("e")), names).axes[0].lines
    assert tree.get_xydata().tolist() == [[0.25, 50], [0.5, 75]]
    assert tree.get_color() == again.get_color() != spinn.get_color()
    assert tree.get_linestyle() != again.get_linestyle()


def test_a_line_through_the_shares_is_extended_to_all_of_snli(tmp_path, capsys):
    (tmp_path / "shares").mkdir()
    for name, start in (("lstm", 0.70), ("spinn", 0.60)):
        for doublings, file in enumerate((f"shares/{name}-4", f"shares/{name}-2", name)):
            record = {
                "config": {"model": name},
                "summary": {"train_pairs": 34_335 << doublings},  # A 16th of SNLI, and up.
                "dev": {"accuracy": start + 0.02 * doublings},
            }
            (tmp_path / f"{file}.json").write_text(json.dumps(record))
    points = scaling.read_points(tmp_path)
    scaling.print_points(points)
    assert "| `spinn` | 60.0 | 62.0 | 64.0 | 2.0 | 68.0 | 84.8 |" in capsys.readouterr().out
    dots, line, paper = scaling.plot(points).axes[0].lines[:3]
    assert list(dots.get_ydata()) == pytest.approx([72, 70, 74])
    assert line.get_xydata()[-1] == pytest.approx([549_367, 78], abs=0.01)
    assert paper.get_xydata().tolist() == [[549_367, 82.4]]
