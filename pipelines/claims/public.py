"""Claims from the public training sets."""

import difflib
import gzip
import json
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np

from kerasnli.tasks.statements import statements
from pipelines.claims.rows import NOT_YES, YES, Row


def read(data: Path, name: str) -> list[Row]:
    """The rows of a training file in `grounding/`."""
    with gzip.open(data / f"grounding/train_{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [
        {"spans": [], **row} | {"label": YES if row["label"] == "supported" else row["label"]}
        for row in rows
    ]


def drawn(rows: list[Row], count: int, seed: int = 0) -> list[Row]:
    """Some of the rows, the same each time. They keep their order, so a passage's stay together."""
    numbers = Random(seed).sample(range(len(rows)), min(count, len(rows)))
    return [rows[n] for n in sorted(numbers)]


def _rough_sizes(texts: Sequence[str]) -> np.ndarray:
    return np.array([len(text) // 4 for text in texts], int)


def by_sentence(answers: list[Row]) -> list[Row]:
    """Each sentence of whole answers, as `check` reads it, so that sentences can be drawn."""
    rows = []
    for answer in answers:
        for each in statements(answer["claim"], _rough_sizes, 250):
            if each.readings:
                spans = each.within_reading(answer["spans"])
                found = {"claim": each.readings[0], "label": NOT_YES if spans else YES}
                rows.append({"passage": answer["passage"], **found, "spans": spans})
    return rows


def with_corrections(summaries: list[Row]) -> list[Row]:
    """Gives a wrong summary of DeFacto the spans in which the corrected one after it differs."""
    for first, second in pairwise(summaries):
        if second["kind"] == "corrected" and first["passage"] == second["passage"]:
            old, new = (list(re.finditer(r"\w+", each["claim"])) for each in (first, second))
            before, after = ([word[0].lower() for word in words] for words in (old, new))
            matcher = difflib.SequenceMatcher(None, before, after)
            first["spans"] = [
                [old[start].start(), old[end - 1].end()]
                for change, start, end, _, _ in matcher.get_opcodes()
                if change != "equal" and start < end
            ]
    return summaries
