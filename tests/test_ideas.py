"""The scripts of the papers' open questions."""

from pathlib import Path

import pytest

import kerasnli
from kerasnli.text.trees import format_tree, read_tree
from pipelines import table
from pipelines.ideas import agreement, dependency_trees, run

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "words, heads, tree",
    [
        ("Hello", [0], "Hello"),
        (
            "the old otter ate a fig .",
            [3, 3, 4, 0, 6, 4, 4],
            "( ( the ( old otter ) ) ( ( ate ( a fig ) ) . ) )",
        ),
        ("a talk began on figs", [2, 3, 0, 5, 2], "( ( a talk ) ( began ( on figs ) ) )"),
        ("it ran it fell", [2, 0, 4, 0], "( it ( ran ( it fell ) ) )"),
    ],
)
def test_a_head_takes_its_dependents_one_by_one_though_arcs_cross_or_roots_are_two(
    words, heads, tree
):
    steps = dependency_trees.transitions([head - 1 for head in heads])
    assert format_tree(words.split(), steps) == tree


def conllu(*rows):
    return "".join(f"{n}\t{word}\t_\t_\t_\t_\t{head}\t_\t_\t_\r\n" for n, word, head in rows)


def test_a_treebank_becomes_a_file_of_parses(tmp_path):
    first = conllu(
        ("1-2", "Don't", "_"), (1, "Do", 3), (2, "n't", 3), (3, "go", 0), ("3.1", "x", "_")
    )
    (tmp_path / "t.conllu").write_text(
        f"# a comment\n{first}\n\n{conllu((1, '(', 2), (2, 'No', 0))}"
    )
    dependency_trees.main([str(tmp_path / "t.conllu"), str(tmp_path / "t.jsonl")])
    pairs = kerasnli.read_pairs(tmp_path / "t.jsonl", labelled=False).pairs
    assert [pair.premise_parse for pair in pairs] == ["( Do ( n't go ) )", "( -LRB- No )"]


@pytest.mark.parametrize("head, cause", [(1, "leads to no root"), (9, "no root"), ("_", "lacks a")])
def test_a_broken_treebank_is_refused(tmp_path, capsys, head, cause):
    (tmp_path / "t.conllu").write_text(conllu((1, "a", 2), (2, "b", head)))
    with pytest.raises(SystemExit):
        dependency_trees.main([str(tmp_path / "t.conllu"), str(tmp_path / "t.jsonl")])
    assert cause in capsys.readouterr().err and not (tmp_path / "t.jsonl").exists()


def test_agreement_leaves_out_brackets_that_were_read_as_words():
    true = read_tree("( ( not a ) ( or b ) )")
    found = (
        read_tree("( ( -LRB- ( ( not a ) -RRB- ) ) ( or b ) )"),
        read_tree("( ( ( not a ) or ) b )"),
    )
    assert [agreement.bracket_f1([tree], [true]) for tree in found] == [100, 50]


def test_the_page_has_the_table_of_the_records(real_data, capsys):
    dev = kerasnli.read_pairs(real_data / "snli/dev.jsonl.gz").pairs
    run.print_ideas(table.read_records(ROOT / "results" / "ideas"), dev)
    printed = capsys.readouterr().out
    assert "`drop-overlap`" in printed and printed in (ROOT / "docs" / "results.md").read_text()
