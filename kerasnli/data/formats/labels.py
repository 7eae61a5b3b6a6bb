"""Reads labels given as names or numbers, and never guesses at what a number means."""

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence

from kerasnli.config.reading import label_key
from kerasnli.constants import LABELS
from kerasnli.data.formats.table import excerpt
from kerasnli.errors import InputError

logger = logging.getLogger(__name__)

_BY_NAME: dict[str, int | None] = {"": None, "-": None} | {n: i for i, n in enumerate(LABELS)}
_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]{1,9})(?:[.,]0*)?")
_ENOUGH_TO_SEE_ALL = 20  # Among this many labels, a missing one is worth a warning.


def looks_like_label(cell: str) -> bool:
    """Tells whether a cell holds a label's name, a whole number or a mark for no label."""
    text = cell.strip().lower()
    return text in _BY_NAME or bool(_WHOLE_NUMBER.fullmatch(text))


class LabelReader:
    """Reads the labels of one source.

    Args:
        order: The labels that 0, 1 and 2 stand for.
    """

    def __init__(self, order: Sequence[str], labels: Sequence[str] | None) -> None:
        self._named = {label_key(name): index for index, name in enumerate(labels or ())}
        self._order = order
        self._numbers: Counter[int] = Counter()

    def read(self, value: object) -> int | None:
        """Returns an index into `LABELS`, or None for `-`, -1 and an empty value."""
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        text = str(value).strip().lower()
        if label_key(text) in self._named:
            return self._named[label_key(text)]
        if self._named and text not in ("", "-", "-1"):
            raise InputError(f"unknown label {excerpt(value)}. Expected {', '.join(self._named)}.")
        if text in _BY_NAME:
            return _BY_NAME[text]
        match = _WHOLE_NUMBER.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
        if not match:
            raise InputError(
                f"unknown label {excerpt(value)}. Expected entailment, neutral or contradiction."
            )
        number = int(match[1])
        if number == -1:
            return None
        self._numbers[number] += 1
        if not 0 <= number < len(LABELS):
            raise InputError(f"the label {number} does not fit. {self._advice()}")
        return LABELS.index(self._order[number])

    def check_numbering(self, source: str) -> None:
        """Judges the numbers as a whole: where 3 is skipped as bad, 1 and 2 are wrong as well."""
        seen = set(self._numbers)
        valid = seen & {0, 1, 2}
        listing = ", ".join(map(str, sorted(seen)[:10]))
        if valid and seen != valid and 0 not in seen:
            raise InputError(f"{source}: the labels are numbered {listing}. {self._advice()}")
        enough = self._numbers.total() >= _ENOUGH_TO_SEE_ALL
        if valid == {1, 2} or (enough and len(valid) == 2):
            logger.warning("%s: its only label numbers are %s. %s", source, listing, self._advice())

    def _advice(self) -> str:
        return (
            f"Numbers must be 0, 1 and 2, read as {', '.join(self._order)} "
            "(--label-order sets another order). Otherwise write the labels as names."
        )
