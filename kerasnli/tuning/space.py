"""The settings that a search varies. This module does not import TensorFlow."""

import logging
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from kerasnli.config import SETTINGS, Role, RunConfig, names_with
from kerasnli.errors import InputError

logger = logging.getLogger(__name__)

# Gupta and Desai, section 5.
PAPER_SPACE: dict[str, dict[str, Any]] = {
    "learning_rate": {"min": 2e-4, "max": 1e-2, "sampling": "log"},
    "l2": {"min": 1e-6, "max": 1e-4, "sampling": "log"},
    "embedding_keep": {"min": 0.8, "max": 0.95, "sampling": "linear"},
    "mlp_keep": {"min": 0.8, "max": 0.95, "sampling": "linear"},
    "mlp_layers": {"values": [2, 3]},
}

_KEEP_RATES = {"embedding_keep": "embedding_dropout", "mlp_keep": "mlp_dropout"}
_SIZES = names_with(Role.SHAPE)


def setting_of(name: str) -> str:
    """The setting of `RunConfig` that a hyperparameter decides."""
    return _KEEP_RATES.get(name, name)


class Trial(NamedTuple):
    """A point of a space, and its place in a search, from 1."""

    number: int
    values: dict[str, Any]


@dataclass(frozen=True)
class Space:
    """A config, and the hyperparameters that vary around it. Make one with `Space.checked`.

    Attributes:
        tables: For each hyperparameter, `values`, or else `min`, `max` and `sampling`.
        is_default: Whether the user gave no tables.
    """

    config: RunConfig
    tables: dict[str, dict[str, Any]]
    is_default: bool = False

    @classmethod
    def checked(
        cls,
        config: RunConfig,
        tables: Any = None,
        fixed: Collection[str] = (),
        given: Collection[str] = (),
    ) -> "Space":
        """Checks a user's tables, or takes the paper's, and warns of what has no effect.

        Args:
            fixed: Settings to leave out of the space.
            given: Settings of the config to warn of too, if no trial reads them.
        """
        if is_default := tables is None:
            tables, fixed = PAPER_SPACE, {*fixed, *(_SIZES if config.init_from else ())}
        space = cls(config, cls.valid(config, tables, fixed).tables, is_default)
        space._warn_of_unused(given)
        return space

    @classmethod
    def valid(cls, config: RunConfig, tables: Any, fixed: Collection[str] = ()) -> "Space":
        """Checks tables, and brings them into their stored form and order."""
        if not isinstance(tables, Mapping):
            raise InputError(f"the space must be tables like [space.l2], not {tables!r}.")
        checked = {}
        for name, table in tables.items():
            if setting_of(name) != name and setting_of(name) in tables:
                raise InputError(f"the space has both {name} and {setting_of(name)}. Keep one.")
            if setting_of(name) not in fixed:
                try:
                    checked[name] = _checked_table(config, name, table)
                except InputError as error:
                    raise InputError(f"[space.{name}]: {error}") from None
        if not checked:
            raise InputError("the space has nothing to vary. Add a table like [space.l2].")
        # The order decides what a seed draws, so it must not depend on the file's.
        order = [*PAPER_SPACE, *sorted(checked)]
        return cls(config, {name: checked[name] for name in order if name in checked})

    @property
    def size(self) -> float:
        """How many different points it has."""
        return math.prod(map(_count_values, self.tables.values()))

    def sample(self, hp: Any) -> dict[str, Any]:
        """Declares the space in a `keras_tuner.HyperParameters`, and returns its values."""
        values = {}
        for name, table in self.tables.items():
            kind = SETTINGS[setting_of(name)].kind
            if "values" in table:
                values[name] = kind(hp.Choice(name, table["values"]))  # It makes bools ints.
            else:
                declare = hp.Int if kind is int else hp.Float
                values[name] = kind(
                    declare(name, table["min"], table["max"], sampling=table["sampling"])
                )
        return values

    def config_at(self, values: Mapping[str, Any]) -> RunConfig:
        """The config of the trial with these values."""
        return _apply(self.config, values)

    def _warn_of_unused(self, given: Collection[str]) -> None:
        """Names the settings that no trial reads. One, like `schedule`, may turn on others."""
        ends = {n: t.get("values") or [t["min"], t["max"]] for n, t in self.tables.items()}
        first, configs = {name: values[0] for name, values in ends.items()}, []
        for name, values in ends.items():
            for value in values:
                with suppress(InputError):  # Values that are valid alone may clash.
                    configs.append(self.config_at({**first, name: value}))
        varied = list(map(setting_of, self.tables))
        for name in dict.fromkeys([*varied, *given]):
            if configs and not any(config.uses(name) for config in configs):
                configs[0].warn_of_unused([name])
            elif self.is_default and name in varied and name in self.config.said:
                logger.warning("the default space varies %s, so its given value is ignored.", name)


def _count_values(table: Mapping[str, Any]) -> float:
    if "values" in table:
        return len(table["values"])
    return table["max"] - table["min"] + 1 if type(table["min"]) is int else math.inf


def _apply(config: RunConfig, values: Mapping[str, Any]) -> RunConfig:
    return config.with_values(
        {setting_of(n): round(1 - v, 12) if n in _KEEP_RATES else v for n, v in values.items()}
    )


def _checked_table(config: RunConfig, name: str, table: Any) -> dict[str, Any]:
    if name in names_with(Role.DATA):
        raise InputError(
            f"{name} cannot vary, since all trials share one prepared data set and vocabulary. "
            "Run one search for each value."
        )
    if name in names_with(Role.MACHINE):
        raise InputError(f"{name} cannot vary, since a run does not store it. Give it as a flag.")
    if name in _SIZES and config.init_from:
        raise InputError(f"{name} cannot vary, since the run to fine-tune fixes it.")

    def checked(value: Any) -> Any:
        if name in _KEEP_RATES and not (isinstance(value, int | float) and 0 < value <= 1):
            raise InputError(f"a keep rate must be above 0 and at most 1, not {value!r}.")
        if value is None:
            raise InputError("a value is missing.")
        _apply(config, {name: value})
        return SETTINGS[setting_of(name)].kind(value)

    keys = set(table) if isinstance(table, Mapping) else set()
    if keys == {"values"} and isinstance(table["values"], list | tuple) and table["values"]:
        return {"values": list(dict.fromkeys(map(checked, table["values"])))}
    if keys - {"sampling"} != {"min", "max"}:
        raise InputError(
            f"give a list of values, or else min, max and perhaps sampling, not {table!r}."
        )
    low, high = checked(table["min"]), checked(table["max"])
    sampling = table.get("sampling", "linear")
    if type(low) not in (int, float):
        raise InputError(f"{name} is not a number, so give a list of values.")
    if low >= high or math.isclose(low, high):
        raise InputError(f"min must be below max, but they are {low} and {high}.")
    if sampling not in ("linear", "log"):
        raise InputError(f'sampling must be "linear" or "log", not {sampling!r}.')
    if sampling == "log" and low <= 0:
        raise InputError(f"log sampling needs a min above 0, not {low}.")
    return {"min": low, "max": high, "sampling": sampling}
