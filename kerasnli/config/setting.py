"""How a setting is declared.

Its flag, its checks, whether a search may vary it, what a fine-tuned run inherits and what
resuming compares all follow from the declaration.
"""

import dataclasses
import enum
import math
import typing
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kerasnli.errors import InputError

_MOST_OF_ANY = 10**12  # Of steps, say. Far larger ones would overflow TensorFlow's integers.
_NEEDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


class Role(enum.Flag):
    """What a setting decides. It may have several roles."""

    TRAINING = enum.auto()  # Only how the weights are learned.
    DATA = enum.auto()  # The prepared pairs and vocabulary, which all trials of a search share.
    SHAPE = enum.auto()  # Which weights there are. A fine-tuned run must keep it.
    HABIT = enum.auto()  # What the weights are used to. A fine-tuned run keeps it by default.
    PLACE = enum.auto()  # Where data lies. Resuming compares the data instead, so it may move.
    MACHINE = enum.auto()  # How the sums are worked out. It is not stored, and may change at will.


@dataclass(frozen=True, kw_only=True)
class Setting:
    """One setting's declaration.

    Attributes:
        owner: The part that reads it. `RunConfig.uses` tells whether a run has that part.
        metavar: What `--help` calls the value.
        choices, least, most, above, below: The values that it may take.
        parse: For a value that is no plain number or text: makes it from a flag's text, or from
            a TOML or Python value. It raises `InputError` on a wrong one.
        repeats: Whether the flag may be given several times, which makes a list.
        added: Whether it came after the first stored format, whose `config.toml` lacks it.
    """

    help: str
    owner: str = "run"
    role: Role = Role.TRAINING
    metavar: str | None = None
    choices: tuple[str, ...] | None = None
    least: float = -math.inf
    most: float = math.inf
    above: float = -math.inf
    below: float = math.inf
    parse: Callable[[Any], Any] | None = None
    repeats: bool = False
    added: bool = False
    name: str = ""  # These three come from the dataclass's field.
    kind: Any = str
    default: Any = None

    def checked(self, value: Any) -> Any:
        """Returns the value in the setting's own type, or raises `InputError`."""
        if value is None and self.default is None:
            return None
        if self.parse:
            return self.parse(value)
        if self.kind is str and isinstance(value, Path):
            value = str(value)
        elif self.kind is not str and hasattr(value, "item"):  # A NumPy number.
            value = value.item()
        if self.kind is float and type(value) is int:
            value = float(value)
        if need := self._unmet(value):
            raise InputError(f"{self.name} must be {need}, not {value!r}.")
        return value

    def _unmet(self, value: Any) -> str | None:
        if type(value) is not self.kind or (self.kind is float and not math.isfinite(value)):
            return _NEEDS[self.kind]
        if self.kind is str:
            return (
                f"one of {', '.join(self.choices)}"
                if self.choices and value not in self.choices
                else None
            )
        bounds = (
            (value < self.least, f"at least {self.least:,}"),
            (value > self.most, f"at most {self.most:,}"),
            (self.kind is int and value > _MOST_OF_ANY, f"at most {_MOST_OF_ANY:,}"),
            (value <= self.above, f"above {self.above:,}"),
            (value >= self.below, f"below {self.below:,}"),
        )
        return next((need for broken, need in bounds if broken), None)


def setting(default: Any, help: str, owner: str = "run", **declaration: Any) -> Any:
    """Declares a field of a dataclass. The arguments are `Setting`'s."""
    declared = Setting(help=help, owner=owner, default=default, **declaration)
    return dataclasses.field(default=default, metadata={"setting": declared})


def settings_of(record: Any) -> dict[str, Setting]:
    """The settings that a dataclass declares, by name."""
    return {
        field.name: dataclasses.replace(
            field.metadata["setting"],
            name=field.name,
            kind=(typing.get_args(field.type) or (field.type,))[0],  # Without its `| None`.
        )
        for field in dataclasses.fields(record)
        if field.metadata
    }


def check_settings(record: Any) -> None:
    """Checks and converts each setting of a frozen dataclass, in its `__post_init__`."""
    for name, declared in settings_of(record).items():
        object.__setattr__(record, name, declared.checked(getattr(record, name)))
