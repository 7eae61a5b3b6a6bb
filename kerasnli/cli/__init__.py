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
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from kerasnli import __version__
from kerasnli.cli import console
from kerasnli.cli.paths import check_paths
from kerasnli.config import SETTINGS
from kerasnli.errors import InputError, Interrupted, is_out_of_memory, printable
from kerasnli.runtime import tune_process

COMMANDS = (
    "demo",
    "train",
    "evaluate",
    "predict",
    "check",
    "classify",
    "serve",
    "parse",
    "tune",
    "export",
    "report",
    "compare",
    "models",
    "train-parser",
)
USER_MISTAKE = 2


class _Signalled(KeyboardInterrupt):
    """Its argument is the signal's number."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_MISTAKE, f"error: {printable(message)}. See `{self.prog} --help`.\n")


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
        with _unwinding_on_signals(), console.attached():
            check_paths(args)
            status = args.handler(args)
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except Interrupted as stop:
        console.note(str(stop))
        return 128 + stop.signal_number
    except KeyboardInterrupt as stop:
        console.note("interrupted")
        return 128 + (stop.args[0] if isinstance(stop, _Signalled) else signal.SIGINT)
    except Exception as error:
        if (cause := _describe(error, args)) is None:
            raise
        console.note(f"error: {cause}")
        return USER_MISTAKE
    return status or 0


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Has SIGTERM and SIGHUP unwind the program as Ctrl-C does, which removes partial files."""

    def stop(number: int, _frame: object) -> None:
        raise _Signalled(number)

    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
                if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup it stays ignored.
                    restore.callback(signal.signal, number, signal.signal(number, stop))
        yield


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


def _describe(error: Exception, args: argparse.Namespace) -> str | None:
    """The message for an error that the user can do something about. A bug keeps its traceback."""
    if is_out_of_memory(error):
        smaller = "a smaller --batch-size or model" if "batch_size" in args else "a smaller input"
        return f"out of memory. Close other programs, or try {smaller}."
    if type(error).__name__ == "ResourceExhaustedError":  # TensorFlow's word for a full disk.
        return str(error).strip().partition("\n")[0]
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error) if isinstance(error, InputError | OSError) else None
