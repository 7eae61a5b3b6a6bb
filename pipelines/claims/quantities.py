"""Claims about numbers and dates: written another way, in another unit, or as a bound."""

from random import Random

from pipelines.claims.rows import CITIES, MONTHS, NEITHER, NO, YES, Row, invented, row, worst, wrong

# How a source says it, how a claim does, and the kind of number. {0} is a name.
_FACTS = (
    ("there are {1} confirmed infections in {0}", "{0} has {1} infections", "count"),
    ("{1} people have died in the floods in {0}", "the floods in {0} killed {1} people", "count"),
    ("{0} has a population of {1}", "{1} people live in {0}", "large"),
    ("the video of {0} has been viewed {1} times", "the {0} video has {1} views", "large"),
    ("{0} sold {1} copies in its first week", "in its first week, {0} sold {1} copies", "large"),
    ("{0} has scored {1} goals for the club", "{0} scored {1} goals", "count"),
    ("{0} has made {1} appearances", "{0} played in {1} matches", "count"),
    ("the score of {0} is based on {1} reviews", "{1} critics reviewed {0}", "count"),
    ("{0} employs {1} people", "{0} has {1} employees", "count"),
    ("the stadium in {0} seats {1}", "the {0} stadium has {1} seats", "large"),
    ("{0} has grossed {1} worldwide", "{0} made {1} globally", "fortune"),
    ("the budget of {0} was {1}", "{0} had a budget of {1}", "fortune"),
    ("{0} raised {1} from investors", "investors put {1} into {0}", "fortune"),
    ("the {0} sofa is priced at {1}", "the {0} sofa costs {1}", "price"),
    ("rent in {0} averages {1}", "the average rent in {0} is {1}", "price"),
    ("{0} holds an approval rating of {1}", "{0} has a rating of {1}", "share"),
    ("{0} won {1} of the vote", "{1} of voters chose {0}", "share"),
    ("unemployment in {0} stands at {1}", "{0} has an unemployment rate of {1}", "share"),
    ("the {0} trail is {1} long", "the length of the {0} trail is {1}", "length"),
    ("the {0} engine weighs {1}", "the weight of the {0} engine is {1}", "mass"),
    ("the trip to {0} takes {1}", "it takes {1} to get to {0}", "time"),
)
_EVENTS = (
    ("{0} was born on {1}", "{0} was born {1}"),
    ("{0} was released on {1}", "{0} came out {1}"),
    ("the {0} bridge opened on {1}", "the {0} bridge was opened {1}"),
    ("{0} died on {1}", "{0}'s death was {1}"),
)
_UNITS = {
    "length": (" km", " metres", 1000),
    "mass": (" kg", " grams", 1000),
    "time": (" hours", " minutes", 60),
}
_ABOVE = ("more than", "over", "at least", "above", "more than")
_BELOW = ("less than", "fewer than", "under", "at most", "below", "less than")


def quantity_claims(random: Random) -> list[Row]:
    """A source with two or three facts, and a right and a wrong claim about it."""
    name = random.choice([invented(random), random.choice(CITIES)])
    makers = [_amount] * 4 + [_date]
    facts = [random.choice(makers)(random, name, n) for n in random.sample(range(len(_FACTS)), 3)]
    facts = list({fact[0][:12]: fact for fact in facts}.values())
    told = facts[: random.randint(1, 2)]
    source = " ".join(
        f"{text[0].upper()}{text[1:]}." for text, *_ in random.sample(told, len(told))
    )
    rows = []
    for is_right in (True, False):
        parts = [(told[0][1], YES) if is_right else (told[0][2], NO)]
        if not is_right and facts[-1] not in told and random.random() < 0.12:
            parts = [(wrong(facts[-1][1]), NEITHER)]
        parts += [(fact[1], YES) for fact in told[1:] if random.random() < 0.3]
        said, labels = zip(*random.sample(parts, len(parts)), strict=True)
        rows.append(row(source, " and ".join(said) + ".", worst(labels)))
    return rows


def _amount(random: Random, name: str, number: int) -> tuple[str, str, str]:
    """What the source says, a claim that follows, and one that contradicts it."""
    source, claim, kind = _FACTS[number]
    digits = {"count": 3.7, "large": 6.5, "fortune": 2.95, "price": 4}.get(kind, 1.98)
    value: float = int(10 ** random.uniform(3 if kind == "large" else 0.8, digits))
    value += (
        random.randrange(10) / 10 if kind in ("fortune", "share") and random.random() < 0.5 else 0
    )

    def written(amount: float, converts: bool = False) -> str:
        amount = round(amount, 1)
        if kind in _UNITS:
            usual, other, factor = _UNITS[kind]
            return f"{amount * factor:,.0f}{other}" if converts else f"{amount:g}{usual}"
        if kind == "fortune":
            return f"${amount * 1e6:,.0f}" if converts else f"${amount:g} million"
        if kind == "share":
            return f"{amount:g}{' percent' if converts else '%'}"
        if converts and amount >= 1e6 and amount % 1e5 == 0:
            return f"{amount / 1e6:g} million"
        return "$" * (kind == "price") + (f"{amount:.0f}" if converts else f"{amount:,.0f}")

    step = 10 ** random.randint(max(0, len(str(int(value))) - 3), len(str(int(value))) - 1)
    step = 5 * step if 10 * step < value and random.random() < 0.5 else step
    less = (value - 0.05) // step * step or value // 2
    more = (value // step + random.choice([1, 1, 1, 2, 4])) * step
    converts = random.random() < 0.2
    if random.random() < 0.25:
        right, other = (
            written(value, converts),
            written(random.choice([less, more, value * 10]), converts),
        )
    else:
        sides = [(_ABOVE, less, more), (_BELOW, more, less)]
        (words, good, bad), (others, _, also_bad) = random.sample(sides, 2)
        bound = random.choice(words)
        right = f"{bound} {written(good, converts)}"
        bound, bad = (bound, bad) if random.random() < 0.5 else (random.choice(others), also_bad)
        other = f"{bound} {written(bad, converts)}"
    stated = source.format(name, written(value, random.random() < 0.12))
    if random.random() < 0.25:
        day = f"{random.randint(1, 28)} {random.choice(MONTHS)} {random.randint(2005, 2030)}"
        stated = f"as of {day}, {stated}"
    return stated, claim.format(name, right), claim.format(name, wrong(other))


def _date(random: Random, name: str, number: int) -> tuple[str, str, str]:
    source, claim = _EVENTS[number % len(_EVENTS)]
    year, month, day = random.randint(1900, 2028), random.randint(1, 10), random.randint(5, 24)

    def written(on: int) -> str:
        return random.choice([f"{MONTHS[month]} {on}, {year}", f"{on} {MONTHS[month]} {year}"])

    gap, days = random.choice([1, 1, 2, 3, 5, 10]), random.randint(1, 4)
    right, other = random.choice(
        [
            (
                f"before {year + gap}",
                f"{random.choice([f'before {year - gap}', f'after {year + gap}'])}",
            ),
            (
                f"after {year - gap}",
                f"{random.choice([f'after {year + gap}', f'before {year - gap}'])}",
            ),
            (f"before {written(day + days)}", f"before {written(day - days)}"),
            (f"after {written(day - days)}", f"after {written(day + days)}"),
            (f"in {MONTHS[month]} {year}", f"in {MONTHS[month + random.choice([-1, 1])]} {year}"),
            (f"in the {year // 10}0s", f"in the {year // 10 + random.choice([-1, 1])}0s"),
            (f"on {written(day)}", f"on {written(day + days)}"),
        ]
    )
    return (
        source.format(name, written(day)),
        claim.format(name, right),
        claim.format(name, wrong(other)),
    )
