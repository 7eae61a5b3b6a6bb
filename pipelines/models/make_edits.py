"""Makes the edited pairs that the package's two models learn from, and are scored on.

python -m pipelines.models.make_edits DATA PARSER OUT [broad] [large] [fine] [base] [shipped]

DATA is the folder of CONTRIBUTING.md. OUT gets dev.jsonl, made from dev sentences, and
a file for each run named, made from training sentences. Where a rule leaves the label open, the
checkpoint behind `large` chooses it for dev and for `large`'s stages. For the others,
`--teacher` will.
"""

import json
import random
import sys
from pathlib import Path

import kerasnli
from kerasnli.readers.pairs import Pair, PairSet
from pipelines.edits import KINDS, EditedPair, Material, WordNet, label_with, make_pairs

TRAIN = {"multinli/train.jsonl.gz": 70_000, "snli/train.jsonl.gz": 40_000}  # Pairs to edit.
DEV = {"multinli/dev_matched.jsonl.gz": 10_000, "snli/dev.jsonl.gz": 10_000}

# Syntax needs most pairs. The checkpoint knows words and numbers, and only `shipped` must learn.
_SYNTAX = ("roles", "passive", "modifiers", "relatives", "complements", "conditionals")
COUNTS = {
    "dev": dict.fromkeys(KINDS, 400),
    "broad": dict.fromkeys(KINDS, 1100) | dict.fromkeys(_SYNTAX, 2400) | {"pairings": 400},
    # Each later stage has most of what the one before gets wrong.
    "large": {kind: 500 for kind in KINDS if kind != "pairings"}
    | {"quantifiers": 3000, "near words": 3000, "rare words": 2000}
    | {"complements": 1200, "copies": 1000},
    "fine": {kind: 700 for kind in KINDS if kind != "pairings"}
    | dict.fromkeys(_SYNTAX, 1500)
    | {"quantifiers": 2500, "near words": 3500, "rare words": 5000, "copies": 1500},
    "base": dict.fromkeys(KINDS, 6000)
    | dict.fromkeys(_SYNTAX, 11_000)
    | {"near words": 40_000, "pairings": 16_000, "negation": 8000},
    # `shipped` goes on from `base`: much of what that gets wrong, and a reminder of the rest.
    "shipped": dict.fromkeys(KINDS, 2500)
    | dict.fromkeys(_SYNTAX, 4000)
    | {"numbers": 60_000, "near words": 36_000, "pairings": 6000},
}
SEEDS = {"broad": 1, "base": 2, "shipped": 3, "large": 4, "fine": 5}


def material(data: Path, counts: dict[str, int], parser: str) -> Material:
    """The parsed sentences of some pairs of each file."""
    from kerasnli.data.corpus import build_corpus
    from kerasnli.text.tree_source import TreeSource

    pairs: list[Pair] = []
    for name, count in counts.items():
        read = kerasnli.read_pairs(data / name).pairs
        pairs += random.Random(0).sample(read, min(count, len(read)))
    table = build_corpus(PairSet(pairs), TreeSource("parser", parser), cache=True).sentences
    return Material(map(table.tree, range(len(table.starts) - 1)), WordNet())


def by_checkpoint(premises: list[str], hypotheses: list[str]) -> list[dict[str, float]]:
    """The checkpoint's probabilities, which an untrained head leaves as they are."""
    from kerasnli.models.policy import has_bfloat16

    precision = "bfloat16" if has_bfloat16() else "float32"
    config = kerasnli.make_config("tree-deberta", trees="right", units=2, precision=precision)
    two = [("a", "b", "entailment"), ("c", "d", "neutral"), ("e", "f", "contradiction")]
    data = kerasnli.prepare(config, two, two)
    run = kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor)
    return [answer.probabilities for answer in run.predict(premises, hypotheses)]


def write(pairs: list[EditedPair], path: Path) -> None:
    """Writes pairs as JSON Lines, with their kind and what their label rests on."""
    with path.open("w", encoding="utf-8") as file:
        for pair in pairs:
            print(json.dumps({**vars(pair), "by": pair.labelled_by}), file=file)


def main(data: str, parser: str, out: str, *names: str) -> None:
    kerasnli.tune_process()
    Path(out).mkdir(parents=True, exist_ok=True)
    dev = make_pairs(material(Path(data), DEV, parser), COUNTS["dev"])
    write(label_with(by_checkpoint, dev), Path(out, "dev.jsonl"))
    held_out = {(pair.premise, pair.hypothesis) for pair in dev}
    sentences = material(Path(data), TRAIN, parser)
    for name in names:
        made = make_pairs(sentences, COUNTS[name], SEEDS[name])
        made = [pair for pair in made if (pair.premise, pair.hypothesis) not in held_out]
        labelled = made if name in ("base", "shipped") else label_with(by_checkpoint, made)
        write(labelled, Path(out, f"{name}.jsonl"))


if __name__ == "__main__":
    main(*sys.argv[1:])
