"""Sentences as Python programs hold them: one string, or a list, a Series, an array or a tensor."""

from collections.abc import Iterable, KeysView, Mapping, Set

import numpy as np

from kerasnli.errors import InputError
from kerasnli.readers.pair_files import pairs_from_records
from kerasnli.readers.pairs import PairSet

Texts = str | Iterable[str]


def listed(texts: Texts, name: str) -> list:
    """The sentences as a list. The reader then checks each."""
    if isinstance(texts, Mapping | Set) and not isinstance(texts, KeysView):
        raise InputError(
            f"the {name} must be a list, not a {type(texts).__name__}. "
            "Pass the column or the values that you mean."
        )
    if len(getattr(texts, "shape", ())) > 1:
        raise InputError(f"the {name} must be one column, not a table of shape {texts.shape}.")  # type: ignore[union-attr]
    if hasattr(texts, "numpy"):
        texts = texts.numpy()
    return [texts] if _is_lone(texts) else list(texts)


def pairs_of_texts(premises: Texts, hypotheses: Texts) -> PairSet | None:
    """Pairs up two sides, or returns None if there are no pairs."""
    first, second = listed(premises, "premises"), listed(hypotheses, "hypotheses")
    if _is_lone(premises):
        first *= len(second)
    elif _is_lone(hypotheses):
        second *= len(first)
    if len(first) != len(second):
        raise InputError(f"got {len(first)} premises but {len(second)} hypotheses.")
    rows = [{"premise": p, "hypothesis": h} for p, h in zip(first, second, strict=True)]
    return pairs_from_records(rows, "the input", labelled=False) if rows else None


def _is_lone(texts: object) -> bool:
    is_scalar = getattr(texts, "shape", None) == () or not np.iterable(texts)
    return isinstance(texts, str | bytes) or is_scalar
