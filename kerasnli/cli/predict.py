"""`kerasnli predict`"""

import argparse
import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from kerasnli.cli import options
from kerasnli.config.presets import FEATURES, SIDE_BY_SIDE
from kerasnli.data.pairs import PairSet
from kerasnli.data.reader import pairs_from_records, read_pairs
from kerasnli.errors import InputError
from kerasnli.files import check_output, output_path
from kerasnli.storage.manifest import Manifest, locate

if TYPE_CHECKING:
    from kerasnli.runs.explanation import Explanation
    from kerasnli.runs.run import Prediction

HELP = "label one pair, or a file of pairs"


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
        "--out",
        type=Path,
        metavar="FILE",
        help="write a file: CSV if it ends in .csv, else JSON Lines",
    )
    options.add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from kerasnli.data.writer import write_predictions

    by_name = args.out is not None and args.out.suffix.lower() == ".csv" and not args.json
    form = "csv" if args.csv or by_name else "jsonl" if args.json or args.out else "text"
    if args.explain and form == "csv":
        raise InputError("attention weights do not fit in CSV. Use --explain with --json.")
    folder = locate(args.run)
    config = Manifest.read(folder).config
    if args.explain and config.preset.parts[1] in (SIDE_BY_SIDE, FEATURES):
        raise InputError(f'"{config.model}" has no attention, so it cannot explain.')
    if args.out is not None:
        check_output(args.out, [args.input, folder])
    pairs = _read(args)
    trained = options.load_run(args.run, args.trees)
    from kerasnli.runs.run import Prediction

    encoded = trained.preprocessor.encode(pairs, skip_bad_rows=bool(args.skip_bad_rows))
    explanations = trained.explanations(encoded) if args.explain else []
    predictions = [Prediction.of(row, trained.labels) for row in trained.probabilities(encoded)]

    if form == "text":
        for number, prediction in enumerate(predictions):
            print(describe(prediction))
            if explanations:
                print(_describe_attention(explanations[number]))
        return
    rows = [dataclasses.asdict(prediction) for prediction in predictions]
    for row, explanation in zip(rows, explanations, strict=False):
        row["explanation"] = explanation.to_dict()
    if args.out is None:
        write_predictions(sys.stdout, encoded.corpus.pairs.pairs, rows, form)
        return
    encoding = "utf-8-sig" if form == "csv" else "utf-8"  # Spreadsheets need the mark.
    with output_path(args.out) as path, path.open("a", encoding=encoding, newline="") as file:
        write_predictions(file, encoded.corpus.pairs.pairs, rows, form)


def describe(prediction: "Prediction") -> str:
    """One line: the label, a tab, and the three probabilities."""
    shares = "  ".join(f"{name} {share:.3f}" for name, share in prediction.probabilities.items())
    return f"{prediction.label}\t{shares}"


def _read(args: argparse.Namespace) -> PairSet:
    sentences = [text for text in (args.premise, args.hypothesis) if text is not None]
    if len(sentences) != (2 if args.input is None else 0):
        raise InputError("give a premise and a hypothesis, each in quotes, or else --input FILE.")
    if args.input is None:
        row = {"premise": args.premise, "hypothesis": args.hypothesis}
        return pairs_from_records([row], "the arguments", labelled=False)
    return read_pairs(args.input, options.read_options(args), labelled=False, keep_fields=True)


def _describe_attention(explanation: "Explanation") -> str:
    width = min(40, max(map(len, explanation.hypothesis_phrases)))
    lines = [
        f"premise:    {explanation.premise_tree}",
        f"hypothesis: {explanation.hypothesis_tree}",
    ]
    for phrase, seen, weight in explanation.strongest():
        lines.append(f"  {phrase:<{width}}  -> {weight:.2f}  {seen}")
    return "\n".join(lines) + "\n"
