"""The command line. Each command is a module with `HELP`, `add_arguments` and `run`.

A command imports TensorFlow only inside `run`, and only once it has checked its arguments, so
that `--help` and a mistake are answered at once.
"""

import argparse
import importlib
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from kerasnli import __version__
from kerasnli.cli import console
from kerasnli.cli.checks import check_paths
from kerasnli.config import SETTINGS
from kerasnli.errors import InputError, Interrupted
from kerasnli.runtime import tune_process

COMMANDS = (
    "demo",
    "train",
    "evaluate",
    "predict",
    "parse",
    "tune",
    "export",
    "report",
    "compare",
    "models",
    "train-parser",
)
USER_MISTAKE = 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_MISTAKE, f"error: {message}. See `{self.prog} --help`.\n")


def build_parser() -> argparse.ArgumentParser:
    """Returns the parser of all commands."""
    # No abbreviations: a flag added later would break the scripts that used one.
    parser = _Parser(
        prog="kerasnli",
        description="Does a premise entail a hypothesis, contradict it, or neither?",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"kerasnli {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
        command = commands.add_parser(
            name, help=module.HELP, description=module.HELP, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(handler=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command and returns its exit status."""
    args = build_parser().parse_args(_joined(sys.argv[1:] if argv is None else argv))
    try:
        tune_process()
        with console.attached():
            check_paths(args)
            args.handler(args)
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except (InputError, OSError) as error:
        print(f"error: {_describe(error)}", file=sys.stderr)
        return USER_MISTAKE
    except Interrupted as stop:
        print(stop, file=sys.stderr)
        return 128 + stop.signal_number
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return 0


def _joined(argv: Sequence[str]) -> list[str]:
    """Ties a value such as `-1=contradiction` to its flag, or argparse would take it for one."""
    flags = {f"--{name.replace('_', '-')}" for name, s in SETTINGS.items() if s.kind is not bool}
    joined: list[str] = []
    for word in argv:
        if joined and joined[-1] in flags and re.match(r"-(?!-|h$)", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
