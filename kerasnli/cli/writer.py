"""Writes predictions beside the rows that they were made for."""

import csv
import json
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TextIO

from kerasnli.errors import CONTROL, InputError
from kerasnli.readers.pairs import Pair

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
_HARMLESS = re.compile(r"-|[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_CALL = re.compile(r"\w\s*[(|]")  # How a formula reaches a function, or another program.


def write_predictions(
    stream: TextIO,
    pairs: Sequence[Pair],
    predictions: Sequence[Mapping[str, Any]],
    format: str,
    columns: Collection[str] | None = None,
    *,
    header: bool = True,
    exact: bool = False,
) -> None:
    """Writes one row for each pair, in order: the user's columns, and then the prediction.

    A user's column with the name of one of the prediction's gets the prefix `input_`.

    Args:
        format: "jsonl" or "csv".
        pairs: Where one has no `fields`, its premise and hypothesis are written.
        predictions: For each pair, `label` and `probabilities` ({label: p}). JSON Lines keeps
            any other keys. CSV has `label`, and a column `probability_<label>` for each label.
        columns: Those of the whole input, where `pairs` are a part of it.
        header: Whether CSV starts with the names of its columns.
        exact: Whether CSV keeps a cell's carriage returns. Otherwise they become line feeds.
    """
    if format not in ("jsonl", "csv"):
        raise InputError(f'the output format must be jsonl or csv. Received "{format}".')
    if len(pairs) != len(predictions):
        raise ValueError(f"Received {len(pairs)} pairs but {len(predictions)} predictions.")
    added = predictions if format == "jsonl" else list(map(_flatten, predictions))
    ours = dict.fromkeys(key for prediction in added for key in prediction)
    names = _output_names(columns_of(pairs) if columns is None else columns, ours)
    rows = (
        {names[key]: value for key, value in _fields(pair).items()} | dict(prediction)
        for pair, prediction in zip(pairs, added, strict=True)
    )
    if format == "jsonl":
        stream.writelines(_json(row) + "\n" for row in rows)
    elif pairs:
        titles = [*names.values(), *ours]
        labels = {label for label in predictions[0]["probabilities"] if not _CALL.search(label)}
        table = [titles] * header + [[row.get(title) for title in titles] for row in rows]
        for values in table:
            cells = [_cell(value, labels, exact) for value in values]
            # The csv module leaves a lone carriage return unquoted when rows end in a line feed.
            quoting: Any = csv.QUOTE_ALL if "\r" in "".join(cells) else csv.QUOTE_MINIMAL
            csv.writer(stream, lineterminator="\n", quoting=quoting).writerow(cells)


def columns_of(pairs: Iterable[Pair]) -> list[str]:
    """The user's columns, in the order in which they first appear."""
    return list(dict.fromkeys(key for pair in pairs for key in _fields(pair)))


def _fields(pair: Pair) -> Mapping[str, Any]:
    return pair.fields or {"premise": pair.premise, "hypothesis": pair.hypothesis}


def _flatten(prediction: Mapping[str, Any]) -> dict[str, Any]:
    probabilities = {f"probability_{name}": p for name, p in prediction["probabilities"].items()}
    return {"label": prediction["label"], **probabilities}


def _output_names(theirs: Collection[str], ours: Collection[str]) -> dict[str, str]:
    """Renames the user's columns that collide. Case is ignored, as spreadsheets and SQL do."""
    reserved = {name.casefold() for name in ours}
    taken = reserved | {name.casefold() for name in theirs}
    names = {}
    for name in theirs:
        new_name = name
        if name.casefold() in reserved:
            while new_name.casefold() in taken:
                new_name = f"input_{new_name}"
            taken.add(new_name.casefold())
        names[name] = new_name
    return names


def _plain(value: Any) -> Any:
    """Returns a value that strict JSON can hold. NaN and infinity become None."""
    if hasattr(value, "to_dict"):
        value = value.to_dict()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, str | int) else str(value)


def _json(value: Any) -> str:
    text = json.dumps(_plain(value), ensure_ascii=False)
    return CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _cell(value: Any, labels: Collection[str], exact: bool) -> str:
    """Returns a cell's text, after an apostrophe if a spreadsheet would take it as a formula.

    A label such as `=` stays as it is, or the file would not read back.
    """
    value = _plain(value)
    if not isinstance(value, str):
        return "" if value is None else _json(value)
    text = value if exact else re.sub("\r\n?", "\n", value)
    text = text.encode("utf-8", "backslashreplace").decode()
    is_formula = _FORMULA.match(text) and not _HARMLESS.fullmatch(text) and text not in labels
    return f"'{text}" if is_formula else text


def shares(named: Mapping[str, float]) -> str:
    """Names and probabilities on one line."""
    return "  ".join(f"{name} {share:.3f}" for name, share in named.items())
