"""Supported claims that become unsupported, because their passage loses a part of the evidence."""

import re
from collections.abc import Sequence
from functools import cache
from random import Random

import numpy as np

from kerasnli.tasks.passages import split_sentences
from kerasnli.tasks.terms import FUNCTION_WORDS, terms_of
from pipelines.claims.rows import NEITHER, Row, Unsuited

_LEAST_LOST = 3  # With fewer words gone, the rest too often says the same in other words.


def thinned_claim(random: Random, supported: Sequence[Row]) -> Row:
    """Takes out each sentence that holds one of a claim's words. The words lost are its span."""
    source = random.choice(supported)
    claim, sentences = source["claim"], _sentences(source["passage"])
    shared = _content(claim) & _content(source["passage"])
    word = random.choice(sorted(shared) or [""])
    kept = " ".join(text for text, terms in sentences if word not in terms)
    lost = shared - _content(kept)
    if not _LEAST_LOST <= len(lost) < len(shared):
        raise Unsuited
    words = re.finditer(r"\w+(?:,\d{3})*", claim)
    gone = [each for each in words if lost.intersection(terms_of(each[0]))]
    spans = [[gone[0].start(), gone[-1].end()]]
    return {"passage": kept, "claim": claim, "label": NEITHER, "spans": spans}


def _content(text: str) -> set[str]:
    return set(terms_of(text)) - FUNCTION_WORDS


@cache
def _sentences(passage: str) -> list[tuple[str, set[str]]]:
    found = split_sentences(passage, lambda texts: np.zeros(len(texts), int), 1)
    return [(each.text, _content(each.text)) for each in found]
