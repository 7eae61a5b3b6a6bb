"""Claims about records that are written as JSON, as a table or as lines, and about lists."""

import json
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from pipelines.claims.rows import (
    CITIES,
    DAYS,
    MONTHS,
    NEITHER,
    NO,
    PEOPLE,
    YES,
    Row,
    invented,
    listing,
    row,
    worst,
    wrong,
)


class Field(NamedTuple):
    """A key, how to draw its value, and ways to say that value of the record."""

    key: str
    draw: Callable[[Random], Any]
    says: str  # Divided by "|".


def _number(least: int, most: int) -> Callable[[Random], int]:
    return lambda random: random.randint(least, most)


def _one(choices: Any) -> Callable[[Random], Any]:
    return lambda random: random.choice(choices.split(",") if isinstance(choices, str) else choices)


def _price(most: int) -> Callable[[Random], str]:
    return lambda random: f"${random.randint(2, most):,}{random.choice(['', '', '.99', '.50'])}"


def _unit(least: int, most: int, unit: str) -> Callable[[Random], str]:
    return lambda random: f"{random.randint(least, most):,} {unit}"


def _date(random: Random) -> str:
    return f"{random.choice(MONTHS)} {random.randint(1, 28)}, {random.randint(1990, 2032)}"


def _street(random: Random) -> str:
    return f"{random.randint(1, 2999)} {invented(random)} {random.choice(['St', 'Road', 'Ave'])}"


_CITY = Field("city", _one(CITIES), "is in {}|is located in {}|is based in {}")
_ADDRESS = Field("address", _street, "is located at {}|can be found at {}")
_STARS = Field(
    "stars", _one([1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0]), "has a rating of {} stars|is rated {}"
)
# Each kind of record: its fields, and what it may or may not have.
_KINDS = {
    "restaurant": (
        [
            *(_CITY, _ADDRESS, _STARS),
            Field("cuisine", _one("Thai,Greek,Mexican,Indian,French,Korean"), "serves {} food"),
            Field("noise level", _one("quiet,loud,average"), "has a noise level that is {}"),
        ],
        "outdoor seating,reservations,takeout,delivery,WiFi,live music,valet parking,"
        "street parking,garage parking,catering,a casual ambience,"
        "a romantic ambience,room for groups",
    ),
    "hotel": (
        [
            *(_CITY, _ADDRESS, _STARS),
            Field("rooms", _number(8, 900), "has {} rooms"),
            Field("nightly rate", _price(700), "charges {} a night|costs {} per night"),
        ],
        "a pool,breakfast,a gym,parking,a spa,room service,an airport shuttle,"
        "air conditioning,WiFi",
    ),
    "plan": (
        [
            Field("monthly fee", _price(400), "costs {} a month|is priced at {} per month"),
            Field("users", _number(1, 200), "allows {} users|is for {} users"),
            Field("storage", _unit(2, 900, "GB"), "comes with {} of storage|offers {} of space"),
            Field("trial", _unit(3, 60, "days"), "can be tried for {}|has a trial of {}"),
        ],
        "phone support,single sign-on,audit logs,backups,API access,custom domains,offline mode",
    ),
    "product": (
        [
            Field("price", _price(4000), "costs {}|sells for {}"),
            Field("weight", _unit(90, 5000, "g"), "weighs {}"),
            Field("colour", _one("black,white,red,silver,green,blue"), "is {}|comes in {}"),
            Field("warranty", _unit(2, 48, "months"), "has a warranty of {}|is covered for {}"),
            Field("released", _date, "was released on {}|came out on {}"),
        ],
        "Bluetooth,a charger,a touch screen,free shipping,water resistance,a carrying case,GPS",
    ),
    "company": (
        [
            _CITY,
            Field("founded", _number(1850, 2024), "was founded in {}|dates from {}"),
            Field("employees", _number(5, 9000), "employs {} people|has a staff of {}"),
            Field("revenue", _price(90_000_000), "had revenue of {}|took in {}"),
            Field("manager", _one(PEOPLE), "is managed by {}|is run by {}"),
        ],
        "remote work,a pension scheme,apprenticeships,a canteen,health insurance,parental leave",
    ),
    "shipment": (
        [
            Field("origin", _one(CITIES), "left from {}|comes from {}"),
            Field("destination", _one(CITIES), "is going to {}|is bound for {}"),
            Field("status", _one("delayed,delivered,cancelled,on hold"), "is {}"),
            Field("items", _number(2, 90), "contains {} items"),
            Field("due", _date, "is due on {}|should arrive on {}"),
        ],
        "insurance,tracking,gift wrapping,express handling,a return label,refrigeration",
    ),
    "server": (
        [
            Field("port", _number(80, 9999), "listens on port {}|uses port {}"),
            Field("memory", _unit(2, 512, "GB"), "has {} of memory|has {} of RAM"),
            Field("timeout", _unit(5, 600, "seconds"), "times out after {}"),
            Field("owner", _one(PEOPLE), "belongs to {}|is owned by {}"),
        ],
        "encryption,caching,logging,compression,automatic updates,monitoring,a firewall",
    ),
}
_ASPECTS = ("service", "food", "staff", "coffee", "view", "location", "menu", "decor", "value")
_PRAISE = ("excellent", "wonderful", "really good", "fantastic", "the best around", "lovely")
_BLAME = ("terrible", "disappointing", "really poor", "awful", "a letdown", "not good at all")
_HAS = ("offers {}", "has {}", "provides {}", "includes {}")
_LACKS = ("does not offer {}", "does not have {}", "does not provide {}", "lacks {}")
_LEADS = (  # A lead-in, its denial, and what each says of an item.
    ("The {} covers:", "The {} does not cover:", "The {} covers {}", "The {} does not cover {}"),
    ("Included in the {}:", "Not included:", "The {} includes {}", "The {} comes without {}"),
    ("## Available", "## Unavailable", "The {} offers {}", "The {} does not offer {}"),
    ("## Supported", "## Not supported", "The {} supports {}", "The {} does not support {}"),
    ("With the {} you get:", "The {} excludes:", "The {} provides {}", "The {} leaves out {}"),
)
Part = tuple[str, str]  # Something said, and its label.


def record_claims(random: Random) -> list[Row]:
    """Claims of one to three facts about a record, alone or among others."""
    kind = random.choice([*_KINDS, "restaurant", "restaurant"])
    fields, features = _KINDS[kind][0], _KINDS[kind][1].split(",")
    shown, flags = (
        random.sample(fields, len(fields) - 1),
        random.sample(features, len(features) - 2),
    )
    form = random.choice(["object", "object", "lines", "table", "table", "array"])
    many = form in ("table", "array")
    flags, states = (
        (flags[:2], [True, False]) if many else (flags, [True, True, False, False, None])
    )
    records = [
        {"name": invented(random)}
        | {field.key: field.draw(random) for field in shown}
        | {flag: random.choice(states) for flag in flags}
        for _ in range(random.randint(3, 6) if many else 1)
    ]
    passage, rows = _written(random, records, flags, form), []
    for is_right in (True, False, random.random() < 0.5):
        record = random.choice(records)
        subject = random.choice(
            [record["name"], f"the {record['name']} {kind}", f"the {kind}"][: 3 - many]
        )
        if random.random() < 0.45:
            parts = _of_features(random, record, flags if many else features, is_right)
        else:
            usable = shown if is_right else fields
            chosen = random.sample(usable, random.randint(1, 3))
            spoilt = None if is_right else random.choice(chosen)
            parts = [_of_field(random, f, record, records, f is spoilt) for f in chosen]
        said, labels = zip(*parts, strict=True)
        rows.append(row(passage, f"{subject} {listing(said)}.", worst(labels)))
    return rows


def _of_field(random: Random, field: Field, record: dict, records: list, spoilt: bool) -> Part:
    says, value = random.choice(field.says.split("|")), record.get(field.key)
    if value is None:
        return wrong(says.format(field.draw(random))), NEITHER
    if not spoilt:
        return says.format(value), YES
    others = [other[field.key] for other in records] + [field.draw(random) for _ in range(20)]
    others = [other for other in others if other != value]
    return says.format(wrong(str(random.choice(others[:3])))), NO


def _of_features(random: Random, record: dict, features: list[str], is_right: bool) -> list[Part]:
    known = [feature for feature in features if record.get(feature) is not None] or features[:1]
    chosen = random.sample(known, random.randint(1, min(4, len(known))))
    said = {feature: bool(record.get(feature)) for feature in chosen}
    if not is_right:
        spoilt = random.choice(features)
        said[spoilt] = random.random() < 0.6 if record.get(spoilt) is None else not record[spoilt]
    parts = []
    for state, verbs in random.sample([(True, _HAS), (False, _LACKS)], 2):
        if names := [name for name in random.sample(list(said), len(said)) if said[name] == state]:
            labels = [{None: NEITHER, state: YES}.get(record.get(name), NO) for name in names]
            names = [
                n if label == YES else wrong(n) for n, label in zip(names, labels, strict=True)
            ]
            parts.append(
                (
                    random.choice(verbs).format(listing(names, "and" if state else "or")),
                    worst(labels),
                )
            )
    return parts


def _written(random: Random, records: list[dict], flags: list[str], form: str) -> str:
    style = random.choice([str.title, str.capitalize, lambda key: key.replace(" ", "_")])

    def key(name: str) -> str:
        return style(name.removeprefix("a ").removeprefix("an "))

    def cell(value: Any) -> str:
        return ("Yes" if value else "No") if isinstance(value, bool) else str(value)

    if form == "table":
        lines = [list(map(key, records[0])), ["---"] * len(records[0])]
        lines += [list(map(cell, record.values())) for record in records]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if form == "lines":
        mark, given = random.choice(["", "- "]), records[0].items()
        return "\n".join(
            f"{mark}{key(n)}: {cell(value)}" for n, value in given if value is not None
        )
    if form == "array":
        return json.dumps([{key(n): value for n, value in each.items()} for each in records])
    group = random.choice(["attributes", "features", "options"])
    plain = {key(name): value for name, value in records[0].items() if name not in flags}
    return json.dumps(plain | {group: {key(name): records[0][name] for name in flags}})


def hours_claims(random: Random) -> list[Row]:
    """Claims about opening hours, which the record has on a 24-hour clock."""
    first, cut = random.choice([0, 0, 1, 2]), random.randint(3, 7)
    usual, late = ((random.randint(12, 23) * 30, random.randint(28, 47) * 30) for _ in range(2))
    days = range(first, random.choice([5, 6, 7, 7]))
    hours = {DAYS[n]: usual if n < cut else late for n in days}
    clock = random.choice(["{}:{:02}", "{:02}:{:02}", "{}:{}"]).format
    name = invented(random)
    written = {day: "-".join(clock(*divmod(t, 60)) for t in span) for day, span in hours.items()}
    passage = json.dumps({"name": name, "city": random.choice(CITIES), "hours": written})
    suffixes = random.choice([(" AM", " PM"), ("am", "pm"), (" a.m.", " p.m.")])

    def spoken(minutes: int) -> str:
        hour, past = divmod(minutes, 60)
        past_hour = f":{past:02}" if past or suffixes[0] == " AM" else ""
        return f"{(hour - 1) % 12 + 1}{past_hour}{suffixes[hour >= 12]}"

    rows = []
    for is_right in (True, False):
        span = random.choice(list(hours.values()))
        same = [day for day in hours if hours[day] == span]
        times, when = list(map(spoken, span)), random.choice(same)
        when = (
            f"from {same[0]} to {same[-1]}" if same[1:] and random.random() < 0.7 else f"on {when}"
        )
        when = "seven days a week" if len(same) == 7 and random.random() < 0.6 else when
        if not is_right and len(same) < 7 and random.random() < 0.6:
            other = random.choice([day for day in DAYS if day not in same])
            when = wrong(random.choice(["seven days a week", "every day", f"on {other}"]))
        elif not is_right:
            end = random.randrange(2)
            times[end] = wrong(spoken(span[end] + random.choice([-120, -60, -30, 30][: 4 - end])))
        subject = random.choice([name, "the business", "it"])
        verb = random.choice(["is open", "operates"])
        parts = random.sample([f"from {times[0]} to {times[1]}", when], 2)
        rows.append(row(passage, f"{subject} {verb} {', '.join(parts)}.", YES if is_right else NO))
    return rows


def review_claims(random: Random) -> list[Row]:
    """Claims that sum up some reviews."""
    aspects, name = random.sample(_ASPECTS, 7), invented(random)
    liked = {aspect: random.random() < 0.6 for aspect in aspects[:6]}
    reviews = []
    for pair in zip(aspects[:6:2], aspects[1:6:2], strict=True):
        text = " ".join(
            f"The {a} was {random.choice(_PRAISE if liked[a] else _BLAME)}." for a in pair
        )
        reviews.append({"rating": 1 + 2 * sum(liked[aspect] for aspect in pair), "text": text})
    passage, rows = json.dumps({"name": name, "reviews": reviews}), []
    for is_right in (True, False):
        mood = liked[random.choice(aspects[:6])]
        named = [aspect for aspect in liked if liked[aspect] == mood][: random.randint(1, 3)]
        other = random.choice([aspect for aspect in aspects if liked.get(aspect) != mood])
        named = named if is_right else [*named[1:], wrong(other)]
        who = random.choice(["Customers", "Reviewers", "Some guests", "Visitors"])
        verbs = (
            ("praised", "liked", "spoke well of") if mood else ("criticised", "complained about")
        )
        claim = f"{who} {random.choice(verbs)} the {listing(random.sample(named, len(named)))}."
        rows.append(row(passage, claim, YES if is_right else NO if other in liked else NEITHER))
    return rows


def list_claims(random: Random) -> list[Row]:
    """Claims about an item of two lists, of which one's lead-in denies it."""
    kind, (*leads, has, lacks) = random.choice(list(_KINDS)), random.choice(_LEADS)
    items = random.sample(_KINDS[kind][1].split(","), 6)
    cut, mark = random.randint(1, 4), random.choice(["-", "*", "1."])
    lists = zip(leads, (items[:cut], items[cut:5]), strict=True)
    blocks = ["\n".join([lead.format(kind), *(f"{mark} {i}" for i in own)]) for lead, own in lists]
    passage, rows = "\n\n".join(random.sample(blocks, 2)), []
    for number in random.sample(range(6), 3):
        affirms = random.random() < 0.6
        label = NEITHER if number == 5 else YES if affirms == (number < cut) else NO
        item = items[number] if label == YES else wrong(items[number])
        rows.append(row(passage, (has if affirms else lacks).format(kind, item) + ".", label))
    return rows
