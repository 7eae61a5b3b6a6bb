"""Works out a report's numbers, and writes them as a page and as JSON."""

import json
import math
from pathlib import Path
from typing import Any

from kerasnli import __version__
from kerasnli.analysis import breakdown, metrics
from kerasnli.analysis.evidence import Evidence
from kerasnli.analysis.examples import attention_examples
from kerasnli.analysis.page import render
from kerasnli.analysis.projection import project
from kerasnli.errors import InputError
from kerasnli.files import atomic_path, write_json

FORMAT_VERSION = 1
_FORMAT = "kerasnli report"


def write_report(evidence: Evidence, out: Path) -> dict[str, Any]:
    """Writes one self-contained HTML page at `out`, and its numbers beside it as JSON.

    Returns:
        The numbers. The page is drawn from them alone.

    Raises:
        InputError: There are no pairs, or the files cannot be written there.
    """
    check_target(out)
    numbers = _measure(evidence)
    page = render(numbers)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(out) as partial:
            # A lone surrogate, which JSON input can hold, has no UTF-8 form.
            partial.write_text(page, encoding="utf-8", errors="replace")
            write_json(out.with_suffix(".json"), numbers)
    except OSError as error:
        raise InputError(f"cannot write the report to {out}: {error.strerror}.") from None
    return numbers


def check_target(out: Path) -> None:
    """Refuses a page's path if writing there would replace anything but a page or a report.

    The JSON file's name is only implied, and may well be that of the pairs or of a run's file.
    """
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"a report needs the name of an .html file, such as report.html, not {out}."
        )
    beside = out.with_suffix(".json")
    if beside.exists() and not _is_report(beside):
        raise InputError(
            f"the report's numbers would replace {beside}, which is not a report. "
            "Give the page another name."
        )


def _is_report(path: Path) -> bool:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(stored, dict) and stored.get("format") == _FORMAT


def _measure(evidence: Evidence) -> dict[str, Any]:
    return {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "kerasnli": __version__,
        "title": evidence.title,
        "source": evidence.source,
        **metrics.score(evidence.labels, evidence.predicted, evidence.names),
        "skipped": evidence.skipped,
        "calibration": metrics.calibration(evidence.labels, evidence.probabilities),
        "kinds": breakdown.by_kind(evidence),
        "lengths": {
            side: breakdown.by_length(lengths, evidence.correct)
            for side, lengths in evidence.lengths.items()
        },
        "errors": breakdown.confident_errors(evidence),
        "history": [_finite(row) for row in evidence.history],
        "attention": attention_examples(evidence),
        "tsne": project(evidence),
    }


def _finite(row: dict[str, Any]) -> dict[str, Any]:
    """Leaves out NaN and infinity, which JSON lacks."""
    return {k: v for k, v in row.items() if not isinstance(v, float) or math.isfinite(v)}
