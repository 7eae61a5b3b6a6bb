"""Fills in the report's template. The page needs no script and no network."""

import base64
import math
from typing import Any

import jinja2
from markupsafe import Markup

from kerasnli.analysis import charts, examples, metrics, projection, style, tree_layout
from kerasnli.errors import printable


def render(numbers: dict[str, Any]) -> str:
    """Returns the page for the numbers that `write_report` works out."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kerasnli.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "formatted": format,
        "counted": metrics.counted,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    marks = style.label_marks({name: row["support"] for name, row in numbers["per_class"].items()})
    environment.globals |= {"report": numbers, "marks": marks, "math": math, "zip": zip}
    for module in (charts, examples, metrics, projection, style, tree_layout):
        environment.globals[module.__name__.rpartition(".")[2]] = module
    return environment.get_template("report.html").render()
