"""Finds the columns that hold the sentences, the label and the parses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kerasnli.config import ReadOptions
from kerasnli.data.formats.table import excerpt
from kerasnli.errors import InputError

_SENTENCE_NAMES = {
    "premise": ("premise", "sentence1", "sentence_A", "text_a", "text1"),
    "hypothesis": ("hypothesis", "sentence2", "sentence_B", "text_b", "text2"),
}
# The first that is present wins: beside a gold label, "label" is often a prediction.
_LABEL_NAMES = (
    "gold_label",
    "entailment_judgment",
    "entailment_label",
    "input_label",
    "label",
    "labels",
)


class Columns(NamedTuple):
    """Column names, as the source spells them."""

    premise: str
    hypothesis: str
    label: str | None
    premise_parse: str | None
    hypothesis_parse: str | None


def plain_name(name: object) -> str:
    """Drops letter case, spaces and punctuation: "Gold Label" and "gold_label" are one name."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def count_sentence_columns(names: Sequence[str], options: ReadOptions) -> int:
    """Tells how many of premise and hypothesis have a column among the names."""
    return sum(
        bool(_matching(names, [chosen] if chosen else _SENTENCE_NAMES[role]))
        for role, chosen in (
            ("premise", options.premise_column),
            ("hypothesis", options.hypothesis_column),
        )
    )


def find_columns(names: Sequence[str], options: ReadOptions, labelled: bool) -> Columns:
    """Picks the columns to read. The label's is None unless `labelled`.

    Raises:
        InputError: A column is missing, or several could be meant.
    """
    premise = _require(names, "premise", options.premise_column, _SENTENCE_NAMES["premise"])
    hypothesis = _require(
        names, "hypothesis", options.hypothesis_column, _SENTENCE_NAMES["hypothesis"]
    )
    if premise == hypothesis:
        raise InputError(
            f"the column {excerpt(premise)} cannot be both premise and hypothesis. "
            "Give both --premise-column and --hypothesis-column."
        )
    label = None
    if labelled:
        present = [name for name in _LABEL_NAMES if _matching(names, [name])]
        label = _require(
            names, "label", options.label_column, present[:1] or ("label", "gold_label")
        )
    return Columns(
        premise,
        hypothesis,
        label,
        _find_parse(names, "premise", premise, options.premise_parse_column),
        _find_parse(names, "hypothesis", hypothesis, options.hypothesis_parse_column),
    )


def _find_parse(names: Sequence[str], role: str, sentence: str, chosen: str | None) -> str | None:
    if chosen:
        return _require(names, f"{role}-parse", chosen, ())
    # Beside a column such as "premise_fr", "premise_parse" belongs to some other sentence.
    others = [name for name in _SENTENCE_NAMES[role] if not _matching(names, [name])]
    stems = [sentence, *(others if _matching([sentence], _SENTENCE_NAMES[role]) else ())]
    for suffix in ("binary_parse", "parse"):
        for stem in stems:
            if _matching(names, [f"{stem}_{suffix}"]):
                return _require(names, f"{role}-parse", None, [f"{stem}_{suffix}"])
    return None


def _require(names: Sequence[str], role: str, chosen: str | None, usual: Sequence[str]) -> str:
    matches = _matching(names, usual)
    if chosen:
        matches = [name for name in names if name == chosen] or _matching(names, [chosen])
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"several columns could hold the {role}: {_listing(matches)}. "
            f"Rename the others, or choose one with --{role}-column."
        )
    if chosen:
        raise InputError(
            f"no column {excerpt(chosen)}, which --{role}-column names. Found: {_listing(names)}."
        )
    raise InputError(
        f"no {role} column ({', '.join(usual)}). Found: {_listing(names)}. "
        f"Name it with --{role}-column."
    )


def _matching(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    plain = {plain_name(name) for name in wanted}
    return [name for name in names if plain_name(name) in plain]


def _listing(names: Sequence[str]) -> str:
    shown = ", ".join(excerpt(name, 40) for name in names[:20])
    return shown + ", ..." if len(names) > 20 else shown or "nothing"
