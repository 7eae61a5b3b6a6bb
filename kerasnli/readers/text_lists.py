"""Sentences as Python programs hold them: one string, or a list, a Series, an array or a tensor."""

from kerasnli.errors import InputError
from kerasnli.readers.pair_files import pairs_from_records
from kerasnli.readers.pairs import PairSet
from kerasnli.readers.values import Texts, is_lone, listed


def pairs_of_texts(premises: Texts, hypotheses: Texts) -> PairSet | None:
    """Pairs up two sides, or returns None if there are no pairs."""
    first, second = listed(premises, "premises"), listed(hypotheses, "hypotheses")
    if is_lone(premises):
        first *= len(second)
    elif is_lone(hypotheses):
        second *= len(first)
    if len(first) != len(second):
        raise InputError(f"got {len(first)} premises but {len(second)} hypotheses.")
    rows = [{"premise": p, "hypothesis": h} for p, h in zip(first, second, strict=True)]
    return pairs_from_records(rows, "the input", labelled=False) if rows else None
