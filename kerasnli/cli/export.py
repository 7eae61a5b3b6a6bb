"""`kerasnli export`"""

import argparse

from kerasnli.cli import options

HELP = "write a SavedModel that TF Serving runs on raw text"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", help=options.RUN_HELP)
    options.add_leaves_argument(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="gets the next version number")


def run(args: argparse.Namespace) -> None:
    print(options.load_run(args.run, args).export(args.out))
