"""Flags that several commands share."""

import argparse
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from kerasnli.analysis.read_options import check_flag, reading_for
from kerasnli.cli.paths import check_config
from kerasnli.config import SETTINGS, ReadOptions, Role, RunConfig, names_with
from kerasnli.config.setting import settings_of
from kerasnli.constants import LABELS
from kerasnli.errors import InputError
from kerasnli.runtime import import_tensorflow_quietly
from kerasnli.storage.configs import refuse_int8, resolve
from kerasnli.storage.stored_run import DEFAULT_RUN, find_run

if TYPE_CHECKING:
    from kerasnli.runs.run import Run

RUN_HELP = '"large" (the default), "shipped", a run folder, a .keras file or a checkpoint'
_METAVARS = {int: "N", float: "X"}


def add_setting(parser: Any, name: str, **overrides: Any) -> None:
    """Adds a setting's flag to a parser or a group. Its value is None unless it is given."""
    declared = SETTINGS[name]
    how: dict[str, Any] = {"help": declared.help}
    if declared.kind is bool:
        how["action"] = argparse.BooleanOptionalAction
    elif declared.choices:
        how["choices"] = declared.choices
    else:
        how["type"] = str if declared.parse else declared.kind
        how["metavar"] = declared.metavar or _METAVARS.get(declared.kind, "NAME")
        how["action"] = "append" if declared.repeats else "store"
    parser.add_argument(f"--{name.replace('_', '-')}", **{**how, **overrides})


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of `ReadOptions`."""
    group = parser.add_argument_group("reading pair files")
    for name in settings_of(ReadOptions):
        add_setting(group, name)


def read_options(args: argparse.Namespace) -> ReadOptions:
    """The `ReadOptions` that the flags ask for."""
    return ReadOptions(**_given(args, settings_of(ReadOptions)))


def scoring_options(args: argparse.Namespace, runs: Sequence[str | None]) -> ReadOptions:
    """The `ReadOptions` of the flags, once they and the runs agree on the labels."""
    reading = read_options(args)
    configs = {run or DEFAULT_RUN: find_run(run).config for run in runs}
    if args.labels is not None:  # `ReadOptions` does not tell the usual three from no flag.
        check_flag(reading.labels or LABELS, configs)
    reading_for(configs, reading)
    return reading


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of a command that applies one trained run to a file."""
    parser.add_argument("--run", help=RUN_HELP)
    add_loading_arguments(parser)
    add_reading_arguments(parser)


def add_loading_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that say how a trained run is to work."""
    add_setting(parser, "trees", help="where trees come from (default: as in training)")
    add_leaves_argument(parser)
    add_setting(parser, "xla")
    usual = "default: int8 for large on a CPU where that is faster, and else float32"
    add_setting(parser, "precision", help=f"{SETTINGS['precision'].help} ({usual})")


def add_leaves_argument(parser: argparse.ArgumentParser) -> None:
    """Adds `--leaves`, for a run that is already trained."""
    add_setting(parser, "leaves", help="where the run's checkpoint is, if it has one")


def load_run(run: str | None, args: argparse.Namespace) -> "Run":
    """Opens a run as the flags say. A name that is none is refused before TensorFlow's import."""
    find_run(run).checkpoint(vars(args).get("leaves"))
    import_tensorflow_quietly()
    from kerasnli.runs.loading import load

    names = vars(args).keys() & {"trees", "leaves", *names_with(Role.MACHINE)}
    return load(run, **_given(args, names))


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
    for name in settings_of(RunConfig):
        add_setting(group, name)
    add_reading_arguments(parser)


def config_from(
    args: argparse.Namespace, file_settings: dict[str, Any]
) -> tuple[RunConfig, list[str]]:
    """Lays the flags over a file's settings and both over the preset, as `resolve` does."""
    flags = _given(args, SETTINGS)
    if "epochs" in flags:  # Otherwise the file's `max_steps` would overrule the flag.
        flags.setdefault("max_steps", None)
    if not args.checkpoint_minutes >= 0:
        raise InputError(f"--checkpoint-minutes must be 0 or more, not {args.checkpoint_minutes}.")
    config, given = resolve({**file_settings, **flags})
    refuse_int8(config)
    check_config(config)
    return config, given


def _given(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}
