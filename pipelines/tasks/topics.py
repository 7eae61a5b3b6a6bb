"""Scores `classify`.

python pipelines/tasks/topics.py RUN DATA [choose]

With "choose", it compares methods on MultiNLI's genres and on topics.tsv, whose texts and labels
a language model wrote. Otherwise it scores today's method on AG News.
"""

import csv
import gzip
import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import kerasnli
from kerasnli.tasks import zero_shot

# Slate's genre has no one topic.
GENRES = {"fiction": "fiction", "government": "government", "travel": "travel"}
VAGUE = ("life", "society", "events")  # Wrong for every text, but readily entailed.
TEMPLATES = [zero_shot.TEMPLATE, "The topic is {}.", "This is about {}.", "It concerns {}."]


def sets_to_choose_on(data: Path) -> dict[str, list[tuple[str, str]]]:
    """Texts with their labels. A genre's text is two premises, for about a news item's length."""
    premises = defaultdict(list)
    for pair in kerasnli.read_pairs(data / "multinli/dev_matched.jsonl.gz", keep_fields=True).pairs:
        premises[(pair.fields or {})["genre"]].append(pair.premise)
    draw = random.Random(0).sample
    genres = [
        (" ".join(draw(premises[g], 2)), name) for g, name in GENRES.items() for _ in range(150)
    ]
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        topics = [(row["text"], row["topic"]) for row in csv.DictReader(file, delimiter="\t")]
    return {"genres": genres, "topics": topics, "topics beside vague labels": topics}


def choose(run: kerasnli.Run, data: Path) -> None:
    """Prints the accuracy for each template and for their mean, by the share of correction."""
    for name, rows in sets_to_choose_on(data).items():
        texts, truth = zip(*rows, strict=True)
        labels, odds = np.unique([*truth, *(VAGUE if "vague" in name else ())]), {}
        for template in TEMPLATES:
            log_odds = zero_shot.ZeroShot(labels, template, False).log_odds
            own = np.array([parts.mean(axis=0) for parts in log_odds(run, texts)])
            empty = np.mean(list(log_odds(run, zero_shot.EMPTY_TEXTS)), axis=(0, 1))
            odds[template] = np.array([own - share * empty for share in (0, 0.25, 0.5, 0.75, 1)])
        odds["their mean"] = np.mean(list(odds.values()), axis=0)
        for template, scores in odds.items():
            print(name, template, (100 * (labels[scores.argmax(2)] == truth).mean(1)).round(1))


def main(name: str, data: str, choosing: str = "") -> None:
    kerasnli.tune_process()
    run = kerasnli.load(name)
    if choosing:
        return choose(run, Path(data))
    with gzip.open(Path(data, "other/ag_news.jsonl.gz"), "rt", encoding="utf-8") as file:
        texts, truth = zip(
            *((row["text"], row["topic"]) for row in map(json.loads, file)), strict=True
        )
    found = [answer.label for answer in run.classify(texts, sorted(set(truth)))]
    print(
        f"AG News, {len(texts)} items, {sorted(set(truth))}: {np.mean(np.equal(found, truth)):.1%}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
