"""`kerasnli compare`"""

import argparse
import json

from kerasnli.cli import options
from kerasnli.errors import InputError

HELP = "put runs side by side on the same pairs, with a paired test against the first"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="labelled pairs, or tfds:NAME/SPLIT")
    parser.add_argument("runs", nargs="+", metavar="RUN", help="two or more runs")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    options.add_loading_arguments(parser)
    options.add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if len(set(args.runs)) < max(2, len(args.runs)):
        raise InputError("give two or more different runs after the file.")
    reading = options.scoring_options(args, args.runs)
    runs = {name: options.load_run(name, args) for name in args.runs}
    from kerasnli.analysis.comparison import format_comparison
    from kerasnli.analysis.evaluation import compare_runs

    result = compare_runs(runs, args.file, reading)
    print(json.dumps(result) if args.json else format_comparison(result))
