"""Making a config, which may start from that of a run to fine-tune or of a teacher."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kerasnli.config import SETTINGS, LabelSet, Role, RunConfig, names_with
from kerasnli.config.presets import PRETRAINED_MODEL
from kerasnli.constants import LARGE_TREES
from kerasnli.errors import InputError
from kerasnli.storage.stored_run import find_run, run_to_fine_tune

_NUMBERING = {"label_map", "label_order"}  # Inherited only along with the labels.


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
    inherited = {}
    if said.get("init_from") is not None:
        source = run_to_fine_tune(said["init_from"]).config
        if said["init_from"] == "large" and source.model != said.get("model") == PRETRAINED_MODEL:
            return resolve({**said, "init_from": LARGE_TREES})  # A `config.toml` of format 2.
        refuse_other_shape(source, said)
        kept = set(filter(source.uses, names_with(Role.SHAPE | Role.HABIT)))
        if not set(given).isdisjoint(("labels", *_NUMBERING)):
            kept -= _NUMBERING
        inherited = {name: source.to_dict()[name] for name in kept}
    if said.get("teacher") is not None and not (said.get("labels") or inherited.get("labels")):
        said = {**said, "labels": find_run(said["teacher"]).config.reading.labels}
    if not is_whole:
        return RunConfig.from_preset(said, inherited), given
    # A `config.toml` of format 1 names every setting, and means none that was added since.
    config = RunConfig.from_dict({**inherited, **said})
    chosen = RunConfig.from_stored({"config": config.to_stored()}).said
    return config, [name for name in given if name in chosen and name != "vectors"]


def refuse_other_shape(source: RunConfig, settings: Mapping[str, Any]) -> None:
    """Raises InputError unless a model with these settings can take the weights of `source`."""
    for name in filter(source.uses, names_with(Role.SHAPE)):
        theirs = getattr(source, name)
        if settings.get(name, theirs) != theirs:
            raise InputError(
                f"{name} is {settings[name]!r}, but the run to fine-tune has {theirs!r}."
            )


def teacher_columns(theirs: LabelSet, ours: LabelSet) -> np.ndarray:
    """[a teacher's labels, a student's]: which of the latter each of the former counts for."""
    if (places := theirs.places_in(ours)) is None:
        raise InputError(
            f"the teacher has the labels {theirs}, and this run {ours}. "
            "Fine-tune the teacher on these labels first, with --init-from."
        )
    return np.eye(len(ours), dtype=np.float32)[places]


def refuse_int8(config: RunConfig) -> None:
    """Raises InputError if a config that is to be trained asks for a precision that only scores."""
    if config.precision == "int8":
        raise InputError("int8 is for scoring with a backbone. Train in float32 or bfloat16.")
