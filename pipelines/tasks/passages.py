"""Scores `check` on passages that are made by joining MultiNLI's premises.

python pipelines/tasks/passages.py RUN DEV_MATCHED [choose]

A passage's premises are of one genre, and each has one hypothesis as a claim. With "choose", it
compares rules on one half of the premises. Otherwise it scores today's rule on the other half.
"""

import itertools
import random
import sys
from collections import defaultdict

import numpy as np

import kerasnli
from kerasnli.readers.pairs import Pair
from kerasnli.tasks import checking

CLAIMS = 1000
RULES = [
    checking.Rule(*values)
    for values in itertools.product(
        (0, 0.1, 0.2, 0.4, 0.8), (0, 0.1, 0.2, 0.4), (-0.02, -0.05, -0.1, -0.2), (0.01, 0.2, 0.4)
    )
]


def passages(path: str, half: int, size: int) -> list[tuple[str, Pair]]:
    """Pairs with distinct premises, each with a passage that has its premise among `size`."""
    pairs = kerasnli.read_pairs(path, keep_fields=True).pairs
    random.Random(0).shuffle(pairs)
    genres = defaultdict(list)
    for pair in list({pair.premise: pair for pair in pairs}.values())[half::2]:
        genres[(pair.fields or {})["genre"]].append(pair)
    share, rows = CLAIMS // len(genres), []
    for group in (g[at : at + size] for g in genres.values() for at in range(0, share, size)):
        passage = " ".join(pair.premise for pair in group)
        rows += [(passage, pair) for pair in group]
    return rows


def main(name: str, path: str, choose: str = "") -> None:
    kerasnli.tune_process()
    run = kerasnli.load(name)
    for size in (10,) if choose else (10, 100):
        rows = passages(path, 0 if choose else 1, size)
        truth = np.array([kerasnli.LABELS[pair.label or 0] for _, pair in rows])
        alone = run.predict([p.premise for _, p in rows], [p.hypothesis for _, p in rows])
        weighed = list(checking.weighed(run, (((text,), p.hypothesis) for text, p in rows)))
        scores = {}
        for rule in RULES if choose else [checking.RULE]:
            found = [checking.verdict_on(*row, run.labels, rule).label for row in weighed]
            scores[rule] = np.mean(found == truth)
        print(f"{size} premises, {len(rows)} claims")
        print(f"  alone: {np.mean([answer.label for answer in alone] == truth):.1%}")
        for rule in sorted(scores, key=scores.__getitem__, reverse=True)[:10]:
            print(f"  {rule}: {scores[rule]:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
