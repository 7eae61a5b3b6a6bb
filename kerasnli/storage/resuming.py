"""Going on with the work in a folder, under the settings and the data that it started with."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from kerasnli.config import Role, RunConfig, names_with
from kerasnli.constants import LARGE_TREES
from kerasnli.errors import InputError

logger = logging.getLogger(__name__)


def continued(
    folder: Path, stored: RunConfig, config: RunConfig, varied: Collection[str] = ()
) -> RunConfig:
    """Returns the config that work in a folder goes on with: the stored one, on today's machine.

    Only what the user says in `config` is compared, so a preset may change between releases.

    Args:
        varied: Settings whose own value does not count, since a search varies them.

    Raises:
        InputError: The user says something that the work was not started with.
    """
    then, said, places = stored.to_dict(), config.said, names_with(Role.PLACE | Role.MACHINE)
    differing = {
        name: now
        for name, now in config.to_dict().items()
        if now != then[name] and name not in (*places, *varied)
    }
    refuse_changed_settings(folder, then, {n: now for n, now in differing.items() if n in said})
    for name in filter(stored.uses, differing):
        logger.info("%s stays %s, as it was at the start", name, then[name])
    moved = (n for n in places if n in said and (then[n], said[n]) != (LARGE_TREES, "large"))
    return stored.with_values({name: said[name] for name in moved})


def refuse_changed_settings(
    folder: Path, stored: Mapping[str, Any], now: Mapping[str, Any]
) -> None:
    """Raises InputError, naming each difference, unless all settings in `now` are as stored."""
    changes = [
        f"{name} was {stored.get(name)!r} and is now {value!r}"
        for name, value in now.items()
        if stored.get(name) != value
    ]
    if changes:
        raise _started_with(folder, "other settings: " + "; ".join(changes))


def refuse_changed_data(folder: Path, stored: Mapping[str, str], now: Mapping[str, str]) -> None:
    """Raises InputError, naming what differs, unless the fingerprints are those in the folder."""
    changed = [name for name in {**stored, **now} if stored.get(name) != now.get(name)]
    if changed:
        raise _started_with(folder, f"other data: the {' and the '.join(changed)} differ")


def _started_with(folder: Path, difference: str) -> InputError:
    return InputError(f"{folder} was started with {difference}. Undo that, or use another --out.")
