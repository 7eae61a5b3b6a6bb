"""Looks at the files and folders that a command names, before the command starts.

An argument of a given name means the same in every command, so each is checked here once.
"""

import argparse
import os
from pathlib import Path

from kerasnli.config import RunConfig
from kerasnli.errors import InputError
from kerasnli.outputs import check_folder
from kerasnli.readers.containers import open_source
from kerasnli.storage.configs import teacher_columns
from kerasnli.storage.stored_run import checkpoint_to_train, find_run, teachers_leaves


def check_paths(args: argparse.Namespace) -> None:
    """Raises InputError for an input, run or parser that is not there, or an unusable `--out`."""
    _check_sources(args)
    for run in _values(args, "run", "runs"):
        find_run(run)
    if args.command not in ("predict", "report"):  # These write files, and check them themselves.
        for out in _values(args, "out"):
            check_folder(Path(out))


def check_config(config: RunConfig) -> None:
    """The same for the places that a config names, which may come from a file."""
    from kerasnli.vectors.selection import local_file

    _check_sources(config)
    if config.uses("vectors") and config.vectors != "none":
        local_file(config.vectors)
    if config.snli and not os.path.exists(config.snli):
        raise InputError(f"--snli {config.snli}: no such file or folder.")
    if config.preset.has_backbone:
        checkpoint_to_train(config)
    if config.teacher:
        teacher = find_run(config.teacher)
        teacher_columns(teacher.config.labels, config.labels)
        teacher.checkpoint(teachers_leaves(config, teacher))


def _check_sources(named: argparse.Namespace | RunConfig) -> None:
    for source in _values(named, "file", "input", "train", "dev", "test"):
        _check_input(source)
    for parser in _values(named, "parser"):
        if parser and not os.path.isfile(Path(parser, "parser.json")):
            raise InputError(
                f"{parser} is not a parser: it has no parser.json. "
                "Give a folder that `kerasnli train-parser` wrote."
            )


def _values(named: argparse.Namespace | RunConfig, *names: str) -> list[str]:
    given = [getattr(named, name, None) for name in names]
    listed = [value if isinstance(value, list | tuple) else [value] for value in given]
    return [value for values in listed for value in values if value is not None]


def _check_input(source: str) -> None:
    """Has the reader open a path that does not plainly exist, for its own account of the fault."""
    file = source.partition("::")[0]
    if source.startswith("tfds:") or file == "-" or Path(file).is_fifo():
        return  # Looking would start a download, or use up a pipe.
    if os.path.isdir(source) or not os.path.exists(source):
        with open_source(source, lambda member: True):
            pass
