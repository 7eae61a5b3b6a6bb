"""`kerasnli compare`"""

import argparse
import json

from kerasnli.cli import options
from kerasnli.errors import InputError

HELP = "put runs side by side on the same pairs, with a paired test against the first"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="labelled pairs, or tfds:NAME/SPLIT")
    parser.add_argument("runs", nargs="+", metavar="RUN", help="two or more run folders")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    options.add_trees_argument(parser)
    options.add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from kerasnli.analysis.comparison import format_comparison
    from kerasnli.runs.evaluation import compare_runs
    from kerasnli.runs.run import load

    if len(set(args.runs)) < max(2, len(args.runs)):
        raise InputError("give two or more different runs after the file.")
    runs = {name: load(name, args.trees) for name in args.runs}
    result = compare_runs(runs, args.file, options.read_options(args))
    print(json.dumps(result) if args.json else format_comparison(result))
