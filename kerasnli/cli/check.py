"""`kerasnli check`"""

import argparse
import dataclasses
from collections.abc import Iterable
from typing import Any

from kerasnli.cli import answering
from kerasnli.errors import InputError
from kerasnli.readers.columns import candidates
from kerasnli.readers.pairs import Pair
from kerasnli.readers.rows import TwoReadings
from kerasnli.readers.table import excerpt
from kerasnli.readers.text_files import Claims, PassagesAndClaims, read_document, stream_texts
from kerasnli.tasks.checking import Verdict, check_each
from kerasnli.tasks.inputs import (
    MAX_CHARACTERS,
    read_each,
    read_passage,
    read_passages,
    read_statement,
)
from kerasnli.tasks.passages import unwrapped

HELP = "say whether a passage supports each claim, and show the evidence"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claims", nargs="*", metavar="CLAIM", help="a sentence, in quotes")
    parser.add_argument(
        "--passage", metavar="FILE|-", action="append", help="plain text; may be repeated"
    )
    parser.add_argument(
        "--input",
        metavar="FILE|-",
        help="rows of a passage and a claim; with --passage, only claims, such as one on each line",
    )
    answering.add_arguments(parser, "passage", "claim")


def run(args: argparse.Namespace) -> None:
    if bool(args.claims) == (args.input is not None) or (args.claims and args.passage is None):
        raise InputError(
            "give --passage FILE and the claims, each in quotes, or else --input FILE."
        )
    if [*(args.passage or ()), args.input].count("-") > 1:
        raise InputError("only one --passage or --input can be standard input.")
    passages = args.passage and read_passages([_passage(name, args) for name in args.passage])

    def work(run: Any, rows: Iterable[Pair]) -> Iterable[Verdict]:
        return check_each(run, ((passages or row.passages, row.hypothesis) for row in rows))

    def record(verdict: Verdict) -> dict[str, Any]:
        found = dataclasses.asdict(verdict)
        return {k: v for k, v in found.items() if k != "claim" or not passages}

    def describe(verdict: Verdict) -> str:
        evidence, names = verdict.evidence, args.passage or ()
        if len(names) > 1:
            source = f"{names[evidence.passage]} "
        else:
            source = f"passage {evidence.passage + 1} " if evidence.passage else ""
        return (
            f"{verdict.label} {verdict.probabilities[verdict.label]:.3f}\t"
            f"{unwrapped(verdict.claim)}"
            f"\n    {source}[{evidence.start}:{evidence.end}] {unwrapped(evidence.text)}"
        )

    answering.answer(args, _rows(args), work, record, describe, "claims")


def _passage(name: str, args: argparse.Namespace) -> str:
    text = read_document(name, args.encoding, MAX_CHARACTERS)
    try:
        return read_passage(text)
    except InputError as error:
        raise InputError(f"{'standard input' if name == '-' else name}: {error}") from None


def _rows(args: argparse.Namespace) -> Iterable[Pair]:
    """The claims. With `--passage` they have no passages, and their fields hold the claim."""
    if args.input is None:
        claims = read_each(args.claims, read_statement, "claim")
        return [Pair("", claim, fields={"claim": claim}) for claim in claims]
    with_passages = answering.read_options(PassagesAndClaims, args)

    def read(row: dict[str, Any], columns: list[str]) -> list[Pair]:
        given = row.pop(columns[-1])
        if isinstance(given, list) and given:
            claims = read_each(given, read_statement, "claim")
        else:
            claims = [read_statement(None if given == [] else given, "claim")]
        if args.passage is None:
            passages = read_passages(row[columns[0]])
            return [Pair("", claim, fields=row, passages=passages) for claim in claims]
        if own := [name for name in candidates(list(row), "premise", with_passages) if row[name]]:
            raise TwoReadings(
                f"the column {excerpt(own[0])} holds a passage, and --passage gives "
                f"{args.passage[0]}. Leave one of them out."
            )
        others = {("input_claim" if name == "claim" else name): row[name] for name in row}
        return [Pair("", claim, fields={**others, "claim": claim}) for claim in claims]

    options = answering.read_options(Claims, args) if args.passage else with_passages
    return stream_texts(args.input, options, read)
