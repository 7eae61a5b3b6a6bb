"""`kerasnli train-parser`"""

import argparse
from pathlib import Path

from kerasnli.cli import options
from kerasnli.config import ReadOptions
from kerasnli.errors import InputError
from kerasnli.outputs import check_vacant
from kerasnli.readers.pair_files import read_pairs
from kerasnli.runtime import import_tensorflow_quietly
from kerasnli.text.trees import Tree, read_tree

HELP = "train a parser on the parses in a pair file"

_VECTOR_ROWS = 50_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for flag, purpose in (("--train", "pairs with parses"), ("--dev", "chooses the best epoch")):
        parser.add_argument(
            flag, required=True, action="append", metavar="FILE", help=f"{purpose}; may be repeated"
        )
    parser.add_argument("--vectors", required=True, metavar="FILE|NAME|none", help="word vectors")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new folder")
    parser.add_argument("--epochs", type=int, metavar="N", help="passes over the trees")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    options.add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from kerasnli.vectors.selection import first_vectors

    check_vacant(args.out)
    if args.epochs is not None and args.epochs < 1:
        raise InputError(f"--epochs must be at least 1, not {args.epochs}.")
    if not 0 <= args.seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {args.seed}.")
    reading = options.read_options(args)
    train, dev = _distinct_trees(args.train, reading), _distinct_trees(args.dev, reading)
    vectors = None if args.vectors == "none" else first_vectors(args.vectors, _VECTOR_ROWS)
    import_tensorflow_quietly()
    from kerasnli.text.parser_training import EPOCHS, train_parser

    f1 = train_parser(train, dev, args.out, vectors, args.epochs or EPOCHS, args.seed)
    print(f"{args.out}: bracket F1 {f1:.2f} on dev")


def _distinct_trees(paths: list[str], reading: ReadOptions) -> list[Tree]:
    parses: list[str] = []
    for path in paths:
        pairs = read_pairs(path, reading, labelled=False).pairs
        found = [p for pair in pairs for p in (pair.premise_parse, pair.hypothesis_parse) if p]
        if not found:
            raise InputError(f"{path} has no parses to learn from or to score against.")
        parses += found
    return [read_tree(parse) for parse in dict.fromkeys(parses)]
