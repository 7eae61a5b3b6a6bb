"""Claims that bound an amount, where the source has several and the bound may be very near."""

import re
from collections.abc import Sequence
from decimal import Decimal
from random import Random

from pipelines.claims.rows import (
    CITIES,
    NO,
    PEOPLE,
    YES,
    Row,
    Unsuited,
    capital,
    invented,
    listing,
    row,
    wrong,
)

# A source with its amounts' kinds, and a predicate for each amount. {0} is a name.
_TALLIES = (
    (
        "{0} has taken {1} at home and {2} abroad, on a budget of {3}",
        "fortune fortune fortune",
        "earned {} at home|made {} in other countries|cost {} to make",
    ),
    (
        "{0} reported sales of {1}, a profit of {2} and debts of {3}",
        "fortune fortune fortune",
        "had sales of {}|made a profit of {}|owed {}",
    ),
    (
        "there have been {1} cases in {0}, with {2} recoveries and {3} deaths",
        "large count count",
        "has had {} cases|has seen {} patients recover|has had {} fatalities",
    ),
    (
        "{1} of {2} reviews of {0} are positive, and its mean score is {3}/10",
        "share count score",
        "was liked by {} of critics|was reviewed by {} critics|has an average of {}/10",
    ),
    (
        "{0} scored {1} goals in {2} games, and was booked {3} times",
        "count count count",
        "has {} goals|played {} matches|got {} bookings",
    ),
    (
        "{0} won {1} seats with {2} votes, or {3} of those cast",
        "count large share",
        "took {} seats|got {} votes|had a share of {}",
    ),
    (
        "the {0} school has {1} pupils and {2} teachers, and its fees are {3}",
        "large count price",
        "teaches {} children|employs {} teachers|charges {}",
    ),
    (
        "{0} has {1} subscribers and {2} views, from {3} videos",
        "millions millions count",
        "is followed by {} people|has been watched {} times|has posted {} videos",
    ),
    (
        "the {0} tower is {1} metres high, has {2} floors and cost {3}",
        "count count fortune",
        "stands {} metres tall|has {} storeys|was built for {}",
    ),
    (
        "the {0} plan costs {1} a year, allows {2} users and promises an uptime of {3}",
        "price count share",
        "is priced at {}|is for {} users|guarantees {} uptime",
    ),
)
_KINDS = {  # How it is written, its most digits, and how many of them may be decimals.
    "count": ("{}", 3, 0),
    "large": ("{}", 6, 0),
    "price": ("${}", 4, 0),
    "fortune": ("${} million", 4, 1),
    "millions": ("{} million", 3, 1),
    "share": ("{}%", 2, 0),
    "score": ("{}", 2, 1),
}
_ABOVE = ("more than", "more than", "over", "above", "upwards of")
_BELOW = ("less than", "less than", "fewer than", "under", "below")
_AMOUNT = re.compile(
    r"\b(?:has|had|have|with|was|were|is|are|for|[a-z]{3,}ed|won|sold|took|spent|cost|costs) "
    r"(?P<sign>[$£€]?)(?P<digits>\d{1,3}(?:,\d{3})+|\d{1,3}(?:\.\d)?)(?=%| (?!to|and|or)[a-z]{4})"
)
_YEAR = re.compile(r"\b[Ii]n (?P<year>1[5-9]\d\d|20[012]\d)(?=[,.]| (?!and|to|or)[a-z])")
_UNSAFE = re.compile(r"\b(?:if|unless|not|no|never|only|first|last|most|[a-z]+est)\b|n['’]t")
_MAKERS = ("founded|founders", "written|authors", "produced|producers", "signed|signatories")
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven")


def tally_claims(random: Random) -> list[Row]:
    """A sentence with three amounts, and a right and a wrong claim about one or two of them."""
    source, kinds, predicates = random.choice(_TALLIES)
    name = random.choice([invented(random), random.choice(CITIES)])
    forms, values = zip(*(_drawn(random, kind) for kind in kinds.split()), strict=True)
    stated = (form.format(f"{value:,}") for form, value in zip(forms, values, strict=True))
    passage, rows = capital(source.format(name, *stated)) + ".", []
    for is_right in (True, False):
        parts = []
        for place, n in enumerate(random.sample(range(3), random.choice([1, 1, 2]))):
            holds = is_right or place > 0
            words, bound = bounded(random, values[n], holds)
            said = f"{words} {forms[n].format(f'{bound:,}')}".strip()
            parts.append(predicates.split("|")[n].format(said if holds else wrong(said)))
        claim = f"{name} {listing(random.sample(parts, len(parts)))}."
        rows.append(row(passage, claim, YES if is_right else NO))
    return rows


def rewritten_claims(random: Random, sentences: Sequence[str]) -> list[Row]:
    """A real sentence, and the same with a right and a wrong bound for one amount or year."""
    sentence, rows = random.choice(sentences), []
    found = [*_AMOUNT.finditer(sentence), *list(_YEAR.finditer(sentence))[: random.random() < 0.2]]
    if not found or _UNSAFE.search(sentence):
        raise Unsuited
    one = random.choice(found)
    for holds in (True, False):
        if one.re is _YEAR:
            start, said = one.start(), _period(random, int(one["year"]), holds)
        else:
            words, bound = bounded(random, Decimal(one["digits"].replace(",", "")), holds)
            start, said = one.start("sign"), f"{words} {one['sign']}{bound:,}".strip()
        claim = sentence[:start] + (said if holds else wrong(said)) + sentence[one.end() :]
        rows.append(row(sentence, claim, YES if holds else NO))
    return rows


def counted_claims(random: Random) -> list[Row]:
    """A list of names, and a right and a wrong claim of how many they are."""
    verb, noun = random.choice(_MAKERS).split("|")
    name, count = invented(random), random.randint(2, 5)
    makers = [f"{first} {invented(random)}" for first in random.sample(PEOPLE, count)]
    passage, rows = f"{name} was {verb} by {listing(makers)}.", []
    for holds in (True, False):
        off = random.choice([-1, 1])
        exact, side = ("", count + off * (not holds)), _ABOVE if (off < 0) == holds else _BELOW
        words, number = random.choice([exact, (side[0], count + off)])
        said = f"{words} {_NUMBER_WORDS[number - 1]}".strip()
        claim = random.choice([f"{name} has {{}} {noun}.", f"{name} was {verb} by {{}} people."])
        rows.append(row(passage, claim.format(said if holds else wrong(said)), (NO, YES)[holds]))
    return rows


def bounded(random: Random, value: Decimal, holds: bool) -> tuple[str, Decimal]:
    """Words such as "over", or none, and a number, which together are true of a value or false."""
    way, last = random.random(), int(value.as_tuple().exponent)
    if way < 0.08:
        return random.choice(("at least", "at most") if holds else (_ABOVE[0], _BELOW[0])), value
    step = Decimal(10) ** random.randint(last, max(last, value.adjusted()))
    step *= 5 if 10 * step < value and random.random() < 0.3 else 1
    less, more = (value - Decimal("0.01")) // step * step, (value // step + 1) * step
    other = random.choice([less, more]) if less > 0 else more
    other += (other > value) * step * random.choice([0, 0, 0, 1, 3])
    if way < 0.18:
        return "", value if holds else other
    return random.choice(_ABOVE if (other < value) == holds else _BELOW), other


def _drawn(random: Random, kind: str) -> tuple[str, Decimal]:
    form, digits, decimals = _KINDS[kind]
    return form, Decimal(int(10 ** random.uniform(1, digits))).scaleb(-decimals)


def _period(random: Random, year: int, holds: bool) -> str:
    if year % 100 and random.random() < 0.25:
        century = year // 100 + 1 - (not holds)
        return f"in the {century}{'st' if century == 21 else 'th'} century"
    gap = random.choice([-1, 1]) * random.choice([1, 1, 2, 3, 5, 10, 20])
    return f"{'before' if (gap > 0) == holds else 'after'} {year + gap}"
