"""Joining sets of pairs, and parting one into training and dev pairs."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kerasnli.errors import InputError
from kerasnli.readers.pairs import Pair, PairSet

HELD_OUT_SHARE = 0.1


@dataclass
class _Joined(PairSet):
    parts: Sequence[PairSet] = ()

    def where(self, pair: Pair) -> str:
        holders = (part for part in self.parts if any(p is pair for p in part.pairs))
        return PairSet.where(next(holders, self), pair)


def join(parts: Sequence[PairSet]) -> PairSet:
    """Puts sets with the same labels one after another. A message still names a pair's own."""
    if len(parts) == 1:
        return parts[0]
    return _Joined(
        [pair for part in parts for pair in part.pairs],
        " + ".join(part.source for part in parts),
        sum(part.unlabelled for part in parts),
        [message for part in parts for message in part.bad_rows],
        labels=parts[0].labels,
        parts=parts,
    )


def hold_out(pairs: PairSet, seed: int) -> tuple[PairSet, PairSet]:
    """Returns the training pairs, and about a tenth for dev that shares no premise with them.

    Premises that differ only in case, spacing or punctuation count as one.
    """
    keys = ["".join(filter(str.isalnum, p.premise.casefold())) or p.premise for p in pairs.pairs]
    numbers: dict[str, int] = {}
    group = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    sizes, wanted = np.bincount(group), max(1, round(HELD_OUT_SHARE * len(pairs)))
    chosen, count = np.zeros(len(sizes), bool), 0
    for number in np.random.default_rng(seed).permutation(len(sizes)):
        # A premise with very many pairs would make dev far more than its share.
        if count < wanted and count + sizes[number] <= max(1.5 * wanted, sizes.min()):
            chosen[number], count = True, count + sizes[number]
    if len(pairs) - count < 2:
        raise InputError(
            f"{pairs.source} has too few pairs or premises to hold some out. Give --dev too."
        )
    train, dev = (
        [p for p, g in zip(pairs.pairs, group, strict=True) if chosen[g] == held]
        for held in (False, True)
    )
    return (
        dataclasses.replace(pairs, pairs=train),
        dataclasses.replace(pairs, pairs=dev, unlabelled=0, bad_rows=[]),
    )
