"""Draws the pairs that `shipped`'s two stages are trained and chosen on.

python -m pipelines.models.mix DATA EDITS OUT [base] [shipped]

DATA is the folder of CONTRIBUTING.md, and EDITS is what make_edits.py wrote. OUT gets a
training file and a dev file for each run named, and the two dev files that calibrate `shipped`.
"""

import json
import random
import sys
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import kerasnli

Row = dict[str, str | None]

HELD_OUT = 1000  # Of WANLI, whose own test set is not used.


def read(path: Path) -> list[Row]:
    """A corpus's labelled pairs, without their parses."""
    return [
        {"premise": p.premise, "hypothesis": p.hypothesis, "label": kerasnli.LABELS[p.label or 0]}
        for p in kerasnli.read_pairs(path).pairs
    ]


def edited(path: Path) -> list[Row]:
    """The edited pairs. Some have no label."""
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [{name: row[name] for name in ("premise", "hypothesis", "label")} for row in rows]


def drawn(rows: list[Row], count: int | None = None, seed: int = 0) -> list[Row]:
    """Some of the rows, or all, in a random order that is the same each time."""
    return random.Random(seed).sample(rows, count or len(rows))


def turned(rows: list[Row]) -> list[Row]:
    """New pairs for the teacher to label: two hypotheses of a premise, or a pair in reverse."""
    made: list[Row] = []
    for premise, group in groupby(sorted(rows, key=str), lambda row: row["premise"]):
        first, *others = (row["hypothesis"] for row in drawn(list(group)))
        made += [{"premise": first, "hypothesis": other, "label": None} for other in others]
        if len((premise or "").split()) <= 16:
            made.append({"premise": first, "hypothesis": premise, "label": None})
    return made


def write(path: Path, *parts: Iterable[Row]) -> None:
    """Writes the parts one after another, as JSON Lines."""
    path.write_text("".join(json.dumps(row) + "\n" for part in parts for row in part))


def main(data: Path, edits: Path, out: Path, *, names: list[str]) -> None:
    snli, multinli = (read(data / name / "train.jsonl.gz") for name in ("snli", "multinli"))
    wanli = drawn(read(data / "other/wanli_train.jsonl.gz"))
    snli_dev, edits_dev = read(data / "snli/dev.jsonl.gz"), edited(edits / "dev.jsonl")
    multinli_dev = read(data / "multinli/dev_matched.jsonl.gz")
    out.mkdir(parents=True, exist_ok=True)
    dev = drawn(multinli_dev, 5000), drawn(snli_dev, 3000)
    if "base" in names:
        new = edited(edits / "base.jsonl"), drawn(turned(multinli), 5000)
        write(out / "base.jsonl", snli, multinli, wanli, *new)
        write(out / "base-dev.jsonl", *dev)
    if "shipped" in names:
        write(out / "shipped.jsonl", snli, multinli, wanli, edited(edits / "shipped.jsonl"))
        write(out / "multinli-dev.jsonl", dev[0])
        write(out / "snli-dev.jsonl", dev[1])
        write(out / "shipped-dev.jsonl", *dev, drawn(edits_dev, 2000))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), names=sys.argv[4:])
