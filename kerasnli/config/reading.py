"""What a user can say about a pair file that the file does not say itself."""

from dataclasses import dataclass
from typing import Any

from kerasnli.config.setting import Role, check_settings, setting
from kerasnli.constants import LABELS
from kerasnli.errors import InputError


def _option(help: str, default: Any = None, **declaration: Any) -> Any:
    return setting(default, help, "reader", **{"role": Role.DATA, **declaration})


def _label_order(value: Any) -> tuple[str, ...]:
    given = value.split(",") if isinstance(value, str) else list(value)
    order = tuple(name.strip().lower() for name in given)
    if sorted(order) != sorted(LABELS):
        raise InputError(
            f"--label-order must name each label once, such as {','.join(LABELS)}. "
            f'Received "{",".join(given)}".'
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
        metavar="A,B,C",
        parse=_label_order,
    )
    skip_bad_rows: bool = _option("report each bad row and go on", False)
    encoding: str | None = _option("if it cannot be told from the file", parse=_encoding)
    quoting: str | None = _option("whether quotes wrap cells", choices=("csv", "none"))

    def __post_init__(self) -> None:
        check_settings(self)
