"""The tables and the plot of docs/results.md."""

from pathlib import Path

import numpy as np
import pytest

import kerasnli
from pipelines import curves, table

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


def test_curves_go_by_pairs_seen_and_a_second_seed_keeps_its_colour():
    names = ["tree", "spinn", "tree-seed-1"]
    tree, spinn, again = curves.plot(dict.fromkeys(names, record("e")), names).axes[0].lines
    assert tree.get_xydata().tolist() == [[0.25, 50], [0.5, 75]]
    assert tree.get_color() == again.get_color() != spinn.get_color()
    assert tree.get_linestyle() != again.get_linestyle()
