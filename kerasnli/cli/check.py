"""`kerasnli check`"""

import argparse
import dataclasses
from collections.abc import Iterable
from typing import Any

from kerasnli.cli import answering
from kerasnli.errors import InputError
from kerasnli.readers.pairs import Pair
from kerasnli.readers.text_files import Claims, PassagesAndClaims, read_document, stream_texts
from kerasnli.tasks.checking import Verdict, check_each, read_passage
from kerasnli.tasks.scoring import MAX_CHARACTERS, read_each, read_statement

HELP = "say whether a passage supports each claim, and show the evidence"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claims", nargs="*", metavar="CLAIM", help="a sentence, in quotes")
    parser.add_argument("--passage", metavar="FILE|-", help="plain text")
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
    if args.passage == args.input == "-":
        raise InputError("--passage and --input cannot both be standard input.")
    passage = None if args.passage is None else _passage(args)

    def record(verdict: Verdict) -> dict[str, Any]:
        found = dataclasses.asdict(verdict)
        return found if passage is None else {k: v for k, v in found.items() if k != "claim"}

    answering.answer(
        args,
        _rows(args),
        lambda run, given: check_each(run, ((passage or r.premise, r.hypothesis) for r in given)),
        record,
        _describe,
        "claims",
    )


def _passage(args: argparse.Namespace) -> str:
    text = read_document(args.passage, args.encoding, MAX_CHARACTERS)
    try:
        return read_passage(text)
    except InputError as error:
        name = "standard input" if args.passage == "-" else args.passage
        raise InputError(f"{name}: {error}") from None


def _rows(args: argparse.Namespace) -> Iterable[Pair]:
    """The claims. With `--passage` they have no premise, and their fields hold the claim."""
    if args.input is None:
        claims = read_each(args.claims, read_statement, "claim")
        return [Pair("", claim, fields={"claim": claim}) for claim in claims]

    def read(row: dict[str, Any], columns: list[str]) -> list[Pair]:
        given = row.pop(columns[-1])
        if isinstance(given, list) and given:
            claims = read_each(given, read_statement, "claim")
        else:
            claims = [read_statement(None if given == [] else given, "claim")]
        if args.passage is None:
            passage = read_passage(row[columns[0]])
            return [Pair(passage, claim, fields=row) for claim in claims]
        others = {("input_claim" if name == "claim" else name): row[name] for name in row}
        return [Pair("", claim, fields={**others, "claim": claim}) for claim in claims]

    kind = PassagesAndClaims if args.passage is None else Claims
    return stream_texts(args.input, answering.read_options(kind, args), read)


def _describe(verdict: Verdict) -> str:
    evidence = verdict.evidence
    return (
        f"{verdict.label} {verdict.probabilities[verdict.label]:.3f}"
        f"\t{' '.join(verdict.claim.split())}\n"
        f"    [{evidence.start}:{evidence.end}] {' '.join(evidence.text.split())}"
    )
