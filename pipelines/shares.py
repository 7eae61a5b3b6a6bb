"""Writes a share of a file's pairs, split by premise. A smaller share lies inside a larger one.

python pipelines/shares.py TRAIN 0.25 quarter.jsonl
"""

import json
import random
import sys

import kerasnli


def main(source: str, share: str, out: str) -> None:
    pairs = kerasnli.read_pairs(source)
    premises = list(dict.fromkeys(pair.premise for pair in pairs.pairs))
    random.Random(0).shuffle(premises)
    kept = set(premises[: round(float(share) * len(premises))])
    with open(out, "x", encoding="utf-8") as file:
        for pair in pairs.pairs:
            if pair.premise in kept:
                row = {"premise": pair.premise, "hypothesis": pair.hypothesis}
                print(json.dumps({**row, "label": pairs.labels[pair.label]}), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
