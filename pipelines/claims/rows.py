"""A row to learn from, and the small pieces of English that its makers share."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np

from kerasnli.tasks.passages import split_sentences

Row = dict[str, Any]
YES, NEITHER, NO, NOT_YES = "entailment", "neutral", "contradiction", "unsupported"
_OPEN, _CLOSE = "\ue000", "\ue001"

_SYLLABLES = "al ar bel bor cal dan del es fen gar hal is jor kel lin mar mo nor ost pel quin ra sel tor ul ven wick yar zen".split()  # noqa: E501, SIM905
PEOPLE = """Amara Ben Carlos Dana Elif Farid Grace Hugo Ines Jonas Kate Liam Mei Noah Olga Priya
    Rosa Sam Tom Uma Victor Wendy Yusuf Zoe""".split()  # noqa: SIM905
CITIES = """Austin Bristol Cairo Denver Geneva Glasgow Lagos Lima Lyon Madrid Mumbai Nairobi Osaka
    Oslo Perth Porto Prague Seattle Seoul Toronto Turin Vienna""".split()  # noqa: SIM905
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = """January February March April May June July August September October November
    December""".split()  # noqa: SIM905


class Unsuited(Exception):
    """What was drawn makes no row. Another draw may."""


def wrong(text: str) -> str:
    """Marks a part of a claim as unsupported."""
    return f"{_OPEN}{text}{_CLOSE}"


def row(passage: str, claim: str, label: str) -> Row:
    """Turns the marks of `wrong` into spans, and starts the claim with a capital."""
    spans = [
        [found.start() - 2 * number, found.end() - 2 * number - 2]
        for number, found in enumerate(re.finditer(f"{_OPEN}.*?{_CLOSE}", claim, re.DOTALL))
    ]
    plain = capital(re.sub(f"[{_OPEN}{_CLOSE}]", "", claim))
    spans = [span for span in spans if span[0] < span[1]]
    return {"passage": passage, "claim": plain, "label": label, "spans": spans}


def worst(labels: Sequence[str]) -> str:
    """The label of a claim whose parts have these."""
    return next(label for label in (NO, NOT_YES, NEITHER, YES) if label in labels)


def made(maker: Callable[[Random], Row | list[Row]], count: int, seed: str) -> list[Row]:
    """Draws until there are enough rows."""
    random, rows = Random(seed), []
    for _ in range(200 * count):
        try:
            found = maker(random)
        except Unsuited:
            continue
        rows += found if isinstance(found, list) else [found]
        if len(rows) >= count:
            return rows[:count]
    raise ValueError(f"the material gives only {len(rows)} rows of {seed}.")


def invented(random: Random) -> str:
    """A name that nothing has."""
    return "".join(random.sample(_SYLLABLES, 2)).title()


def listing(items: Sequence[str], last: str = "and") -> str:
    """Joins items as "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentences(text: str, least: int = 8, most: int = 45) -> list[str]:
    """A text's whole sentences of so many words."""
    found = split_sentences(text, lambda texts: np.zeros(len(texts), int), 1)
    whole = (each.text for each in found if each.text[0].isupper() and each.text.endswith("."))
    return [sentence for sentence in whole if least <= len(sentence.split()) <= most]
