"""Works out a report's numbers, and writes them as a page and as JSON."""

import json
import math
import re
from pathlib import Path
from typing import Any

from kerasnli import __version__
from kerasnli.analysis import breakdown, metrics
from kerasnli.analysis.examples import attention_examples
from kerasnli.analysis.outcomes import Outcomes
from kerasnli.analysis.page import render
from kerasnli.analysis.projection import project
from kerasnli.errors import InputError
from kerasnli.outputs import check_output, output_path

FORMAT_VERSION = 1
_FORMAT = "kerasnli report"
# How a page of any version starts and ends.
_PAGE = re.compile(rb"(?s)<!doctype html>.*<footer>Made by kerasnli [^<]*</footer>[^ ]*")


def write_report(outcomes: Outcomes, out: Path) -> dict[str, Any]:
    """Writes one self-contained HTML page at `out`, and its numbers beside it as JSON.

    Returns:
        The numbers. The page is drawn from them alone.

    Raises:
        InputError: There are no pairs, or the files cannot be written there.
    """
    check_target(out)
    numbers = _measure(outcomes)
    texts = render(numbers), json.dumps(numbers, indent=2) + "\n"
    try:
        with output_path(out) as page, output_path(out.with_suffix(".json")) as beside:
            for path, text in zip((page, beside), texts, strict=True):
                with path.open("a", encoding="utf-8") as stream:
                    stream.write(text)
    except OSError as error:
        raise InputError(f"cannot write the report to {out}: {error.strerror}.") from None
    return numbers


def check_target(out: Path) -> None:
    """Refuses a page's path if writing there would replace anything but an earlier report.

    The JSON file's name is only implied, and may well be that of the pairs or of a run's file.
    """
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"a report needs the name of an .html file, such as report.html, not {out}."
        )
    for path, is_ours in ((out, _PAGE.fullmatch), (out.with_suffix(".json"), _are_numbers)):
        check_output(path)
        try:
            content = path.read_bytes() if path.is_file() else b""
        except OSError as error:
            raise InputError(f"cannot tell whether {path} is a report: {error.strerror}.") from None
        if content and not is_ours(content):
            raise InputError(
                f"the report would replace {path}, which is not a report. "
                "Give the page another name, or delete that file."
            )


def _are_numbers(content: bytes) -> bool:
    try:
        stored = json.loads(content)
    except (ValueError, RecursionError):
        return False
    return isinstance(stored, dict) and stored.get("format") == _FORMAT


def _measure(outcomes: Outcomes) -> dict[str, Any]:
    return {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "kerasnli": __version__,
        "title": outcomes.title,
        "source": outcomes.source,
        **metrics.score(outcomes.labels, outcomes.predicted, outcomes.names),
        "skipped": outcomes.skipped,
        **({} if outcomes.collapsed is None else {"two_way": True}),
        "calibration": metrics.calibration(
            outcomes.labels, outcomes.probabilities, outcomes.predicted
        ),
        "kinds": breakdown.by_kind(outcomes),
        "lengths": {
            side: breakdown.by_length(lengths, outcomes.correct)
            for side, lengths in outcomes.lengths.items()
        },
        "errors": breakdown.confident_errors(outcomes),
        "unknown_words": breakdown.unknown_words(outcomes),
        "history": [_finite(row) for row in outcomes.history],
        "attention": attention_examples(outcomes),
        "tsne": project(outcomes),
    }


def _finite(row: dict[str, Any]) -> dict[str, Any]:
    """Leaves out NaN and infinity, which JSON lacks."""
    return {k: v for k, v in row.items() if not isinstance(v, float) or math.isfinite(v)}
