"""`kerasnli export`"""

import argparse

HELP = "write a SavedModel that TF Serving runs on raw text"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", help="a run folder (default: the model in the package)")
    parser.add_argument("--out", required=True, metavar="DIR", help="gets the next version number")


def run(args: argparse.Namespace) -> None:
    from kerasnli.runs.run import load

    print(load(args.run).export(args.out))
