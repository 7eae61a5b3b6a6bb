"""Prints how far a run's own trees agree with a file's parses, beside trees of fixed shapes.

python -m pipelines.ideas.agreement RUN PAIRS

The figure is unlabelled bracket F1, without single words and whole sentences. Brackets that the run
reads as words, and the parses do not, are left out of its phrases.
"""

import sys
from itertools import accumulate

import kerasnli
from kerasnli.text.trees import Tree, read_tree, spans

_BRACKETS = ("-LRB-", "-RRB-")


def phrases(tree: Tree) -> set[tuple[int, int]]:
    """Its spans, counted in the words that are no brackets."""
    before = [0, *accumulate(word not in _BRACKETS for word in tree.tokens)]
    found = {(before[start], before[end]) for start, end in spans(tree.transitions)}
    return {(start, end) for start, end in found if 1 < end - start < before[-1]}


def bracket_f1(found: list[Tree], true: list[Tree]) -> float:
    both = [(phrases(ours), phrases(theirs)) for ours, theirs in zip(found, true, strict=True)]
    return 200 * sum(len(a & b) for a, b in both) / sum(len(a) + len(b) for a, b in both)


def main(name: str, path: str) -> None:
    kerasnli.tune_process()
    from kerasnli.data.sentences import analyse
    from kerasnli.text.tree_source import FIXED_SHAPES, TreeSource

    run = kerasnli.load(name)
    pairs = kerasnli.read_pairs(path, run.config.reading).pairs
    given = {p.premise: p.premise_parse for p in pairs}
    given |= {p.hypothesis: p.hypothesis_parse for p in pairs}
    true = {text: read_tree(parse) for text, parse in given.items() if parse}
    found = {name: list(map(read_tree, run.parse(list(true))))}
    for shape in FIXED_SHAPES:
        found[shape] = list(map(analyse([], list(true), TreeSource(shape)).tree, range(len(true))))
    for source, trees in found.items():
        print(f"{source}: {bracket_f1(trees, list(true.values())):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
