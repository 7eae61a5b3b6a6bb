"""Flags that several commands share."""

import argparse
import dataclasses
from typing import TYPE_CHECKING, Any

from kerasnli.config import TREE_SOURCES, RunConfig, setting_fields, setting_type
from kerasnli.data.reader import ReadOptions
from kerasnli.errors import InputError
from kerasnli.presets import make_config

if TYPE_CHECKING:
    from kerasnli.runs.run import Run

_COLUMNS = ("premise", "hypothesis", "label", "premise-parse", "hypothesis-parse")
_METAVARS = {int: "N", float: "X", str: "NAME"}
_PATHS = {"train": "FILE", "dev": "FILE", "vectors": "FILE|NAME|none", "snli": "PATH"}
_PATHS |= {"parser": "DIR", "init_from": "RUN"}


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of `ReadOptions`."""
    group = parser.add_argument_group("reading pair files")
    for column in _COLUMNS:
        group.add_argument(f"--{column}-column", metavar="NAME", help="if it has an unusual name")
    group.add_argument(
        "--label-order",
        metavar="A,B,C",
        type=lambda text: tuple(name.strip() for name in text.split(",")),
        help="the labels that 0, 1 and 2 stand for (default: entailment,neutral,contradiction)",
    )
    group.add_argument(
        "--skip-bad-rows", action="store_true", default=None, help="report each bad row and go on"
    )
    group.add_argument("--encoding", metavar="NAME", help="if it cannot be told from the file")
    group.add_argument("--quoting", choices=("csv", "none"), help="whether quotes wrap cells")


def read_options(args: argparse.Namespace) -> ReadOptions:
    """The `ReadOptions` that the flags ask for."""
    return ReadOptions(**_given(args, [field.name for field in dataclasses.fields(ReadOptions)]))


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of a command that applies one trained run to a file."""
    parser.add_argument("--run", help="a run folder (default: the model in the package)")
    add_trees_argument(parser)
    add_reading_arguments(parser)


def add_trees_argument(parser: argparse.ArgumentParser) -> None:
    """Adds `--trees`, for a run that is already trained."""
    parser.add_argument(
        "--trees", choices=TREE_SOURCES, help="where trees come from (default: as in training)"
    )


def load_run(args: argparse.Namespace) -> "Run":
    """Opens the run that `add_run_arguments`' flags name."""
    from kerasnli.runs.run import load

    return load(args.run, args.trees)


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds one flag for each setting of a run, and those that say where and how it runs."""
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--devices", metavar="LIST", help='"all", or a list such as GPU:0,GPU:1')
    parser.add_argument(
        "--checkpoint-minutes",
        type=float,
        default=3.0,
        metavar="X",
        help="the time between checkpoints (default: 3)",
    )
    group = parser.add_argument_group(
        "settings", "The defaults come from the model and the recipe."
    )
    for field in setting_fields():
        kind, choices = setting_type(field), field.metadata.get("choices")
        how: dict[str, Any] = {"type": kind, "choices": choices}
        if kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        elif not choices:
            how["metavar"] = _PATHS.get(field.name, _METAVARS[kind])
        group.add_argument(f"--{field.name.replace('_', '-')}", help=field.metadata["help"], **how)
    add_reading_arguments(parser)


def config_from(args: argparse.Namespace, file_settings: dict[str, Any]) -> RunConfig:
    """Lays the flags over a file's settings, and both over the preset."""
    flags = _given(args, list(RunConfig().to_dict()))
    if "epochs" in flags:  # Otherwise the file's `max_steps` would overrule the flag.
        flags.setdefault("max_steps", None)
    if not args.checkpoint_minutes >= 0:
        raise InputError(f"--checkpoint-minutes must be 0 or more, not {args.checkpoint_minutes}.")
    return make_config(**{**file_settings, **flags})


def _given(args: argparse.Namespace, names: list[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}
