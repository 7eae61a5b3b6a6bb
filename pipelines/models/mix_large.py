"""Draws the claims and pairs that `large`'s stages are trained and chosen on.

python -m pipelines.models.mix_large DATA EDITS OUT [broad] [large] [fine]

DATA is the folder of CONTRIBUTING.md, and EDITS is what make_edits.py wrote. OUT gets a training
file for each stage named, and a dev file whose claims are of passages that none trains on.
`fine` also writes the two files of `rules`.
"""

import sys
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pipelines.claims import (
    bounds,
    copies,
    dialogues,
    joined,
    nested,
    public,
    quantities,
    records,
    thinned,
    thresholds,
)
from pipelines.claims.rows import YES, Row, made, sentences
from pipelines.models.mix import HELD_OUT, drawn, edited, read, write

_HELD_OUT_OF = 25  # One passage in so many.
STAGES = ("broad", "large", "fine")
# Rows in each stage. Later ones have more of MultiNLI, which a model forgets as it learns claims.
COUNTS = {
    "snli": (2500, 4000, 14_000),
    "multinli": (7000, 20_000, 50_000),
    "wanli": (2500, 6000, 13_000),
    "ragtruth, supported": (3900, 3200, 7500),
    "ragtruth, unsupported": (2700, 2700, 3200),
    "defacto": (1696, 1000, 1400),
    "cg2c": (1400, 1700, 2068),
    "wice": (278, 0, 0),
    "contractnli": (200, 100, 200),
    "fever": (3500, 3500, 10_000),
    "infotabs": (1200, 1500, 4000),
    "records": (1200, 900, 1500),
    "hours": (300, 400, 900),
    "reviews": (150, 150, 300),
    "lists": (500, 200, 600),
    "dialogues": (600, 300, 900),
    "quantities": (4000, 2000, 5000),
    "copies": (1500, 1000, 3000),
    "slips": (600, 400, 1200),
    "conjunctions": (1000, 800, 2500),
    "unrelated": (2000, 2000, 5000),
    "topics": (500, 200, 600),
    "nested": (0, 0, 2400),
    "tallies": (0, 0, 14_000),
    "rewritten": (0, 0, 5000),
    "counted": (0, 0, 800),
    "thinned": (0, 0, 3500),
}
# A short last stage, `rules`, has so many claims about thresholds, and one in so many of `fine`'s.
_THRESHOLDS, _REPEATED_OF = 2400, 16


def public_claims(data: Path, stage: int) -> dict[str, list[Row]]:
    def some(name: str, rows: list[Row]) -> list[Row]:
        return public.drawn(rows, COUNTS[name][stage], stage)

    answers = public.by_sentence(public.read(data, "ragtruth"))
    right, wrong = ([r for r in answers if (r["label"] == YES) == side] for side in (True, False))
    mixed = [*some("ragtruth, supported", right), *some("ragtruth, unsupported", wrong)]
    others = ("cg2c", "wice", "contractnli", "fever", "infotabs")
    return {
        "ragtruth": sorted(mixed, key=lambda row: row["passage"]),
        "defacto": some("defacto", public.with_corrections(public.read(data, "defacto"))),
        **{name: some(name, public.read(data, name)) for name in others},
    }


def made_rows(
    claims: dict[str, list[Row]], pairs: dict[str, list[Row]], stage: int
) -> dict[str, list[Row]]:
    prose = [row for name in ("cg2c", "defacto", "ragtruth", "wice") for row in claims[name]]
    passages = dict.fromkeys(row["passage"] for row in prose)
    articles = [found for passage in passages if len(found := sentences(passage[:2500])) > 2]
    supported = [
        row
        for name in ("cg2c", "defacto", "ragtruth")
        for row in public.drawn(claims[name], 2000)
        if row["label"] == YES
    ]
    facts = [{"premise": r["passage"], "hypothesis": r["claim"], **r} for r in claims["fever"]]
    short = [
        row for row in (*pairs["multinli"], *pairs["wanli"], *facts) if len(row["premise"]) < 200
    ]
    kinds = [[row["hypothesis"] for row in own] for own in (*pairs.values(), facts)]
    kinds += [[row["premise"] for row in pairs["multinli"]], kinds[1]]
    entailed = [row for row in short if row["label"] == YES]
    openings = [" ".join(article[n : n + 2]) for article in articles for n in (0, 1)]
    lines = [line for article in articles for line in article]
    lines += [line for row in claims["fever"] for line in sentences(row["passage"])]
    numeric = [line for line in dict.fromkeys(lines) if any(map(str.isdigit, line))]
    answers = [row for row in claims["ragtruth"] if row["label"] == YES]
    makers: dict[str, Callable] = {
        "records": records.record_claims,
        "hours": records.hours_claims,
        "reviews": records.review_claims,
        "lists": records.list_claims,
        "dialogues": dialogues.dialogue_claims,
        "quantities": quantities.quantity_claims,
        "copies": partial(copies.copied_claims, articles=articles),
        "slips": partial(copies.slipped_claim, supported=supported, articles=articles),
        "conjunctions": partial(joined.conjunction, pairs=short, entailed=entailed),
        "unrelated": partial(joined.unrelated, kinds=kinds),
        "topics": partial(joined.topic_pairs, texts=openings),
        "nested": partial(nested.nested_claims, remarks=kinds[1]),
        "tallies": bounds.tally_claims,
        "rewritten": partial(bounds.rewritten_claims, sentences=numeric),
        "counted": bounds.counted_claims,
        "thinned": partial(thinned.thinned_claim, supported=answers),
    }
    return {
        name: made(maker, COUNTS[name][stage], seed=name * (stage + 1))
        for name, maker in makers.items()
        if COUNTS[name][stage]
    }


def write_stage(data: Path, edits: Path, out: Path, run: str) -> None:
    stage = STAGES.index(run)
    pairs = {
        name: drawn(read(data / name / "train.jsonl.gz"), COUNTS[name][stage], stage)
        for name in ("snli", "multinli")
    }
    wanli, start = drawn(read(data / "other/wanli_train.jsonl.gz")), sum(COUNTS["wanli"][:stage])
    pairs["wanli"] = (2 * wanli[HELD_OUT:])[start:][: COUNTS["wanli"][stage]]
    claims, dev = public_claims(data, stage), []
    for name, rows in claims.items():
        held = [zlib.crc32(row["passage"].encode()) % _HELD_OUT_OF == 0 for row in rows]
        claims[name] = [row for row, is_held in zip(rows, held, strict=True) if not is_held]
        dev += [row for row, is_held in zip(rows, held, strict=True) if is_held]
    parts = {**pairs, "edits": edited(edits / f"{run}.jsonl"), **claims}
    parts |= made_rows(claims, pairs, stage)
    for name, rows in parts.items():
        print(f"{name}: {len(rows):,}, {sum(row['label'] == YES for row in rows):,} entailed")
    out.mkdir(parents=True, exist_ok=True)
    write(out / f"{run}.jsonl", *parts.values())
    pairs_dev = drawn(read(data / "multinli/dev_matched.jsonl.gz"), 1000)
    write(out / f"{run}-dev.jsonl", dev, pairs_dev, drawn(edited(edits / "dev.jsonl"), 500))
    if run == STAGES[-1]:
        rules = made(thresholds.threshold_claims, _THRESHOLDS + 100, seed="thresholds")
        repeated = (public.drawn(rows, len(rows) // _REPEATED_OF) for rows in parts.values())
        write(out / "rules.jsonl", rules[:_THRESHOLDS], *repeated)
        write(out / "rules-dev.jsonl", rules[_THRESHOLDS:], pairs_dev[:200])


if __name__ == "__main__":
    for run in sys.argv[4:]:
        write_stage(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), run)
