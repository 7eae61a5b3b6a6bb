"""Reads labels given as names or numbers, and never guesses silently at what a number means."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from kerasnli.config.labels import SPELLINGS, label_key
from kerasnli.config.reading import InheritedOptions, ReadOptions
from kerasnli.constants import LABELS, TWO_WAY
from kerasnli.errors import InputError
from kerasnli.readers.label_advice import advise_on_labels
from kerasnli.readers.table import excerpt
from kerasnli.readers.values import plain_value

logger = logging.getLogger(__name__)

_NO_LABEL = ("", "-", "-1", "unlabeled", "unlabelled")
_LETTERS = {name[0]: name for name in LABELS}
_BOOLEANS = {"false": "0", "true": "1"}
_is_number = re.compile(r"-?[0-9]{1,9}").fullmatch
_ENOUGH_TO_SEE_ALL = 20  # Among this many labels, a missing one is worth a warning.


class UnknownLabel(InputError):
    """A row's label is none of those expected."""


def looks_like_label(cell: str, options: ReadOptions, short: bool = True) -> bool:
    """Tells whether a cell holds a label's name.

    Args:
        short: Whether a letter, a whole number or a mark for no label counts too.
    """
    key = label_key(cell)
    if _is_number(key) or key in _LETTERS or key in _NO_LABEL:
        return short
    named = (*(options.labels or ()), *(options.label_map or ()))
    return key in SPELLINGS or key in map(label_key, named)


class LabelReader:
    """Reads the labels of one source. `finish` then judges them as a whole.

    Args:
        class_names: What the source itself says that its numbers stand for.
        two_way: Whether `TWO_WAY` may stand in for the usual three. `read` gives its second label
            the index of "neutral", so that the indices fit either.
        numbered: Whether a number may stand for the label in that place.
    """

    def __init__(
        self,
        options: ReadOptions,
        class_names: Sequence[str] = (),
        two_way: bool = False,
        numbered: bool = True,
    ) -> None:
        self.labels = options.labels or LABELS
        self._options, self._two_way, self._of_claims = options, two_way, False
        self._map = {label_key(old): new for old, new in (options.label_map or {}).items()}
        keys = [label_key(name) for name in self.labels]
        self._indices = _spellings_of(keys)
        if two_way and options.labels is None:
            self._indices |= {key: 1 for key, name in SPELLINGS.items() if name == TWO_WAY[1]}
        self._class_names = () if options.label_order else class_names
        names_fit = class_names and all(label_key(name) in self._indices for name in class_names)
        if names_fit and isinstance(options, InheritedOptions):
            self._class_names = class_names
            self._map = {old: new for old, new in self._map.items() if not _is_number(old)}
        # Where the labels are numbers, or stand against a common numbering, a place says nothing.
        in_doubt = keys[0] in ("yes", "true") or (options.labels and set(keys) == set(LABELS))
        by_place = numbered and not in_doubt and not any(map(_is_number, keys))
        self._order = options.label_order or (self.labels if by_place else ())
        self._counts: Counter[str] = Counter()  # By the name that is left after all renaming.
        self._resolve = lru_cache(maxsize=1024)(self._look_up)
        for number in range(len(self._class_names)):  # A class counts even if no row has it.
            self._counts[self._resolve(str(number))[0]] = 0

    def expect_claims(self) -> None:
        """Lets "unsupported" stand beside the usual three, and the other way round.

        Sets of claims number their labels either way, so a bare number is no longer guessed at.
        """
        if self._of_claims:
            return
        self._of_claims, self._two_way = True, False
        self._order = self._options.label_order or ()
        wider = self._indices.get("neutral", self._indices.get(TWO_WAY[1]))
        if wider is not None:
            others = (key for key, name in SPELLINGS.items() if name != "entailment")
            self._indices = dict.fromkeys(others, wider) | self._indices
        self._resolve.cache_clear()

    def is_open(self, value: object) -> bool:
        """Whether a label that was read says only "not entailed", where the labels say more."""
        name, index = self._resolve(_text(value))
        return SPELLINGS.get(label_key(name)) == TWO_WAY[1] and index == self._indices.get(
            "neutral"
        )

    def read(self, value: object) -> int | None:
        """Returns an index into the labels, or None for a mark such as `-`, -1 or nothing."""
        name, index = self._resolve(_text(value))
        self._counts[name] += 1
        if index == -1 and _is_number(name) and not any(map(_is_number, self._indices)):
            raise UnknownLabel(f"the label {name} does not fit. {self._numbering()}")
        if index == -1:
            raise UnknownLabel(f"unknown label {excerpt(name)}.")
        return index

    def contradicts(self, other: object, index: int, numbers: bool) -> bool:
        """Tells whether a value from another column is a label, and not the one at `index`."""
        name, found = self._resolve(_text(other))
        return found not in (None, -1, index) and (numbers or len(name) > 2)

    def finish(self, source: str, column: str, refusal: str | None) -> tuple[str, ...]:
        """Returns what the indices stand for, and logs what was assumed.

        Args:
            refusal: How to refuse the source if it has an unknown label. None skips such rows.

        Raises:
            InputError: A label is unknown, or skipping such rows would drop a class or leave the
                others misread.
        """
        keys = {label_key(name): self._index(label_key(name)) for name in self._counts}
        unknown = {key for key, index in keys.items() if index == -1}
        known = {key for key, index in keys.items() if index not in (None, -1)}
        meant = {SPELLINGS.get(key) or _LETTERS.get(key) for key in keys}
        placed = sorted(key for key in known if key not in self._indices)
        is_two_way = TWO_WAY[1] in meant and self._options.labels is None and not self._of_claims
        has_others = bool(set(placed) - {"0"} or meant & set(LABELS[1:]))
        if is_two_way and self._two_way and has_others:
            raise InputError(
                f"{source} mixes {TWO_WAY[1]} with three-way labels. To score it two-way, pass "
                f"--label-map neutral={TWO_WAY[1]},contradiction={TWO_WAY[1]}."
            )
        cause = None
        if placed and "0" not in placed and any(map(_is_number, unknown)):
            numbers = sorted({int(key) for key in unknown | set(placed) if _is_number(key)})
            listing = ", ".join(map(str, numbers[:10]))
            cause = f"{source}: the labels are numbered {listing}. {self._numbering()}"
        elif is_two_way and not self._two_way and not has_others:
            cause = f"{source} is a two-way file."
        elif (known & set(_LETTERS)) - set(self.labels) and any(len(key) == 1 for key in unknown):
            cause = f"{source} has letters other than e, n and c."
        if (refusal and unknown) or cause:
            advice = advise_on_labels(
                source,
                column,
                [(name, count, keys[label_key(name)]) for name, count in self._counts.items()],
                expected=self.labels if self._two_way or self._options.labels else None,
                may_skip=not cause,
            )
            raise InputError(f"{refusal or cause} {advice}")
        if placed:
            self._log_numbering(source, placed)
        return TWO_WAY if is_two_way and self._two_way else self.labels

    def _look_up(self, text: str) -> tuple[str, int | None]:
        key = label_key(text)
        if key in _BOOLEANS and key not in self._map and key not in self._indices:
            as_number = _BOOLEANS[key]
            key = text = as_number if as_number in {*self._map, *self._indices} else text
        if key not in self._map and _is_number(key) and 0 <= int(key) < len(self._class_names):
            stored = self._class_names[int(key)]
            if key not in self._indices or label_key(stored) in {*self._map, *self._indices}:
                text, key = stored, label_key(stored)
        if key.startswith("'") and key[1:] in self._indices:  # As predictions write "=" in CSV.
            text, key = text[1:], key[1:]
        text = self._map.get(key, text)
        key = label_key(text)
        return key if _is_number(key) else text, self._index(key)

    def _index(self, key: str) -> int | None:
        """Returns None for no label, and -1 for an unknown one."""
        if key in self._indices:
            return self._indices[key]
        if key in _NO_LABEL or (key == "na" and self._options.labels is None):  # R writes NA.
            return None
        if _is_number(key) and 0 <= int(key) < len(self._order):
            return self._indices.get(label_key(self._order[int(key)]), -1)
        return -1

    def _log_numbering(self, source: str, numbers: list[str]) -> None:
        enough = sum(self._counts[number] for number in numbers) >= _ENOUGH_TO_SEE_ALL
        if self._counts["-1"] and numbers[-1] == "1" and (len(self._order) > 2 or not numbers[1:]):
            logger.warning(
                '%s: -1 is read as "no label" (%s rows), but may be a class. If it is, pass '
                "--label-map, as in --label-map 1=entailment,0=neutral,-1=contradiction.",
                source,
                f"{self._counts['-1']:,}",
            )
        if len(self._order) == 3 and (numbers == ["1", "2"] or (enough and len(numbers) == 2)):
            logger.warning(
                "%s: its only label numbers are %s. %s For a task with two labels, pass --labels.",
                *(source, ", ".join(numbers), self._numbering()),
            )
        elif not self._options.label_order:
            level = logging.WARNING if self._options.labels else logging.INFO
            logger.log(level, "%s has numbers for labels. %s", source, self._numbering())

    def _numbering(self) -> str:
        flag = "--label-order" if set(self.labels) == set(LABELS) else "--label-map"
        if not self._order:
            return f"It is not clear which label a number stands for: say so with {flag}."
        places = ", ".join(f"{place} as {name}" for place, name in enumerate(self._order))
        return f"The order assumed reads {places} ({flag} sets another)."


def _text(value: object) -> str:
    value = value if isinstance(value, str) else plain_value(value)
    return "" if value is None else str(value).strip()


def _spellings_of(keys: Sequence[str]) -> dict[str, int]:
    """Returns the index of each label, under its own name and its usual spellings."""
    meant = {SPELLINGS[key]: index for index, key in enumerate(keys) if key in SPELLINGS}
    spellings = SPELLINGS | (_LETTERS if len(meant) == len(keys) else {})  # "n" may mean "no".
    others = {key: meant[name] for key, name in spellings.items() if name in meant}
    return others | {key: index for index, key in enumerate(keys)}
