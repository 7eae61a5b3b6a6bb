"""Claims about a rule's threshold. Unlike an amount, it supports no looser bound."""

from random import Random

from pipelines.claims.rows import NOT_YES, YES, Row, capital, row, wrong

# What a rule is about, the ways to lead to its amount, how that is written, and what then holds.
_RULES = (
    ("purchases", "|of|worth|totalling", "${}", "earn a discount|can be paid in instalments"),
    ("expenses", "|of|that are", "£{}", "require a receipt|are audited|must be signed off"),
    ("transfers", "|of", "€{}", "are free|are reported|take a day longer"),
    ("bookings", "|of|for", "{} nights", "include breakfast|are not refundable"),
    ("members", "who earn|with|who collect", "{} points", "receive a gift|move up a tier"),
    ("employees", "with|who have", "{} years of service", "get extra leave|qualify for a bonus"),
    ("patients", "|aged|who are", "{}", "should be screened|are given a lower dose"),
    ("bags", "|weighing|that weigh", "{} kg", "cost extra|go in the hold"),
    ("attachments", "|of", "{} MB", "are compressed|are sent as links"),
    ("jobs", "that run for|lasting|queued for", "{} seconds", "are logged|get low priority"),
    ("accounts", "inactive for|unused for", "{} days", "are archived|keep their data"),
    ("firms", "with|that employ", "{} staff", "must file a return|are exempt|pay the levy"),
    ("students", "who score|with", "{}%", "get a certificate|take a second test"),
    ("flights", "delayed by|that are late by", "{} minutes", "are refunded|count in the figures"),
)
_ABOVE = ("over", "more than", "above", "at least")
_BELOW = ("under", "less than", "below", "up to")
_FRAMES = ("{}.", "{}.", "{}.", "All {}.", "Under the policy, {}.", "From next year, {}.")


def threshold_claims(random: Random) -> list[Row]:
    """A rule, the same in other words, and the same for more cases than it covers."""
    things, leads, form, outcomes = random.choice(_RULES)
    side, outcome = random.choice([_ABOVE, _ABOVE, _BELOW]), random.choice(outcomes.split("|"))
    scale = random.choice([1, 1, 5, 100] if form.endswith("{}") and form != "{}" else [1])
    amounts = sorted(random.sample([*range(2, 21), *range(10, 100, 5)], 2), reverse=side is _ABOVE)
    stated, looser = (form.format(f"{scale * amount:,}") for amount in amounts)
    first = random.choice(leads.split("|")), random.choice(side)

    def rule(amount: str, lead: str, bound: str) -> str:
        return " ".join(filter(None, [things, lead, bound, amount, outcome]))

    def reworded() -> tuple[str, str]:
        bound = first[1] if first[1] == side[-1] else random.choice(side[:-1])
        return random.choice([first, (random.choice(leads.split("|")), bound)])

    passage = capital(random.choice(_FRAMES).format(rule(stated, *first)))
    rows = [row(passage, f"{rule(stated, *reworded())}.", YES)]
    widened = row(passage, f"{rule(wrong(looser), *reworded())}.", NOT_YES)
    return rows if stated == looser else [*rows, widened]
