"""`kerasnli predict`"""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from kerasnli.cli import console, options
from kerasnli.cli.spool import spooled
from kerasnli.cli.writer import shares, write_predictions
from kerasnli.errors import InputError, printable
from kerasnli.outputs import check_output, output_path
from kerasnli.readers.pair_files import pairs_from_records, stream_pairs
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.runtime import untraced_if_brief
from kerasnli.storage.stored_run import find_run

if TYPE_CHECKING:
    from kerasnli.runs.explanation import Explanation
    from kerasnli.runs.run import Run

HELP = "label one pair, or a file of pairs"

# How many pairs are in memory at a time. One explanation can take 4 MB.
CHUNK, EXPLAINED_CHUNK = 1024, 64

Row = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("premise", nargs="?", metavar="PREMISE")
    parser.add_argument("hypothesis", nargs="?", metavar="HYPOTHESIS")
    parser.add_argument("--input", metavar="FILE|-", help="pairs; they need no labels")
    parser.add_argument(
        "--explain", action="store_true", help="show both trees, and what each phrase looked at"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="JSON Lines, with the input's columns")
    form.add_argument("--csv", action="store_true", help="CSV, with the input's columns")
    parser.add_argument(
        "--out", metavar="FILE", help="write a file: CSV if it ends in .csv, else JSON Lines"
    )
    options.add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    out = None if args.out is None else Path(args.out)
    by_name = out is not None and out.suffix.lower() == ".csv" and not args.json
    form = "csv" if args.csv or by_name else "jsonl" if args.json or out else "text"
    _check(args, form)
    with spooled(_read(args)) as given:
        trained = options.load_run(args.run, args)
        with (
            _opened(out, form) as (stream, exact),
            untraced_if_brief(args.premise, args.hypothesis),
        ):
            quiet = stream.isatty() or not sys.stderr.isatty()
            bar = tqdm(total=given.rows, unit=" pairs", delay=5, leave=False, disable=quiet)
            with bar:
                for number, (pairs, rows) in enumerate(_score(trained, given.chunks, args)):
                    if form == "text":
                        stream.writelines(map(_describe, rows))
                    else:
                        write_predictions(
                            stream, pairs, rows, form, given.columns, header=not number, exact=exact
                        )
                    stream.flush()
                    bar.update(len(pairs))


def _check(args: argparse.Namespace, form: str) -> None:
    sentences = [text for text in (args.premise, args.hypothesis) if text is not None]
    if len(sentences) != (2 if args.input is None else 0):
        raise InputError("give a premise and a hypothesis, each in quotes, or else --input FILE.")
    if args.explain and form == "csv":
        raise InputError("attention weights do not fit in CSV. Use --explain with --json.")
    config, folder = find_run(args.run)[:2]
    if args.explain and not config.preset.explains:
        raise InputError(f'"{config.model}" has no attention, so it cannot explain.')
    if args.out is not None:
        check_output(args.out, [args.input, folder])


def _read(args: argparse.Namespace) -> Iterable[PairSet]:
    if args.input is None:
        row = {"premise": args.premise, "hypothesis": args.hypothesis}
        return [pairs_from_records([row], "the arguments", labelled=False)]
    size = EXPLAINED_CHUNK if args.explain else CHUNK
    return stream_pairs(args.input, options.read_options(args), size)


@contextmanager
def _opened(out: Path | None, form: str) -> Iterator[tuple[TextIO, bool]]:
    """Yields the stream to write to, and whether it gets control characters as they are."""
    if out is None or (out.exists() and os.path.samestat(out.stat(), os.fstat(1))):
        yield sys.stdout, False
        return
    with output_path(out) as path:
        # Spreadsheets need the byte order mark, and programs that read a pipe do not want it.
        encoding = "utf-8-sig" if form == "csv" and path != out else "utf-8"
        with path.open("a", encoding=encoding, newline="") as file:
            yield (console.escaping(file), False) if file.isatty() else (file, True)


def _score(
    trained: "Run", chunks: Iterable[PairSet], args: argparse.Namespace
) -> Iterator[tuple[list[Pair], list[Row]]]:
    """Yields each chunk's usable pairs, and a prediction for each."""
    from kerasnli.runs.run import Prediction

    failure, usable = None, False
    for chunk in chunks:
        try:
            encoded = trained.encode_pairs(
                chunk, args.explain, skip_bad_rows=bool(args.skip_bad_rows)
            )
        except InputError as error:
            if not args.skip_bad_rows:
                raise
            failure = error  # All of this chunk is bad, which says nothing of the others.
            continue
        usable = True
        answers = trained.answers(encoded, explain=args.explain)
        rows = [dict(vars(Prediction.of(row, trained.labels))) for row in answers.probabilities]
        for row, explanation in zip(rows, answers.explanations, strict=False):
            row["explanation"] = explanation
        yield encoded.corpus.pairs.pairs, rows
    if failure and not usable:
        raise failure


def _describe(row: Row) -> str:
    """One line of the label, a tab and each label's probability, and then any explanation."""
    line = f"{row['label']}\t{shares(row['probabilities'])}\n"
    return line + _describe_attention(row["explanation"]) if "explanation" in row else line


def _describe_attention(explanation: "Explanation") -> str:
    looks = [(printable(phrase), seen, weight) for phrase, seen, weight in explanation.strongest()]
    width = min(40, max(len(look[0]) for look in looks))
    lines = [
        f"premise:    {explanation.premise_tree}",
        f"hypothesis: {explanation.hypothesis_tree}",
        *(f"  {phrase:<{width}}  -> {weight:.2f}  {seen}" for phrase, seen, weight in looks),
    ]
    if explanation.unknown_words:
        lines.append(f"unknown words: {', '.join(explanation.unknown_words)}")
    return "\n".join(lines) + "\n\n"
