"""Trains `shipped`'s model at a reduced size, with parses and with balanced trees.

python -m pipelines.models.control DATA EDITS WORK

Both learn, for one epoch, whether an edited pair is entailed. Only pairs whose rule settles that
are used, so no label comes from a model.
"""

import json
import random
import sys
import tomllib
from pathlib import Path

import kerasnli

LABELS = ("entailment", "not_entailment")
PAIRS = 60_000


def settled(path: Path) -> list[dict[str, str]]:
    """The pairs that are surely entailed or surely not, in a fixed random order."""
    rows = [
        {"premise": row["premise"], "hypothesis": row["hypothesis"], "label": label}
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines())
        for label, allowed in zip(LABELS, (True, False), strict=True)
        if {name == "entailment" for name in row["allowed"]} == {allowed}
    ]
    return random.Random(0).sample(rows, len(rows))


def main(data: Path, edits: Path, work: Path) -> None:
    kerasnli.tune_process()
    train, dev = settled(edits / "base.jsonl"), settled(edits / "dev.jsonl")
    settings = tomllib.loads(Path(__file__).with_name("base.toml").read_text())
    settings |= {"vectors": data / "vectors/glove.cc.300d.txt.gz", "batch_size": 128}
    for trees in ("parser", "balanced"):
        config = kerasnli.make_config(**settings | {"labels": LABELS, "trees": trees, "epochs": 1})
        pairs = kerasnli.prepare(config, train[:PAIRS], dev)
        score = kerasnli.train(config, work / trees, pairs)["best_dev_accuracy"]
        print(f"{PAIRS:,} pairs, trees {trees}: {score:.1%} of {len(dev):,}", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
