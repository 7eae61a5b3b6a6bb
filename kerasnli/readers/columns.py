"""Finds the columns that hold the sentences, the label and the parses."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple

from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.readers.table import excerpt

_SENTENCES = ("premise", "hypothesis")
_OF_CLAIMS = (("passage", "passages", "contexts", "document", "doc"), ("claim",))
# For each role, groups of names. The first group that is present wins.
_NAMES: dict[str, Sequence[Sequence[str]]] = {
    "premise": [
        ("premise", "sentence1", "sentence_A", "text_a", "text1"),
        ["context"],
        ["question1"],
        _OF_CLAIMS[0],
    ],
    "hypothesis": [
        ("hypothesis", "sentence2", "sentence_B", "text_b", "text2"),
        ["question2"],
        _OF_CLAIMS[1],
    ],
    # Beside any of the others, "label" is often a prediction, a first draft or a bare number.
    "label": [
        [name]
        for name in (
            "gold_label",
            "entailment_judgment",
            "entailment_label",
            "gold",
            "label_text",
            "label_name",
            "input_label",
            "label",
            "labels",
        )
    ],
}
# Columns that claim to hold the right answer, and so must not disagree with the one that is read.
_RIVAL = re.compile(
    r"gold|true|truth|correct|actual|expected|final|revised|answer|target|class|relation|verdict"
    r"|label(text|name|str)|(text|str|string|human)label"
)
_NO_RIVAL = re.compile(r"pred|prob|model|annot|worker|\d")


class OtherTexts(ReadOptions):
    """The options for a file whose texts are not a premise and a hypothesis, but stand for them.

    Attributes:
        names: For "premise", and for "hypothesis" if there is a second text, groups of names.
            The very first is what messages and the flag call it.
    """

    names: ClassVar[dict[str, Sequence[Sequence[str]]]]


class Columns(NamedTuple):
    """Column names, as the source spells them.

    Attributes:
        rivals: They may hold the label too.
        of_claims: Whether the texts are documents and claims to check, and not two sentences.
    """

    premise: str
    hypothesis: str
    label: str | None
    premise_parse: str | None
    hypothesis_parse: str | None
    rivals: Sequence[str]
    of_claims: bool = False
    spans: str | None = None


@lru_cache(maxsize=1024, typed=True)
def plain_name(name: object) -> str:
    """Drops letter case, spaces and punctuation: "Gold Label" and "gold_label" are one name."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def candidates(names: Sequence[str], role: str, options: ReadOptions) -> list[str]:
    """Returns the columns that could hold the premise, the hypothesis or the label."""
    if chosen := getattr(options, f"{role}_column"):
        return _named(names, chosen)
    groups = _NAMES[role] if role == "label" else _sentence_names(options).get(role, ())
    return next(filter(None, (_matching(names, group) for group in groups)), [])


def count_sentence_columns(names: Sequence[str], options: ReadOptions) -> int:
    """Tells how many of premise and hypothesis have a column among the names."""
    return sum(bool(candidates(names, role, options)) for role in _SENTENCES)


def has_sentence_columns(names: Sequence[str], options: ReadOptions) -> bool:
    """Tells whether every text that is wanted has a column among the names."""
    return count_sentence_columns(names, options) == len(_sentence_names(options))


def usual_header(options: ReadOptions) -> str:
    """A header to show as an example."""
    return ",".join([*(groups[0][0] for groups in _sentence_names(options).values()), "label"])


def find_text_columns(names: Sequence[str], options: OtherTexts) -> list[str]:
    """Picks the column of each text, or raises InputError as `find_columns` does."""
    found = []
    for role, (usual, *_) in options.names.items():
        chosen = getattr(options, f"{role}_column")
        found.append(_only(candidates(names, role, options), names, usual[0], chosen, usual))
    if len(set(found)) < len(found):
        raise InputError(f"the column {excerpt(found[0])} cannot hold both texts.")
    return found


def find_columns(names: Sequence[str], options: ReadOptions, labelled: bool) -> Columns:
    """Picks the columns to read. The label's is None unless `labelled`.

    Raises:
        InputError: A column is missing, or several could be meant.
    """

    def find(role: str) -> str:
        chosen = getattr(options, f"{role}_column")
        return _only(candidates(names, role, options), names, role, chosen)

    premise, hypothesis = map(find, _SENTENCES)
    if premise == hypothesis:
        raise InputError(
            f"the column {excerpt(premise)} cannot be both premise and hypothesis. "
            "Give both --premise-column and --hypothesis-column."
        )
    label = find("label") if labelled else None
    of_claims = any(
        _matching([name], usual) and not getattr(options, f"{role}_column")
        for role, name, usual in zip(_SENTENCES, (premise, hypothesis), _OF_CLAIMS, strict=True)
    )
    others = [name for name in names if name not in (premise, hypothesis, label)]
    return Columns(
        premise,
        hypothesis,
        label,
        _find_parse(names, "premise", premise, options.premise_parse_column),
        _find_parse(names, "hypothesis", hypothesis, options.hypothesis_parse_column),
        list(filter(is_rival, others)) if labelled and not options.label_column else [],
        of_claims,
        next(iter(_matching(others, ["spans"])), None) if of_claims else None,
    )


def _sentence_names(options: ReadOptions) -> dict[str, Sequence[Sequence[str]]]:
    if isinstance(options, OtherTexts):
        return options.names
    return {role: _NAMES[role] for role in _SENTENCES}


def is_rival(name: str) -> bool:
    return bool(_RIVAL.search(plain_name(name)) and not _NO_RIVAL.search(plain_name(name)))


def _find_parse(names: Sequence[str], role: str, sentence: str, chosen: str | None) -> str | None:
    if chosen:
        return _only(_named(names, chosen), names, f"{role}-parse", chosen)
    # Beside a column such as "premise_fr", "premise_parse" belongs to some other sentence.
    usual = _NAMES[role][0]
    others = [name for name in usual if not _matching(names, [name])]
    stems = [sentence, *(others if _matching([sentence], usual) else ())]
    for suffix in ("binary_parse", "parse"):
        for stem in stems:
            if matches := _matching(names, [f"{stem}_{suffix}"]):
                return _only(matches, names, f"{role}-parse", None)
    return None


def _only(
    matches: Sequence[str],
    names: Sequence[str],
    role: str,
    chosen: str | None,
    usual: Sequence[str] = (),
) -> str:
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
    is_first = bool(usual) or role == "premise"
    usual = usual or (("label", "gold_label") if role == "label" else _NAMES[role][0])
    headless = " If there is no header, name all with --columns." if is_first else ""
    raise InputError(
        f"no {role} column ({', '.join(usual)}). Found: {_listing(names)}. "
        f"Name it with --{role}-column.{headless}"
    )


def _named(names: Sequence[str], chosen: str) -> list[str]:
    return [name for name in names if name == chosen] or _matching(names, [chosen])


def _matching(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    plain = {plain_name(name) for name in wanted}
    return [name for name in names if plain_name(name) in plain]


def _listing(names: Sequence[str]) -> str:
    shown = ", ".join(excerpt(name, 40) for name in names[:20])
    return shown + ", ..." if len(names) > 20 else shown or "nothing"
