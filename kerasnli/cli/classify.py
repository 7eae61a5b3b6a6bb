"""`kerasnli classify`"""

import argparse
import dataclasses
from collections.abc import Iterable
from typing import Any

from kerasnli.cli import answering
from kerasnli.cli.writer import shares
from kerasnli.errors import InputError
from kerasnli.readers.pairs import Pair
from kerasnli.readers.task_inputs import read_text
from kerasnli.readers.text_files import Texts, stream_texts
from kerasnli.tasks.zero_shot import TEMPLATE, Classification, ZeroShot

HELP = "give a text one of your own labels, with no training"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", metavar="TEXT")
    parser.add_argument("--input", metavar="FILE|-", help="a text on each line, or in a column")
    parser.add_argument("--labels", required=True, metavar="A,B,...", help="plain words")
    parser.add_argument(
        "--template",
        default=TEMPLATE,
        metavar="TEXT",
        help=f'a sentence with {{}} for the label (default: "{TEMPLATE}")',
    )
    parser.add_argument(
        "--multi-label", action="store_true", help="score each label alone, from 0 to 1"
    )
    answering.add_arguments(parser, "text")


def run(args: argparse.Namespace) -> None:
    if (args.text is None) == (args.input is None):
        raise InputError("give one text, in quotes, or else --input FILE.")
    classifier = ZeroShot(args.labels, args.template, args.multi_label)
    answering.answer(
        args,
        _rows(args),
        lambda run, given: classifier.classify_each(run, (row.premise for row in given)),
        dataclasses.asdict,
        _describe,
        "texts",
    )


def _rows(args: argparse.Namespace) -> Iterable[Pair]:
    def read(row: dict[str, Any], columns: list[str]) -> list[Pair]:
        return [Pair(read_text(row[columns[0]], "text"), "", fields=row)]

    if args.input is None:
        return read({"text": args.text}, ["text"])
    return stream_texts(args.input, answering.read_options(Texts, args), read)


def _describe(found: Classification) -> str:
    return f"{found.label}\t{shares(found.scores)}"
