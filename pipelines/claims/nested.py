"""Claims about JSON whose flags stand in groups, beside free text."""

import json
from collections.abc import Sequence
from random import Random
from typing import Any

from pipelines.claims.rows import (
    CITIES,
    NEITHER,
    NO,
    YES,
    Row,
    invented,
    listing,
    row,
    worst,
    wrong,
)

# For each kind of record: a group's key, its flags, and how to affirm and deny some of them.
_PARKING = ("parking", "garage,street,valet,covered,overnight", "offers {} parking", "has no {} parking")  # fmt: skip  # noqa: E501
_PAYMENT = ("payment", "cash,cards,cheques,vouchers", "accepts {}", "does not take {}")
_MOODS = "casual,romantic,formal,trendy,cosy,upscale,lively"
_GROUPS = {
    "restaurant": (
        _PARKING,
        _PAYMENT,
        ("ambience", _MOODS, "has a {} atmosphere", "is not {}"),
        ("meals", "breakfast,brunch,lunch,dinner", "serves {}", "does not serve {}"),
        ("", "takeout,delivery,reservations,outdoor seating,WiFi,music", "offers {}", "lacks {}"),
    ),
    "hotel": (
        _PARKING,
        ("style", _MOODS, "is known for its {} feel", "is not considered {}"),
        ("good for", "groups,children,couples,meetings", "is suitable for {}", "does not suit {}"),
        ("", "breakfast,room service,WiFi,laundry,storage", "provides {}", "does not offer {}"),
    ),
    "app": (
        _PAYMENT,
        ("platforms", "Windows,Linux,Android,iOS,macOS", "runs on {}", "does not run on {}"),
        ("export", "PDF,CSV,XML,HTML", "can export {}", "cannot export {}"),
        ("", "sync,backups,encryption,sharing,search", "features {}", "comes without {}"),
    ),
    "flat": (
        _PARKING,
        ("bills included", "water,gas,power,internet", "includes {}", "does not include {}"),
        ("allowed", "pets,smoking,students,subletting", "allows {}", "does not allow {}"),
        ("", "heating,furniture,storage,lift access,double glazing", "has {}", "does not have {}"),
    ),
}
_Group = tuple[str, str, str, str]


def nested_claims(random: Random, remarks: Sequence[str]) -> list[Row]:
    """Two right and two wrong claims about one record. `remarks` are its free text."""
    kind, name, city = random.choice(list(_GROUPS)), invented(random), random.choice(CITIES)
    values = [True, True, False, False, None]
    states = {
        group: {flag: random.choice(values) for flag in group[1].split(",")}
        for group in _GROUPS[kind]
    }
    style = random.choice([lambda key: key.title().replace(" ", ""), lambda k: k.replace(" ", "_")])
    attributes: dict[str, Any] = {}
    for (key, *_), flags in states.items():
        attributes |= {style(key): flags} if key else {style(f): v for f, v in flags.items()}
    stars = random.randint(3, 10) / 2
    reviews = [
        {"stars": float(random.randint(1, 5)), "text": " ".join(random.sample(remarks, 2))}
        for _ in range(random.randint(0, 2))
    ]
    record = {"name": name, "city": city, "attributes": attributes, "overall_stars": stars}
    passage, rows = json.dumps(record | {"reviews": reviews}), []
    for is_right in (True, False, True, False):
        groups = random.sample(list(states), random.randint(1, 2))
        parts = [_said(random, g, states[g], is_right or n > 0) for n, g in enumerate(groups)]
        extras = [(f"is rated {stars} stars", YES), (f"is in {city}", YES)]
        parts = [part for part in parts if part[0]] or extras[:1]
        parts += [extra for extra in extras if extra not in parts and random.random() < 0.15]
        said, labels = zip(*random.sample(parts, len(parts)), strict=True)
        subject = random.choice([name, f"the {kind}", "it"])
        rows.append(row(passage, f"{subject} {listing(said)}.", worst(labels)))
    return rows


def _said(
    random: Random, group: _Group, flags: dict[str, bool | None], is_right: bool
) -> tuple[str, str]:
    """Affirms or denies some of a group's flags. It is empty if the group has none to name."""
    affirms, label = random.random() < 0.7, YES
    named = [flag for flag in flags if flags[flag] is affirms]
    others = [flag for flag in flags if flag not in named]
    named = random.sample(named, min(len(named), random.randint(is_right, 3)))
    if others and not is_right:
        other = random.choice(others)
        named.insert(random.randint(0, len(named)), wrong(other))
        label = NEITHER if flags[other] is None else NO
    form, last = (group[2], "and") if affirms else (group[3], "or")
    return (form.format(listing(named, last)) if named else ""), label
