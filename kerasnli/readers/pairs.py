"""The records that every source of pairs produces."""

from dataclasses import dataclass, field
from typing import Any

from kerasnli.constants import LABELS


@dataclass(frozen=True, slots=True)
class Pair:
    """A premise and a hypothesis.

    Attributes:
        label: An index into its `PairSet`'s labels, or None where there is none.
        premise_parse, hypothesis_parse: Checked trees in SNLI's binary format, where given.
        line: Where the pair stands in its source, from 1.
        fields: The source's whole row by column name, where the reader was asked to keep it.
        parse_fault: Why a given parse could not be read, where the reader left that to the run.
        passages: In place of the premise, where the hypothesis is a claim to check.
        spans: The characters of the hypothesis that are unsupported, where that is known.
        is_open: Whether its label says only "not entailed". `label` is then that of "neutral".
    """

    premise: str
    hypothesis: str
    label: int | None = None
    premise_parse: str | None = None
    hypothesis_parse: str | None = None
    line: int = 0
    fields: dict[str, Any] | None = None
    parse_fault: str | None = None
    passages: tuple[str, ...] = ()
    spans: tuple[tuple[int, int], ...] = ()
    is_open: bool = False


@dataclass
class PairSet:
    """The pairs of one source, with an account of the rows that were left out.

    Attributes:
        source: The name that messages use, such as the file's path.
        unlabelled: How many rows were left out for having no label.
        bad_rows: One message for each row that was left out as unreadable.
        unit: What `Pair.line` counts: "line" or "row".
        labels: What each `Pair.label` is an index into.
    """

    pairs: list[Pair]
    source: str = "pairs"
    unlabelled: int = 0
    bad_rows: list[str] = field(default_factory=list)
    unit: str = "line"
    labels: tuple[str, ...] = LABELS

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def skipped(self) -> int:
        """How many of the source's rows are not in `pairs`."""
        return self.unlabelled + len(self.bad_rows)

    def where(self, pair: Pair) -> str:
        """Names a pair's place for a message, such as "pairs.csv, line 212"."""
        return f"{self.source}, {self.unit} {pair.line}"

    def describe(self) -> str:
        """Says how many pairs there are, and how many rows were left out."""
        left_out = [f"{self.unlabelled:,} without a label"] if self.unlabelled else []
        left_out += [f"{len(self.bad_rows):,} bad"] if self.bad_rows else []
        note = f" (rows left out: {', '.join(left_out)})" if left_out else ""
        return f"{self.source}: {len(self):,} pairs{note}"
