"""What a user can say about a pair file that the file does not say itself."""

from dataclasses import dataclass

from kerasnli.constants import LABELS
from kerasnli.errors import InputError

QUOTINGS = ("csv", "none")


@dataclass(frozen=True)
class ReadOptions:
    """How to read pairs. Whatever is None is worked out from the file.

    Attributes:
        premise_column, hypothesis_column, label_column: Columns with unusual names.
        premise_parse_column, hypothesis_parse_column: Columns of binary or Penn Treebank parses.
        label_order: The labels that 0, 1 and 2 stand for.
        skip_bad_rows: Report a bad row and go on, in place of stopping.
        encoding: The text encoding, by any name that Python knows.
        quoting: "csv" if quotes wrap the cells of a CSV or TSV file, "none" if they are text.
    """

    premise_column: str | None = None
    hypothesis_column: str | None = None
    label_column: str | None = None
    premise_parse_column: str | None = None
    hypothesis_parse_column: str | None = None
    label_order: tuple[str, ...] | None = None
    skip_bad_rows: bool = False
    encoding: str | None = None
    quoting: str | None = None

    def __post_init__(self) -> None:
        if self.label_order is not None:
            order = tuple(name.strip().lower() for name in self.label_order)
            if sorted(order) != sorted(LABELS):
                raise InputError(
                    f"--label-order must name each label once, such as {','.join(LABELS)}. "
                    f'Received "{",".join(self.label_order)}".'
                )
            object.__setattr__(self, "label_order", order)
        if self.quoting not in (None, *QUOTINGS):
            raise InputError(f'--quoting must be csv or none. Received "{self.quoting}".')
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f'--encoding "{self.encoding}" is not a text encoding. '
                    "Examples: utf-8, cp1252, mac-roman."
                ) from None
