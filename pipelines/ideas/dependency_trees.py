"""Turns dependency parses into binary trees, in a file that `kerasnli train-parser` learns from.

python -m pipelines.ideas.dependency_trees treebank.conllu trees.jsonl
python -m pipelines.ideas.dependency_trees pairs.jsonl trees.jsonl --spacy en_core_web_sm

A head takes its dependents one by one, the nearest first: those after it, then those before it.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import kerasnli
from kerasnli.constants import REDUCE, SHIFT
from kerasnli.text.trees import format_tree

ROOT = -1
Parsed = tuple[Sequence[str], Sequence[int]]  # The words, and the index of each one's head.
_AS_WRITTEN = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"', "''": '"'}


def transitions(heads: Sequence[int]) -> list[int]:
    """Where arcs cross, each unbroken run of a dependent's words is taken by itself."""
    paths = [_path(heads, word) for word in range(len(heads))]

    def build(words: list[int]) -> list[int]:
        head = min(words, key=lambda word: len(paths[word]))

        def branch(word: int) -> int:
            return next(step for step in paths[word] if step not in paths[head])

        def phrases(side: list[int]) -> list[list[int]]:
            return [build(list(run)) for _, run in groupby(side, branch)]

        before, after = phrases(words[: head - words[0]]), phrases(words[head - words[0] + 1 :])
        steps = [*(step for phrase in before for step in phrase), SHIFT]
        steps += [step for phrase in after for step in (*phrase, REDUCE)]
        return steps + [REDUCE] * len(before)

    return build(list(range(len(heads))))


def _path(heads: Sequence[int], word: int) -> list[int]:
    """The words from the root down to this one."""
    path = [word]
    while (head := heads[path[0]]) != ROOT:
        if head in path or not 0 <= head < len(heads):
            raise ValueError(f"word {path[0] + 1} has a head that leads to no root")
        path.insert(0, head)
    return path


def from_conllu(path: Path) -> Iterator[Parsed]:
    """Comments, tokens of several words and empty nodes are left out."""
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    for _, block in groupby(lines, lambda line: not line.strip()):
        if rows := [row for row in (line.split("\t") for line in block) if row[0].isdigit()]:
            if not all(len(row) > 6 and row[6].isdigit() for row in rows):
                raise ValueError(f'the sentence that starts "{rows[0][1]}" lacks a head')
            yield [row[1].replace(" ", "\xa0") for row in rows], [int(row[6]) - 1 for row in rows]


def from_spacy(path: Path, model: str) -> Iterator[Parsed]:
    """Parses a pair file's distinct sentences, in our own tokens."""
    import spacy

    from kerasnli.data.sentences import analyse
    from kerasnli.text.tree_source import TreeSource

    pairs = kerasnli.read_pairs(path, labelled=False).pairs
    texts = list(dict.fromkeys(text for p in pairs for text in (p.premise, p.hypothesis)))
    table = analyse([], texts, TreeSource("right"))
    sentences = [table.tree(index).tokens for index in table.lengths.nonzero()[0].tolist()]
    nlp = spacy.load(model, enable=["tok2vec", "parser"])
    documents = (
        spacy.tokens.Doc(
            nlp.vocab,
            [_AS_WRITTEN.get(word, word) for word in words],
            sent_starts=[n == 0 for n in range(len(words))],
        )
        for words in sentences
    )
    for words, parsed in zip(sentences, nlp.pipe(documents), strict=True):
        yield words, [ROOT if word.head == word else word.head.i for word in parsed]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="CoNLL-U, or with --spacy a file of pairs")
    parser.add_argument("out", type=Path, help="a new file")
    parser.add_argument("--spacy", metavar="MODEL", help="its name or its folder")
    args = parser.parse_args(arguments)
    parsed = from_spacy(args.source, args.spacy) if args.spacy else from_conllu(args.source)
    try:
        trees = [(" ".join(words), format_tree(words, transitions(h))) for words, h in parsed]
    except (OSError, ValueError) as error:
        parser.error(f"{args.source}: {error}")
    with args.out.open("x", encoding="utf-8") as file:
        for text, tree in trees:
            row = {"premise": text, "hypothesis": text, "premise_binary_parse": tree}
            print(json.dumps(row), file=file)


if __name__ == "__main__":
    main()
