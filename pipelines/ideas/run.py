"""Trains each idea and its baseline with two seeds, and prints their table for docs/results.md.

python -m pipelines.ideas.run DATA WORK results/ideas [NAME ...]

A run that has a record is not trained again. "dependency" needs a parser in WORK/parser.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import kerasnli
from kerasnli import cli
from kerasnli.analysis.breakdown import by_kind
from kerasnli.analysis.comparison import compare
from kerasnli.readers.pairs import Pair
from kerasnli.storage import manifest
from pipelines import table

SEEDS = 0, 1
_DEEP = "--model deep-tree --tracker-units 24"
FLAGS = {
    "tree": "--model tree",
    "drop-overlap": "--model tree --drop-overlap",
    "latent-tree": "--model latent-tree",
    "dependency": "--model tree --trees parser --parser {work}/parser",
    "two-layers": _DEEP,
    "all-tracked": f"{_DEEP} --track-all-layers",
    "three-layers": f"{_DEEP} --num-layers 3",
}
# Each averages a `tree` with a run of the other seed, so that the two differ only in their trees.
AVERAGES = {"tree+tree": "tree", "tree+dependency": "dependency"}
BASELINES = {
    "drop-overlap": "tree",
    "all-tracked": "two-layers",
    "three-layers": "two-layers",
    "dependency": "tree",
    "tree+dependency": "tree+tree",
    "latent-tree": "tree",
}


def trained(name: str, seed: int, data: Path, work: Path) -> Path:
    folder = work / f"{name}-{seed}"
    if not (folder / manifest.SUMMARY).exists():
        flags = [flag.format(work=work) for flag in FLAGS[name].split()]
        for flag, file in (("train", "snli/train.jsonl"), ("dev", "snli/dev.jsonl")):
            flags += [f"--{flag}", f"{data}/{file}.gz"]
        flags += ["--vectors", f"{data}/vectors/glove.cc.300d.txt.gz", "--seed", str(seed)]
        recipe = Path(__file__).with_name("small.toml")
        if status := cli.main(["train", str(recipe), *flags, "--out", str(folder)]):
            sys.exit(status)
    return folder


def record(name: str, seed: int, data: Path, work: Path) -> dict[str, Any]:
    """The labels that a run, or the mean of two, gives dev."""
    parts = [("tree", seed), (AVERAGES[name], 1 - seed)] if name in AVERAGES else [(name, seed)]
    folders = [trained(*part, data, work) for part in parts]
    dev, runs = kerasnli.read_pairs(data / "snli/dev.jsonl.gz"), map(kerasnli.load, folders)
    votes = np.sum([run.probabilities(run.preprocessor.encode(dev)) for run in runs], axis=0)
    return {
        "summaries": [manifest.read_json(folder, manifest.SUMMARY) for folder in folders],
        "predicted": "".join(kerasnli.LABELS[label][0] for label in votes.argmax(axis=1)),
    }


def print_ideas(records: table.Records, pairs: list[Pair]) -> None:
    labels, rows = np.array([pair.label for pair in pairs]), []
    for name, baseline in BASELINES.items():
        both = [(f"{name}-{seed}", f"{baseline}-{seed}") for seed in SEEDS]
        if not all(key in records for keys in both for key in keys):
            continue
        found = np.array([[table.predicted(records[key]) for key in keys] for keys in both])
        gains = [compare(labels, {"old": b, "new": a})["comparisons"]["new"] for a, b in found]
        kinds = [[by_kind(table.outcomes(pairs, each)) for each in seed] for seed in found]
        hard = [[each["high_overlap_not_entailed"]["accuracy"] for each in seed] for seed in kinds]
        means = (found == labels).mean(axis=(0, 2)), np.mean(hard, axis=0)
        dev, overlap = (f"{100 * ours:.1f} against {100 * theirs:.1f}" for ours, theirs in means)
        paired = (table.percent(gain["difference"], gain["interval"], "+.1f") for gain in gains)
        rows.append([f"`{name}`", f"`{baseline}`", dev, *paired, overlap])
    head = ["Run", "Baseline", "Dev", *(f"Gain, seed {seed}" for seed in SEEDS)]
    table.print_table([*head, "High overlap, not entailed"], rows)


def main(data: Path, work: Path, records: Path, names: list[str]) -> None:
    records.mkdir(exist_ok=True)
    for name in names or [*FLAGS, *AVERAGES]:
        for seed in SEEDS:
            if not (path := records / f"{name}-{seed}.json").exists():
                path.write_text(json.dumps(record(name, seed, data, work)) + "\n")
    print_ideas(table.read_records(records), kerasnli.read_pairs(data / "snli/dev.jsonl.gz").pairs)


if __name__ == "__main__":
    kerasnli.tune_process()
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
