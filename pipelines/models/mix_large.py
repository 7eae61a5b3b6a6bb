"""Draws the claims and pairs that `large` is trained and chosen on.

python -m pipelines.models.mix_large DATA EDITS OUT

DATA is the folder of CONTRIBUTING.md, and EDITS is what make_edits.py wrote. OUT gets large.jsonl,
and large-dev.jsonl, whose claims are of passages that are held out from the training files.
"""

import sys
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pipelines.claims import copies, dialogues, joined, public, quantities, records
from pipelines.claims.rows import YES, Row, made, sentences
from pipelines.models.mix import HELD_OUT, drawn, edited, read, write

_HELD_OUT_OF = 25  # One passage in so many.


def public_claims(data: Path) -> dict[str, list[Row]]:
    answers = public.by_sentence(public.read(data, "ragtruth"))
    right, wrong = ([r for r in answers if (r["label"] == YES) == side] for side in (True, False))
    mixed = sorted(
        [*public.drawn(right, 3900), *public.drawn(wrong, 2700)], key=lambda row: row["passage"]
    )
    counts = {"cg2c": 1400, "wice": 278, "contractnli": 200, "fever": 3500, "infotabs": 1200}
    return {
        "ragtruth": mixed,
        "defacto": public.with_corrections(public.read(data, "defacto")),
        **{name: public.drawn(public.read(data, name), count) for name, count in counts.items()},
    }


def made_rows(claims: dict[str, list[Row]], pairs: dict[str, list[Row]]) -> dict[str, list[Row]]:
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
    makers: dict[str, tuple[Callable, int]] = {
        "records": (records.record_claims, 1200),
        "hours": (records.hours_claims, 300),
        "reviews": (records.review_claims, 150),
        "lists": (records.list_claims, 500),
        "dialogues": (dialogues.dialogue_claims, 600),
        "quantities": (quantities.quantity_claims, 4000),
        "copies": (partial(copies.copied_claims, articles=articles), 1500),
        "slips": (partial(copies.slipped_claim, supported=supported, articles=articles), 600),
        "conjunctions": (partial(joined.conjunction, pairs=short, entailed=entailed), 1000),
        "unrelated": (partial(joined.unrelated, kinds=kinds), 2000),
        "topics": (partial(joined.topic_pairs, texts=openings), 500),
    }
    return {name: made(maker, count, name) for name, (maker, count) in makers.items()}


def main(data: Path, edits: Path, out: Path) -> None:
    pairs = {
        "snli": drawn(read(data / "snli/train.jsonl.gz"), 2500),
        "multinli": drawn(read(data / "multinli/train.jsonl.gz"), 7000),
        "wanli": drawn(read(data / "other/wanli_train.jsonl.gz"))[HELD_OUT:][:2500],
    }
    claims, dev = public_claims(data), []
    for name, rows in claims.items():
        held = [zlib.crc32(row["passage"].encode()) % _HELD_OUT_OF == 0 for row in rows]
        claims[name] = [row for row, is_held in zip(rows, held, strict=True) if not is_held]
        dev += [row for row, is_held in zip(rows, held, strict=True) if is_held]
    parts = {**pairs, "edits": edited(edits / "large.jsonl"), **claims, **made_rows(claims, pairs)}
    for name, rows in parts.items():
        print(f"{name}: {len(rows):,}, {sum(row['label'] == YES for row in rows):,} entailed")
    out.mkdir(parents=True, exist_ok=True)
    write(out / "large.jsonl", *parts.values())
    pairs_dev = drawn(read(data / "multinli/dev_matched.jsonl.gz"), 1000)
    write(out / "large-dev.jsonl", dev, pairs_dev, drawn(edited(edits / "dev.jsonl"), 500))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
