"""Writes a premise's figures as its claim does. To a model, 17:00 is not 5 pm, nor 1200 1,200."""

import re
from collections.abc import Callable, Hashable
from decimal import Decimal
from functools import partial

THOUSANDS = re.compile(r"(?<![\w.])(?<!\d,)(?:\d{1,3}(?:,\d{3})+|\d{4,})(?!,?\d)")
_CURRENCIES = {"dollar": "$", "euro": "€", "eur": "€", "pound": "£", "gbp": "£"}
_POWERS = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "k": 3, "m": 6, "bn": 9}
_AMOUNT = re.compile(
    r"""(?<![\w.,$€£]) (?: (?P<before> [$€£] | EUR | GBP ) \s? | (?<!\d\s) )
    (?P<whole> [1-9]\d{0,2} (?:,\d{3})+ | [1-9]\d* | 0 ) (?P<fraction> \.\d\d? )?
    (?! [.,]?\d | \s\d{3}\b )
    (?: \s? (?ai: (?P<power> thousand | [mb]illion | trillion | (?(before) (?:k|m|bn) | (?!) ) )))?
    (?(before) | (?: \s? (?P<after> [$€£] | EUR | GBP | (?ai: dollars? | euros? | pounds? ) ) )? )
    (?!\w)""",
    re.VERBOSE,
)
_TIME = re.compile(
    r"""(?<![\w:.]) (?P<hour> [01]?\d | 2[0-3] ) (?: : (?P<minute> [0-5]\d | 0 ) (?: :00 )? )?
    (?: \s? (?P<half> [apAP] ) (?: [mM] | \.[mM] (?: \. (?= ,|\s[a-z] ) )? ) )? (?! :?\w )""",
    re.VERBOSE,
)


def spelt_as(claim: str, premise: str) -> str:
    """Respells each amount, time of day and long number that the claim has too."""
    if times := [each for each in _TIME.finditer(claim) if _time(each)]:
        # The other times go on its clock too, or a model would overlook that they differ.
        premise = _TIME.sub(partial(_on_clock, has_halves=bool(times[0]["half"])), premise)
    for pattern, value_of in ((_AMOUNT, _amount), (_TIME, _time), (THOUSANDS, digits)):
        premise = _respelt(claim, premise, pattern, value_of)
    return premise


def digits(number: re.Match) -> str:
    """A match of `THOUSANDS`, without its separators."""
    return number[0].replace(",", "")


def _respelt(
    claim: str, premise: str, pattern: re.Pattern, value_of: Callable[[re.Match], Hashable]
) -> str:
    spellings = {value: each[0] for each in pattern.finditer(claim) if (value := value_of(each))}

    def spelling(figure: re.Match) -> str:
        may_be_weight = "pound" in figure[0].lower()
        return figure[0] if may_be_weight else spellings.get(value_of(figure), figure[0])

    return pattern.sub(spelling, premise) if spellings else premise


def _amount(found: re.Match) -> tuple[str, Decimal] | None:
    unit = (found["before"] or found["after"] or "").lower().removesuffix("s")
    if found["fraction"] and not (unit or found["power"]):
        return None  # Version 3.10 is not version 3.1.
    number = found["whole"].replace(",", "") + (found["fraction"] or "")
    power = _POWERS[found["power"].lower()] if found["power"] else 0
    return _CURRENCIES.get(unit, unit), Decimal(f"{number}e{power}")


def _time(found: re.Match) -> tuple[int, int] | None:
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if found["half"]:
        return (hour % 12 + 12 * (found["half"] in "pP"), minute) if 0 < hour <= 12 else None
    is_certain = not 0 < hour <= 12  # Even with a zero: "01:00-05:00 PM" starts after noon.
    return (hour, minute) if found["minute"] and is_certain else None


def _on_clock(found: re.Match, has_halves: bool) -> str:
    if not (time := _time(found)) or bool(found["half"]) == has_halves:
        return found[0]
    hour, minute = time
    if not has_halves:
        return f"{hour:02}:{minute:02}"
    return f"{(hour - 1) % 12 + 1}{f':{minute:02}' if minute else ''} {'ap'[hour >= 12]}m"
