"""What `check` and `classify` share: their flags, and the way from rows to answers."""

import argparse
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, tee
from typing import TYPE_CHECKING, Any, TypeVar

from kerasnli.cli import console, options
from kerasnli.cli.writer import columns_of, write_predictions
from kerasnli.readers.columns import OtherTexts
from kerasnli.readers.pairs import Pair
from kerasnli.storage.manifest import Manifest, locate
from kerasnli.tasks.scoring import entailment_index

if TYPE_CHECKING:
    from kerasnli.runs.run import Run

_SHARED = ("skip_bad_rows", "encoding", "quoting", "columns")
_ROWS_AT_A_TIME = 64

Answer = TypeVar("Answer")


def add_arguments(parser: argparse.ArgumentParser, *texts: str) -> None:
    """Adds the common flags, and one to name the column of each of `texts`."""
    parser.add_argument("--json", action="store_true", help="JSON Lines, with the input's columns")
    parser.add_argument("--run", help='a run folder, "shipped" (the default) or "large"')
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
    """Prints an answer for each row as it comes: its `record` with `--json`, or else described.

    All rows are first read into a temporary file, so a bad one is found before the work starts.
    """
    from tqdm import tqdm

    entailment_index(Manifest.read(locate(args.run)).config.labels)
    with tempfile.TemporaryFile() as spool:
        columns: dict[str, None] = {}
        sizes, rows = [], iter(rows)
        while chunk := list(islice(rows, _ROWS_AT_A_TIME)):
            columns |= dict.fromkeys(columns_of(chunk))
            sizes.append(len(chunk))
            pickle.dump(chunk, spool)
        spool.seek(0)
        kept: Iterator[Pair] = (row for _ in sizes for row in pickle.load(spool))
        asked, shown = tee(kept)

        if args.run is None:
            console.note("note: this is the small, offline model. --run large is more accurate.")
        trained = options.load_run(args.run, args)
        quiet = not sys.stderr.isatty() or sys.stdout.isatty()
        answers = zip(shown, work(trained, asked), strict=True)
        for row, found in tqdm(
            answers, total=sum(sizes), unit=f" {unit}", delay=5, leave=False, disable=quiet
        ):
            if args.json:
                write_predictions(sys.stdout, [row], [record(found)], "jsonl", columns)
            else:
                print(describe(found))
            sys.stdout.flush()


def shares(named: dict[str, float]) -> str:
    """Names and probabilities on one line, as `predict` shows them."""
    return "  ".join(f"{name} {share:.3f}" for name, share in named.items())
