"""Writes predictions beside the rows that they were made for."""

import csv
import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TextIO

from kerasnli.data.pairs import Pair
from kerasnli.errors import InputError

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
_HARMLESS = re.compile(r"-|[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# Valid within a JSON string, but line breaks to some readers, or not encodable.
_UNSAFE_IN_JSON = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def write_predictions(
    stream: TextIO,
    pairs: Sequence[Pair],
    predictions: Sequence[Mapping[str, Any]],
    format: str,
) -> None:
    """Writes one row for each pair, in order: the user's columns, and then the prediction.

    A user's column with the name of one of the prediction's gets the prefix `input_`.

    Args:
        format: "jsonl" or "csv".
        pairs: Where one has no `fields`, its premise and hypothesis are written.
        predictions: For each pair, `label` and `probabilities` ({label: p}). JSON Lines keeps
            any other keys. CSV has `label`, and a column `probability_<label>` for each label.
    """
    if format not in ("jsonl", "csv"):
        raise InputError(f'the output format must be jsonl or csv. Received "{format}".')
    if len(pairs) != len(predictions):
        raise ValueError(f"Received {len(pairs)} pairs but {len(predictions)} predictions.")
    if format == "csv":
        predictions = [_flatten(prediction) for prediction in predictions]
    ours = dict.fromkeys(key for prediction in predictions for key in prediction)
    names = _output_names(dict.fromkeys(key for pair in pairs for key in _fields(pair)), ours)
    rows = (
        {names[key]: value for key, value in _fields(pair).items()} | dict(prediction)
        for pair, prediction in zip(pairs, predictions, strict=True)
    )
    if format == "jsonl":
        stream.writelines(_json(row) + "\n" for row in rows)
    elif pairs:
        header = [*names.values(), *ours]
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows([_cell(row.get(name)) for name in header] for row in rows)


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
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _cell(value: Any) -> str:
    """Returns a cell's text, after an apostrophe if a spreadsheet would take it as a formula."""
    value = _plain(value)
    if not isinstance(value, str):
        return "" if value is None else _json(value)
    # The csv module leaves a lone carriage return unquoted when rows end in a line feed.
    text = re.sub("\r\n?", "\n", value).encode("utf-8", "backslashreplace").decode()
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
