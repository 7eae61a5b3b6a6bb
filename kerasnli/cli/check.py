"""`kerasnli check`"""

import argparse
import dataclasses
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from kerasnli.cli import answering, console
from kerasnli.errors import InputError
from kerasnli.readers.columns import candidates
from kerasnli.readers.pairs import Pair
from kerasnli.readers.rows import TwoReadings
from kerasnli.readers.table import excerpt
from kerasnli.readers.task_inputs import (
    MAX_CHARACTERS,
    read_claim,
    read_each,
    read_passage,
    read_passages,
)
from kerasnli.readers.text_files import Claims, PassagesAndClaims, read_document, stream_texts
from kerasnli.tasks.checking import SentenceVerdict, Verdict, check_each
from kerasnli.tasks.passages import unwrapped

HELP = "say whether a passage supports each claim, and show the evidence"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "claims", nargs="*", metavar="CLAIM", help="a sentence or a whole answer, in quotes"
    )
    parser.add_argument(
        "--passage", metavar="FILE|-", action="append", help="plain text; may be repeated"
    )
    parser.add_argument(
        "--input",
        metavar="FILE|-",
        help="rows of a passage and a claim; with --passage, only claims, such as one on each line",
    )
    parser.add_argument(
        "--fail-under",
        type=float,
        metavar="SUPPORT",
        help="exit with 1 if a smaller share of any claim's sentences is supported",
    )
    answering.add_arguments(parser, "passage", "claim")


def run(args: argparse.Namespace) -> int:
    if bool(args.claims) == (args.input is not None) or (args.claims and args.passage is None):
        raise InputError(
            "give --passage FILE and the claims, each in quotes, or else --input FILE."
        )
    if [*(args.passage or ()), args.input].count("-") > 1:
        raise InputError("only one --passage or --input can be standard input.")
    passages = args.passage and read_passages([_passage(name, args) for name in args.passage])
    if args.fail_under is not None and not 0 <= args.fail_under <= 1:
        raise InputError(f"--fail-under must be from 0 to 1, not {args.fail_under}.")
    failed = 0

    def work(run: Any, rows: Iterable[Pair]) -> Iterable[Verdict]:
        nonlocal failed
        asked = ((passages or row.passages, row.hypothesis) for row in rows)
        for verdict in check_each(run, asked):
            failed += verdict.support < (args.fail_under or 0)
            yield verdict

    def record(verdict: Verdict) -> dict[str, Any]:
        found = dataclasses.asdict(verdict)
        return {k: v for k, v in found.items() if k != "claim" or not passages}

    describe = partial(_describe, names=args.passage or ())
    answering.answer(args, _rows(args), work, record, describe, "claims")
    if failed:
        console.note(f"claims with a support under {args.fail_under:g}: {failed}")
    return 1 if failed else 0


def _describe(verdict: Verdict, names: Sequence[str]) -> str:
    """Each sentence with its wrong phrases in double brackets, and its evidence under it."""
    lines = []
    for sentence in verdict.sentences:
        marked = sentence.text
        for phrase in reversed(sentence.unsupported):
            start, end = phrase.start - sentence.start, phrase.end - sentence.start
            marked = f"{marked[:start]}[[{phrase.text}]]{marked[end:]}"
        lines.append(f"{_sureness(sentence)}\t{unwrapped(marked)}")
        for place in sentence.evidence:
            source = f"passage {place.passage + 1} " if place.passage else ""
            source = f"{names[place.passage]} " if len(names) > 1 else source
            lines.append(f"    {source}[{place.start}:{place.end}] {unwrapped(place.text)}")
    if len(verdict.sentences) != 1:
        whole = f"{_sureness(verdict)}\tthe whole answer: {verdict.support:.0%} is supported"
        lines = [whole, *(f"  {line}" for line in lines)]
    return "\n".join(lines)


def _sureness(found: Verdict | SentenceVerdict) -> str:
    probability = found.probabilities.get(found.label)
    return found.label if probability is None else f"{found.label} {probability:.3f}"


def _passage(name: str, args: argparse.Namespace) -> str:
    text = read_document(name, args.encoding, MAX_CHARACTERS)
    try:
        return read_passage(text)
    except InputError as error:
        raise InputError(f"{'standard input' if name == '-' else name}: {error}") from None


def _rows(args: argparse.Namespace) -> Iterable[Pair]:
    """The claims. With `--passage` they have no passages, and their fields hold the claim."""
    if args.input is None:
        claims = read_each(args.claims, read_claim, "claim")
        return [Pair("", claim, fields={"claim": claim}) for claim in claims]
    with_passages = answering.read_options(PassagesAndClaims, args)

    def read(row: dict[str, Any], columns: list[str]) -> list[Pair]:
        given = row.pop(columns[-1])
        if isinstance(given, list) and given:
            claims = read_each(given, read_claim, "claim")
        else:
            claims = [read_claim(None if given == [] else given, "claim")]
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
