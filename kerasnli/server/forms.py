"""The bodies of requests and answers. Those of `predict` are TF Serving's."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kerasnli.server.access import Refusal
from kerasnli.server.batching import Row
from kerasnli.tasks.zero_shot import TEMPLATE

MAX_ROWS = 256  # As in saved_models/batching.config. Claims and texts count as rows.
MAX_LABELS = 100

Form = TypeVar("Form", bound=BaseModel)


class PredictForm(BaseModel):
    """Rows in `instances`, or columns in `inputs`. A string may be given as {"b64": ...}."""

    signature_name: str = "serving_default"
    instances: list[Any] | None = None
    inputs: dict[str, list[Any]] | list[Any] | None = None


class CheckForm(BaseModel):
    """One passage or several, and claims, each of which may be a whole answer."""

    model_config = ConfigDict(extra="forbid")
    passage: str | list[str]
    claims: str | list[str]


class ClassifyForm(BaseModel):
    """Texts, and the labels to choose from."""

    model_config = ConfigDict(extra="forbid")
    texts: str | list[str]
    labels: str | list[str]
    template: str = Field(TEMPLATE, description="a sentence with {} where a label goes")
    multi_label: bool = False


def parsed(form: type[Form], body: bytes, status: int = 422) -> Form:
    """Reads JSON whatever its Content-Type says, as TF Serving does."""
    try:
        return form.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        where = str(first["loc"][0])[:40] if first["loc"] else "the body"
        raise Refusal(status, f"{where}: {first['msg']}.") from None


def within(values: Sequence[Any], limit: int, name: str) -> None:
    """Refuses a list that is too long."""
    if not isinstance(values, str) and len(values) > limit:
        raise Refusal(413, f"there are {len(values):,} {name}, and the limit is {limit}.")


def rows_of(form: PredictForm, signatures: Mapping[str, Sequence[str]]) -> tuple[str, list[Row]]:
    """The signature that a request asks for, and its rows."""
    signature = form.signature_name or "serving_default"
    if signature not in signatures:
        raise Refusal(400, f"there is no such signature. This run has {', '.join(signatures)}.")
    if (form.instances is None) == (form.inputs is None):
        raise Refusal(400, 'give either "instances" or "inputs".')
    names = signatures[signature]
    if form.instances is None:
        columns = _named(form.inputs, names)
        if len(set(map(len, columns))) > 1:
            raise Refusal(400, f"{' and '.join(names)} must have the same number of rows.")
        within(columns[0], MAX_ROWS, "rows")
        rows = list(zip(*columns, strict=True))
    else:
        within(form.instances, MAX_ROWS, "rows")
        rows = [_named(instance, names) for instance in form.instances]
    if not rows:
        raise Refusal(400, "the request has no rows.")
    return signature, [tuple(map(_string, row)) for row in rows]


def answer_to(form: PredictForm, answers: list[dict[str, Any]]) -> dict[str, Any]:
    """Rows for rows, and columns for columns."""
    columns = {name: _column([answer[name] for answer in answers]) for name in answers[0]}
    if form.instances is None:
        return {"outputs": columns}
    rows = zip(*columns.values(), strict=True)
    return {"predictions": [dict(zip(columns, row, strict=True)) for row in rows]}


def _named(value: Any, names: Sequence[str]) -> tuple[Any, ...]:
    if isinstance(value, dict) and value.keys() == set(names):
        return tuple(value[name] for name in names)
    if len(names) > 1 or (isinstance(value, dict) and value.keys() != {"b64"}):
        raise Refusal(400, f"the inputs must be named {' and '.join(names)}.")
    return (value,)  # A lone input needs no name.


def _string(value: Any) -> bytes:
    try:
        return value.encode() if isinstance(value, str) else base64.b64decode(value["b64"])
    except (TypeError, KeyError, ValueError):
        raise Refusal(400, 'each value must be a string, or {"b64": ...}.') from None


def _column(values: list[Any]) -> list[Any]:
    """One output's rows as plain values. Those from different batches are padded alike."""
    if isinstance(values[0], bytes):
        return [value.decode(errors="replace") for value in values]
    if values[0].dtype == object:
        return [_column(list(value)) for value in values]
    shape = np.max([value.shape for value in values], axis=0)
    return [np.pad(v, [(0, gap) for gap in shape - v.shape]).tolist() for v in values]
