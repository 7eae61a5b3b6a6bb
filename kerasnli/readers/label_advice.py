"""Tells a user which labels a source has, and which flag would read them."""

import shlex
from collections import Counter
from collections.abc import Sequence

from kerasnli.config.labels import label_key
from kerasnli.constants import MAX_LABELS
from kerasnli.readers.table import excerpt

_MOST_LISTED = 20
_SHARE_OF_TYPOS = 0.05  # More unknown labels than this are a class, which must not be skipped.


def advise_on_labels(
    source: str,
    column: str,
    found: Sequence[tuple[str, int, int | None]],
    expected: Sequence[str] | None,
    may_skip: bool,
) -> str:
    """Lists the labels with their counts, and gives the flag to paste.

    Args:
        found: Each value's name and count, and its index: None for no label, -1 for unknown.
        expected: The labels that are needed, or None where the user has yet to choose.
        may_skip: Whether the other rows would be read rightly without the unknown ones.
    """
    negatives = any(name[:1] == "-" and name[1:].isdigit() and i == -1 for name, _, i in found)
    names: dict[object, str] = {}  # One spelling for each label.
    counts: Counter[str] = Counter()
    unknown = set()
    for name, count, index in found:
        if index is not None or (name == "-1" and negatives):
            counts[first := names.setdefault(label_key(name), name)] += count
            unknown |= {first} if index == -1 else set()
    labels = sorted(counts, key=_numbers_first)
    shown = [f"{excerpt(name, 40)} ({counts[name]:,})" for name in labels[:_MOST_LISTED]]
    shown += [f"{len(labels) - len(shown):,} more"] if len(labels) > len(shown) else []
    listing = " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
    advice = [f"{source} has the label{'s' if labels[1:] else ''} {listing}."]

    can_be_typed = len(labels) <= MAX_LABELS and all(
        n.isprintable() and len(n) < 100 for n in labels
    )
    if can_be_typed:
        renaming = _flag("--label-map", [f"{name}=LABEL" for name in labels if name in unknown])
        if expected:
            advice.append(f"Expected {', '.join(expected)}. To rename to those, pass {renaming}.")
        else:
            advice += [f"To train on them, pass {_flag('--labels', labels)}."] if labels[1:] else []
            advice.append(f"To read as entailment, neutral or contradiction, pass {renaming}.")
    if not can_be_typed or column.casefold() != "label":
        advice.append(f"If {excerpt(column)} is the wrong column, pass --label-column.")
    strays = sum(counts[name] for name in unknown)
    if may_skip and strays < counts.total() and strays <= max(1, _SHARE_OF_TYPOS * counts.total()):
        advice.append("--skip-bad-rows leaves such rows out.")
    return " ".join(advice)


def _numbers_first(name: str) -> tuple[bool, int, str]:
    is_number = name.isascii() and len(name) < 12 and name.removeprefix("-").isdigit()
    return not is_number, int(name) if is_number else 0, name.casefold()


def _flag(flag: str, items: Sequence[str]) -> str:
    cells = ('"' + s.replace('"', '""') + '"' if "," in s or '"' in s else s for s in items)
    value = ",".join(cells)
    return f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
