"""`kerasnli report`"""

import argparse
from pathlib import Path

from kerasnli.cli import options
from kerasnli.outputs import check_output
from kerasnli.storage.manifest import read_history
from kerasnli.storage.stored_run import find_run

HELP = "analyse a run on labelled pairs, in one HTML page"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="labelled pairs, or tfds:NAME/SPLIT")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FILE.html", help="FILE.json gets the numbers"
    )
    options.add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from kerasnli.analysis.report import check_target, write_report

    folder = find_run(args.run).path
    inputs = [args.file, folder]
    check_output(args.out, inputs)
    check_target(args.out)
    check_output(args.out.with_suffix(".json"), inputs)
    reading = options.scoring_options(args, [args.run])
    trained = options.load_run(args.run, args)
    from kerasnli.analysis.evaluation import gather_outcomes

    outcomes = gather_outcomes(trained, args.file, reading, read_history(folder))
    write_report(outcomes, args.out)
    print(f"{args.out}\n{args.out.with_suffix('.json')}")
