"""What a user can say about a pair file that the file does not say itself."""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from kerasnli.config.labels import label_key
from kerasnli.config.setting import Role, check_settings, setting
from kerasnli.constants import LABELS, MAX_LABELS
from kerasnli.errors import InputError


class _LabelMap(dict[str, str]):
    """A plain table to JSON and TOML, which leaves the options hashable."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _option(help: str, default: Any = None, **declaration: Any) -> Any:
    return setting(default, help, "reader", **{"role": Role.DATA, **declaration})


def comma_list(value: Any, flag: str) -> list[str]:
    """Reads a list, or a flag's text, which is one row of CSV."""
    if isinstance(value, str):
        value = next(csv.reader([" ".join(value.splitlines())], skipinitialspace=True))
    if not isinstance(value, Iterable) or isinstance(value, set | frozenset | bytes):
        raise InputError(f"{flag} must be a list, or names divided by commas, not {value!r}.")
    return ["" if item is None else str(item).strip() for item in value]


def _check_names(names: list[str], flag: str) -> None:
    keys = [label_key(name) for name in names]
    for position, (name, key) in enumerate(zip(names, keys, strict=True), 1):
        if not name:
            raise InputError(f"{flag}: name {position} is blank. Look for a comma too many.")
        if not name.isprintable():
            raise InputError(f"{flag}: {name!r} holds a character that cannot be printed.")
        if keys.index(key) + 1 != position:
            raise InputError(f'{flag} names "{name}" twice. Letter case is ignored.')


def _labels(value: Any) -> tuple[str, ...] | None:
    names = comma_list(value, "--labels")
    if not 2 <= len(names) <= MAX_LABELS:
        raise InputError(
            f"--labels must name 2 to {MAX_LABELS} labels, such as no,yes. It names {len(names)}."
        )
    _check_names(names, "--labels")
    return None if tuple(map(label_key, names)) == LABELS else tuple(names)


def _label_map(value: Any) -> Mapping[str, str] | None:
    if not isinstance(value, Mapping):
        entries = []
        for entry in comma_list(value, "--label-map"):
            if not (match := re.fullmatch("(.+)=(.+)", entry)):  # Either side may be "=" itself.
                raise InputError(
                    f"--label-map takes FROM=TO,..., such as 1=entailment,0=neutral, not {entry!r}."
                )
            entries.append(match.groups())
    else:
        entries = list(value.items())
    old, new = (comma_list([entry[side] for entry in entries], "--label-map") for side in (0, 1))
    _check_names(old, "--label-map")
    return _LabelMap(zip(old, new, strict=True)) or None


def _columns(value: Any) -> tuple[str, ...]:
    names = comma_list(value, "--columns")
    if len(names) < 2:
        raise InputError("--columns must name each column, such as premise,hypothesis,label.")
    return tuple(names)


def _label_order(value: Any) -> tuple[str, ...]:
    given = comma_list(value, "--label-order")
    order = tuple(map(label_key, given))
    if sorted(order) != sorted(LABELS):
        raise InputError(
            f"--label-order must name each label once, such as {','.join(LABELS)}. "
            f'Received "{",".join(given)}". For other labels, use --label-map.'
        )
    return order


def _encoding(name: Any) -> str:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f'--encoding "{name}" is not a text encoding. Examples: utf-8, cp1252, mac-roman.'
        ) from None
    return name


@dataclass(frozen=True)
class ReadOptions:
    """How to read pairs. Whatever is None is worked out from the file.

    Each field is also a flag, and a setting of `make_config`.
    """

    premise_column: str | None = _option("if it has an unusual name")
    hypothesis_column: str | None = _option("if it has an unusual name")
    label_column: str | None = _option("if it has an unusual name")
    premise_parse_column: str | None = _option("if it has an unusual name")
    hypothesis_parse_column: str | None = _option("if it has an unusual name")
    label_order: tuple[str, ...] | None = _option(
        "the labels that 0, 1 and 2 stand for (default: entailment,neutral,contradiction)",
        role=Role.DATA | Role.HABIT,
        metavar="A,B,C",
        parse=_label_order,
    )
    skip_bad_rows: bool = _option("report each bad row and go on", False, parse=bool)
    encoding: str | None = _option("if it cannot be told from the file", parse=_encoding)
    quoting: str | None = _option("whether quotes wrap cells", choices=("csv", "none"))
    labels: tuple[str, ...] | None = _option(
        "the labels to train on, in this order (default: entailment,neutral,contradiction)",
        role=Role.DATA | Role.HABIT,
        metavar="A,B,...",
        parse=_labels,
        added=True,
    )
    label_map: Mapping[str, str] | None = _option(
        "renames values of the label column, numbers too",
        role=Role.DATA | Role.HABIT,
        metavar="FROM=TO,...",
        parse=_label_map,
        added=True,
    )
    columns: tuple[str, ...] | None = _option(
        "names the columns of a file that has no header",
        metavar="NAME,NAME,...",
        parse=_columns,
        added=True,
    )
    unlabelled: bool = _option(
        "with --teacher: a training file without the label column has no labels",
        False,
        role=Role.DATA | Role.PLACE,
        parse=bool,
        added=True,
    )

    def __post_init__(self) -> None:
        check_settings(self)


class InheritedOptions(ReadOptions):
    """Options whose label map or order is a run's. A file that names its numbers overrules it."""
