"""Draws the pairs that the head of `large` is trained and chosen on.

python pipelines/large/mix.py DATA EDITS OUT

DATA is the folder of docs/development.md, and EDITS holds the edited pairs, as train.jsonl and
dev.jsonl. OUT gets files of the same two names.
"""

import json
import random
import sys
from pathlib import Path

import kerasnli
from kerasnli.data.pairs import Pair

HELD_OUT = 1000  # Of WANLI, whose own test set is not used.


def drawn(path: Path, count: int | None = None) -> list[Pair]:
    """Some of a file's pairs, or all, in a random order that is the same each time."""
    pairs = kerasnli.read_pairs(path).pairs
    random.Random(0).shuffle(pairs)
    return pairs[:count]


def main(data: Path, edits: Path, out: Path) -> None:
    wanli = drawn(data / "other/wanli_train.jsonl.gz")
    parts = {
        "train": [
            *wanli[HELD_OUT:],
            *drawn(data / "multinli/train.jsonl.gz", 14_000),
            *drawn(data / "snli/train.jsonl.gz", 6000),
            *drawn(edits / "train.jsonl"),
        ],
        "dev": [
            *wanli[:HELD_OUT],
            *drawn(data / "multinli/dev_matched.jsonl.gz", 2000),
            *drawn(data / "snli/dev.jsonl.gz", 1000),
            *drawn(edits / "dev.jsonl", 1000),
        ],
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, pairs in parts.items():
        with (out / f"{name}.jsonl").open("w", encoding="utf-8") as file:
            for pair in pairs:
                label = kerasnli.LABELS[pair.label or 0]
                row = {"premise": pair.premise, "hypothesis": pair.hypothesis, "label": label}
                print(json.dumps(row), file=file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
