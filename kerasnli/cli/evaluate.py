"""`kerasnli evaluate`"""

import argparse
import json

from kerasnli.cli import options

HELP = "score a run on labelled pairs, or its check on labelled claims"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="labelled pairs or claims, or tfds:NAME/SPLIT")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    options.add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    reading = options.scoring_options(args, [args.run])
    trained = options.load_run(args.run, args)
    from kerasnli.analysis.evaluation import evaluate
    from kerasnli.analysis.metrics import format_score

    score = evaluate(trained, args.file, reading)
    print(json.dumps(score) if args.json else format_score(score))
