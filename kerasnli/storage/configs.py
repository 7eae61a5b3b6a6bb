"""Making a config, which may start from a stored run's: to fine-tune it, or to continue it."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kerasnli.config import SETTINGS, Role, RunConfig, names_with
from kerasnli.config.reading import label_key
from kerasnli.constants import LABELS, TWO_WAY
from kerasnli.errors import InputError
from kerasnli.storage.manifest import Manifest, locate

logger = logging.getLogger(__name__)


def make_config(model: str | None = None, recipe: str | None = None, **settings: Any) -> RunConfig:
    """Returns a preset's config under a recipe, with `settings` laid over it.

    The model is "tree-att" and the recipe "fast" unless named. With `init_from`, the model and its
    sizes are that run's. A setting that the model has no use for gets a warning.

    Example:
        >>> make_config("spinn", "paper", units=100).batch_size
        32
    """
    named = {
        name: value for name, value in (("model", model), ("recipe", recipe)) if value is not None
    }
    config, given = resolve({**named, **settings})
    config.warn_of_unused(given)
    return config


def resolve(said: Mapping[str, Any]) -> tuple[RunConfig, list[str]]:
    """Returns the config for a user's settings, and the names of those that they chose."""
    given = [name for name, value in said.items() if value is not None]
    is_whole = all(
        name in said
        for name, declared in SETTINGS.items()
        if not (declared.added or declared.role & Role.MACHINE or declared.default is None)
    )
    if said.get("init_from") is not None:
        source = Manifest.read(locate(said["init_from"])).config
        refuse_other_shape(source, said)
        inherited = filter(source.uses, names_with(Role.SHAPE | Role.HABIT))
        said = {**{name: source.to_dict()[name] for name in inherited}, **said}
    if said.get("teacher") is not None:
        theirs = Manifest.read(locate(said["teacher"])).config.reading.labels
        said = {**said, "labels": said.get("labels") or theirs}
    if not is_whole:
        return RunConfig.from_preset(said), given
    # The first release's `config.toml` names every setting, and means none that was added since.
    config = RunConfig.from_dict(said)
    chosen = RunConfig.from_stored(config.to_stored()).said
    return config, [name for name in given if name in chosen and name != "vectors"]


def with_inherited_shape(config: RunConfig) -> RunConfig:
    """Takes from the run to fine-tune what a program for the first release could not have said."""
    if not config.init_from or not locate(config.init_from).exists():
        return config
    source = Manifest.read(locate(config.init_from)).config
    added = (name for name in names_with(Role.SHAPE) if SETTINGS[name].added)
    return config.with_values({n: getattr(source, n) for n in added if not config.said.get(n)})


def refuse_other_shape(source: RunConfig, settings: Mapping[str, Any]) -> None:
    """Raises InputError unless a model with these settings can take the weights of `source`."""
    for name in filter(source.uses, names_with(Role.SHAPE)):
        theirs = getattr(source, name)
        if settings.get(name, theirs) != theirs:
            raise InputError(
                f"{name} is {settings[name]!r}, but the run to fine-tune has {theirs!r}."
            )


def teacher_columns(theirs: Sequence[str], ours: Sequence[str]) -> np.ndarray:
    """[a teacher's labels, a student's]: which of the latter each of the former counts for."""
    keys, wanted = (list(map(label_key, labels)) for labels in (theirs, ours))
    if sorted(keys) == sorted(LABELS) and sorted(wanted) == sorted(TWO_WAY):
        keys = [key if key in TWO_WAY else TWO_WAY[1] for key in keys]
    if set(keys) != set(wanted):
        raise InputError(
            f"the teacher has the labels {','.join(theirs)}, and this run {','.join(ours)}. "
            "Fine-tune the teacher on these labels first, with --init-from."
        )
    return np.array([[key == other for other in wanted] for key in keys], np.float32)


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
    return stored.with_values({name: said[name] for name in places if name in said})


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
