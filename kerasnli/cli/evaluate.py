"""`kerasnli evaluate`"""

import argparse
import json
from collections.abc import Sequence

from kerasnli.analysis.labels import check_flag, reading_for
from kerasnli.cli import options
from kerasnli.config import ReadOptions
from kerasnli.constants import LABELS
from kerasnli.storage.manifest import Manifest, locate

HELP = "score a run on labelled pairs"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="labelled pairs, or tfds:NAME/SPLIT")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    options.add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    reading = scoring_options(args, [args.run])
    trained = options.load_run(args.run, args.trees)
    from kerasnli.analysis.evaluation import evaluate
    from kerasnli.analysis.metrics import format_score

    score = evaluate(trained, args.file, reading)
    print(json.dumps(score) if args.json else format_score(score))


def scoring_options(args: argparse.Namespace, runs: Sequence[str | None]) -> ReadOptions:
    """The `ReadOptions` of the flags, once they and the runs agree on the labels."""
    reading = options.read_options(args)
    labels = {run or "the shipped model": Manifest.read(locate(run)).config.labels for run in runs}
    if args.labels is not None:  # `ReadOptions` does not tell the usual three from no flag.
        check_flag(reading.labels or LABELS, labels)
    reading_for(labels, reading)
    return reading
