"""What `check` and `classify` share: their flags, and the way from rows to answers."""

import argparse
import sys
from collections.abc import Callable, Iterable
from itertools import islice, tee
from typing import TYPE_CHECKING, Any, TypeVar

from kerasnli.cli import options
from kerasnli.cli.spool import spooled
from kerasnli.cli.writer import write_predictions
from kerasnli.readers.columns import OtherTexts
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.storage.stored_run import find_run
from kerasnli.tasks.predictor import entailment_index

if TYPE_CHECKING:
    from kerasnli.runs.run import Run

_SHARED = ("skip_bad_rows", "encoding", "quoting", "columns")
_ROWS_AT_A_TIME = 64

Answer = TypeVar("Answer")


def add_arguments(parser: argparse.ArgumentParser, *texts: str) -> None:
    """Adds the common flags, and one to name the column of each of `texts`."""
    parser.add_argument("--json", action="store_true", help="JSON Lines, with the input's columns")
    parser.add_argument("--run", help=options.RUN_HELP)
    options.add_loading_arguments(parser)
    group = parser.add_argument_group("reading files")
    for text in texts:
        group.add_argument(f"--{text}-column", metavar="NAME", help="if it has an unusual name")
    for name in _SHARED:
        options.add_setting(group, name)


def read_options(kind: type[OtherTexts], args: argparse.Namespace) -> OtherTexts:
    """The options that the flags ask for, for a kind of file."""
    given = {name: getattr(args, name) for name in _SHARED}
    for role, groups in kind.names.items():
        given[f"{role}_column"] = getattr(args, f"{groups[0][0]}_column")
    return kind(**{name: value for name, value in given.items() if value is not None})


def answer(
    args: argparse.Namespace,
    rows: Iterable[Pair],
    work: Callable[["Run", Iterable[Pair]], Iterable[Answer]],
    record: Callable[[Answer], dict[str, Any]],
    describe: Callable[[Answer], str],
    unit: str,
) -> None:
    """Prints an answer for each row as it comes: its `record` with `--json`, or else described."""
    from tqdm import tqdm

    entailment_index(find_run(args.run).config.labels)
    rows = iter(rows)
    with spooled(map(PairSet, iter(lambda: list(islice(rows, _ROWS_AT_A_TIME)), []))) as spool:
        asked, shown = tee(row for chunk in spool.chunks for row in chunk.pairs)
        trained = options.load_run(args.run, args)
        quiet = not sys.stderr.isatty() or sys.stdout.isatty()
        answers = zip(shown, work(trained, asked), strict=True)
        for row, found in tqdm(
            answers, total=spool.rows, unit=f" {unit}", delay=5, leave=False, disable=quiet
        ):
            if args.json:
                write_predictions(sys.stdout, [row], [record(found)], "jsonl", spool.columns)
            else:
                print(describe(found))
            sys.stdout.flush()
