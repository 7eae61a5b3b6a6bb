"""A run's or a file's labels, and how one set of them maps to another."""

import re
from collections.abc import Sequence
from typing import Self

import numpy as np

from kerasnli.constants import LABELS, TWO_WAY

# The usual ways to write each label of inference.
SPELLINGS = {
    **{name: name for name in LABELS},
    **dict.fromkeys(("entail", "entails", "entailed", "supported"), "entailment"),
    "unsupported": TWO_WAY[1],
    **dict.fromkeys(("contradict", "contradicts", "contradictory"), "contradiction"),
    **{
        f"{no}{gap}{yes}": TWO_WAY[1]
        for no in ("not", "non", "no")
        for gap in ("_", "-", " ", "")
        for yes in ("entailment", "entails", "entailed", "supported")
    },
}
_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]{1,9})(?:[.,]0*)?")


def label_key(value: object) -> str:
    """What is compared of a label: "Yes" is "yes", and 1.0 and "+1" are "1"."""
    text = str(value).strip().casefold().replace("\N{MINUS SIGN}", "-")
    number = _WHOLE_NUMBER.fullmatch(text)
    return str(int(number[1])) if number else text


class LabelSet(tuple[str, ...]):
    """Labels in the order of a model's outputs. Sets are matched by name, in any letter case."""

    def __str__(self) -> str:
        return ",".join(self)

    @property
    def keys(self) -> list[str]:
        """What is compared of each."""
        return list(map(label_key, self))

    @property
    def respelled(self) -> Self:
        """The same with the usual spellings: "Not-Entailed" becomes "not_entailment"."""
        return type(self)(SPELLINGS.get(label_key(name), name) for name in self)

    @property
    def of_inference(self) -> tuple[str, ...] | None:
        """`LABELS` or `TWO_WAY`, if it is one of those in some order."""
        return next((usual for usual in (LABELS, TWO_WAY) if self.matches(usual)), None)

    def find(self, label: str) -> int | None:
        """The place of a label, if it is here."""
        return self.keys.index(label_key(label)) if label_key(label) in self.keys else None

    def matches(self, other: Sequence[str]) -> bool:
        """Whether both have the same labels, in any order."""
        return sorted(self.keys) == sorted(map(label_key, other))

    def collapses_to(self, other: Sequence[str]) -> bool:
        """Whether these are the usual three, and `other` is entailment against the rest."""
        return self.matches(LABELS) and LabelSet(other).matches(TWO_WAY)

    def places_in(self, other: Sequence[str]) -> np.ndarray | None:
        """For each label, the index of the one in `other` that it counts as, if the sets fit."""
        keys = self.keys
        if self.collapses_to(other):
            keys = [key if key in TWO_WAY else TWO_WAY[1] for key in keys]
        elif not self.matches(other):
            return None
        return np.array([LabelSet(other).find(key) for key in keys])

    def coverage(self) -> np.ndarray:
        """[`LABELS`, these]: 1 where a label stands for one of the usual three, and else 0."""
        meanings = {label: [label] for label in LABELS} | {TWO_WAY[1]: list(LABELS[1:])}
        return np.array([np.isin(LABELS, meanings.get(k, [])) for k in self.keys], np.float32).T
