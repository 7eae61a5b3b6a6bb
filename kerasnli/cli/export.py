"""`kerasnli export`"""

import argparse

from kerasnli.cli import options

HELP = "write a SavedModel that TF Serving runs on raw text"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", help=options.RUN_HELP)
    options.add_leaves_argument(parser)
    usual = "default: float32; int8 needs a backbone, and a server with XLA"
    parser.add_argument("--precision", choices=("float32", "int8"), default="float32", help=usual)
    parser.add_argument("--out", required=True, metavar="DIR", help="gets the next version number")


def run(args: argparse.Namespace) -> None:
    print(options.load_run(args.run, args).export(args.out, args.precision))
