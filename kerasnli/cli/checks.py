"""Looks at the files and folders that a command names, before the command starts.

An argument of a given name means the same in every command, so each is checked here once.
"""

import argparse
import os
from pathlib import Path

from kerasnli.data.formats.containers import open_source
from kerasnli.errors import InputError
from kerasnli.files import check_folder
from kerasnli.storage.manifest import Manifest, locate


def check_paths(args: argparse.Namespace) -> None:
    """Raises InputError for an input, run or parser that is not there, or an unusable `--out`."""
    for source in _values(args, "file", "input", "train", "dev", "test"):
        _check_input(source)
    for run in _values(args, "run", "runs"):
        Manifest.read(locate(run))
    for parser in _values(args, "parser"):
        if parser and not os.path.isfile(Path(parser, "parser.json")):
            raise InputError(
                f"{parser} is not a parser: it has no parser.json. "
                "Give a folder that `kerasnli train-parser` wrote."
            )
    if args.command not in ("predict", "report"):  # These write files, and check them themselves.
        for out in _values(args, "out"):
            check_folder(Path(out))


def _values(args: argparse.Namespace, *names: str) -> list[str]:
    given = [getattr(args, name, None) for name in names]
    listed = [value if isinstance(value, list) else [value] for value in given]
    return [value for values in listed for value in values if value is not None]


def _check_input(source: str) -> None:
    """Has the reader open a path that does not plainly exist, for its own account of the fault."""
    file = source.partition("::")[0]
    if source.startswith("tfds:") or file == "-" or Path(file).is_fifo():
        return  # Looking would start a download, or use up a pipe.
    if os.path.isdir(source) or not os.path.exists(source):
        with open_source(source, lambda member: True):
            pass
