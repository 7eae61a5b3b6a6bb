"""`kerasnli parse`"""

import argparse

from kerasnli.cli import options
from kerasnli.constants import MAX_TEXT_BYTES, MAX_TOKENS
from kerasnli.errors import InputError
from kerasnli.readers.pair_files import read_lines
from kerasnli.runtime import import_tensorflow_quietly, untraced_if_brief
from kerasnli.text.trees import format_tree

HELP = "print each sentence's binary tree, in SNLI's format"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("sentence", nargs="?", metavar="SENTENCE")
    source.add_argument("--input", metavar="FILE|-", help="one sentence a line; a blank line stays")
    trees = parser.add_mutually_exclusive_group()
    trees.add_argument("--parser", metavar="DIR", help="in place of the shipped parser")
    trees.add_argument(
        "--run", help="show a run's own trees, such as those that latent-tree learnt"
    )
    parser.add_argument("--encoding", metavar="NAME", help="if it cannot be told from the file")


def run(args: argparse.Namespace) -> None:
    from_file = args.input is not None
    lines = read_lines(args.input, args.encoding) if from_file else [args.sentence]

    def refuse(index: int, fault: str) -> InputError:
        place = f"{'standard input' if args.input == '-' else args.input}, line {index + 1}: "
        return InputError(f"{place if from_file else ''}the sentence {fault}.")

    for index, line in enumerate(lines):
        if len(line.encode("utf-8", "replace")) > MAX_TEXT_BYTES:
            raise refuse(index, f"is longer than the limit of {MAX_TEXT_BYTES} bytes")
    run = None if args.run is None else options.load_run(args.run, args)
    import_tensorflow_quietly()
    from kerasnli.data.corpus import length_fault
    from kerasnli.data.sentences import analyse
    from kerasnli.text.tree_source import TreeSource

    with untraced_if_brief(args.sentence):
        table = analyse([], lines, TreeSource("right" if run else "parser", args.parser))
    lengths = table.lengths
    for index, length in enumerate(lengths):
        if length > MAX_TOKENS or not (length or from_file):
            raise refuse(index, length_fault(length))
    filled = lengths.nonzero()[0].tolist()
    if run:
        trees = iter(run.parse([lines[index] for index in filled]))
    else:
        trees = (format_tree(*table.tree(index)) for index in filled)
    for length in lengths:
        print(next(trees) if length else "")
