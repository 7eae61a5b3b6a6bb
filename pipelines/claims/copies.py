"""Summaries that copy their article, and the small slips that make a supported claim wrong."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from pipelines.claims.rows import NEITHER, NO, NOT_YES, YES, Row, Unsuited, row, wrong

Article = Sequence[str]  # Its sentences.

_PAIRS = """increase/decrease increased/decreased increases/decreases rose/fell rise/fall
    rising/falling higher/lower high/low more/less most/least before/after first/last won/lost
    win/lose
    accepted/rejected approved/rejected agreed/refused allowed/banned opened/closed open/closed
    began/ended start/end started/stopped large/small larger/smaller largest/smallest long/short
    early/late earlier/later strong/weak good/bad best/worst better/worse positive/negative
    support/oppose supported/opposed north/south east/west northern/southern public/private
    legal/illegal likely/unlikely safe/dangerous easy/difficult cheap/expensive success/failure
    successful/unsuccessful bought/sold buy/sell above/below with/without always/never
    improve/worsen reduce/raise reduced/raised prevent/cause hot/cold man/woman men/women
    mother/father son/daughter wife/husband guilty/innocent common/rare major/minor new/old
    confirmed/denied praised/criticised include/exclude able/unable inside/outside profit/loss
    he/she his/her days/weeks months/years minutes/hours million/billion two/five three/seven
    four/nine six/ten second/fourth Monday/Thursday Tuesday/Saturday Wednesday/Friday"""
_OPPOSITES = {a: b for pair in _PAIRS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])}
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*\b(?![-.]\w)")
_NUMBER = re.compile(r"(?<![\w.,:-])\d+(?:[.,]\d+)*(?![\w:-])")
_NOUN = re.compile(r"(?:(?<=\bthe )|(?<=\ba )|(?<=\bof )|(?<=\bfor ))[a-z]{5,}\b")
_HELPER = re.compile(r" (?:is|are|was|were|will|would|can|could|should)( not)? (?!n)")
_VERB = re.compile(r" (?:is|was|has|had|will|would|said|says|were|have|are) ")
_ASIDE = re.compile(
    r", (?:who|which|a|an|the|including|[a-z]+ing) [^,\"“”]+(?:,(?= )|(?=\.$))| \([^()]*\)"
)
_DETAIL = re.compile(
    r" (?:in|on|at|during|after|since|near|because of|for) (?:the )?(?:[A-Z0-9][\w'-]*,? ?){1,4}"
    r"(?=\.$)"
    r"|, (?:who|which|including|[a-z]+ing) [^,\"“”]{10,}(?=\.$)"
)
_HEDGE = re.compile(r"\b(?:if|unless|not|no|never|only|except)\b|n['’]t")
_OPENER = re.compile(r"^(?:But|And|However,|Meanwhile,|Also,|So|Then|In addition,|Now,?) ")


def copied_claims(random: Random, articles: Sequence[Article]) -> list[Row]:
    """A sentence of an article, shortened or joined to the next, and the same with a slip."""
    article = random.choice(articles)
    start = random.randrange(max(1, len(article) - 5))
    article = list(article[start : start + 6])
    at = random.randrange(len(article))
    claim, passage = _shortened(random, article[at]), " ".join(article)
    way = random.random()
    if way < 0.12 and (detail := _DETAIL.search(claim)):  # The source loses what the claim keeps.
        thinner = passage.replace(article[at], article[at].replace(detail[0], ""))
        if not any(word in thinner for word in re.findall(r"\w{4,}", detail[0])[-2:] or [" "]):
            return [row(passage, claim, YES), row(thinner, _put(claim, detail, detail[0]), NEITHER)]
    if way < 0.42:
        other = random.choice([s for s in article if s != article[at]] or [""])
        slipped, label = _spliced(random, claim, other, passage), NOT_YES
    else:
        slipped, label = _slipped(random, claim, passage, articles)
    if random.random() < 0.2 and article[at + 1 :]:
        more = _shortened(random, article[at + 1])
        if not more.split()[0].isupper() and f" {more.split()[0].lower()} " in passage:
            more = more[0].lower() + more[1:]
        claim, slipped = (f"{first.removesuffix('.')}, and {more}" for first in (claim, slipped))
    case = str.lower if random.random() < 0.08 else str
    return [row(passage, case(claim), YES), row(passage, case(slipped), label)]


def slipped_claim(random: Random, supported: Sequence[Row], articles: Sequence[Article]) -> Row:
    """A supported claim in its writer's own words, with a slip."""
    source = random.choice(supported)
    return row(source["passage"], *_slipped(random, source["claim"], source["passage"], articles))


def _shortened(random: Random, sentence: str) -> str:
    sentence = _OPENER.sub("", sentence)
    for aside in reversed(list(_ASIDE.finditer(sentence))):
        if random.random() < 0.7 and not _HEDGE.search(aside[0]):
            sentence = sentence[: aside.start()] + sentence[aside.end() :]
    if random.random() < 0.3 and not _HEDGE.search(sentence):
        sentence = _DETAIL.sub("", sentence)
    return sentence


def _spliced(random: Random, claim: str, other: str, passage: str) -> str:
    """The start of one sentence, and from a verb or a preposition on, the rest of another."""
    joint = random.choice([_VERB, _VERB, re.compile(r" (?:after|in|by|for|to|with) ")])
    ours = joint.search(claim, 8)
    theirs = ours and (joint.search(other, 8) if joint is _VERB else re.search(ours[0], other))
    if not ours or not theirs or ours.start() > 90:
        raise Unsuited
    head, tail = claim[: ours.start()], other[theirs.start() + 1 :].removesuffix(".")
    shared = set(re.findall(r"[A-Z]\w{3,}", head)) & set(re.findall(r"\w+", other))
    is_vague = any(re.match(r"(?:He|She|It|They|This|That|We|I)\b", s) for s in (claim, other))
    if shared or is_vague or len(tail.split()) < 4 or f"{head} {tail}" in passage:
        raise Unsuited  # Both may be about the same thing.
    return f"{head} {wrong(tail)}."


def _slipped(
    random: Random, claim: str, passage: str, articles: Sequence[Article]
) -> tuple[str, str]:
    elsewhere = " ".join(random.choice(articles))

    def swapped(pattern: re.Pattern[str]) -> tuple[str, str]:
        found = _any(random, [m for m in pattern.finditer(claim) if m[0] in passage])
        source = passage if pattern is not _NOUN and random.random() < 0.65 else elsewhere
        words = set(claim.split())
        others = [other for other in pattern.findall(source) if words.isdisjoint(other.split())]
        others = [other for other in others if other not in claim and found[0] not in other]
        return _put(claim, found, _any(random, others)), NOT_YES

    def opposed() -> tuple[str, str]:
        found = _any(random, [m for m in re.finditer(r"\w+", claim) if m[0] in _OPPOSITES])
        return _put(claim, found, _OPPOSITES[found[0]]), NOT_YES

    def denied() -> tuple[str, str]:
        found = _any(random, list(_HELPER.finditer(claim))[:1])
        verb = found[0].split()[0] + ("" if found[1] else " not")
        return f"{claim[: found.start()]} {wrong(verb)} {claim[found.end() :]}", NO

    def added() -> tuple[str, str]:
        details = [m[0] for s in random.choice(articles) if (m := _DETAIL.search(s))]
        detail = _any(random, [d for d in details if d.split()[-1] not in passage])
        return f"{claim.removesuffix('.')}{wrong(detail)}.", NEITHER

    ways: list[Callable[[], tuple[str, str]]] = [opposed, opposed, denied, added, added]
    ways += [
        lambda p=p: swapped(p)
        for p in (_NAME, _NAME, _NAME, _NUMBER, _NUMBER, _NUMBER, _NOUN, _NOUN)
    ]
    return random.choice(ways)()


def _put(claim: str, found: re.Match[str], other: str) -> str:
    return claim[: found.start()] + wrong(other) + claim[found.end() :]


def _any(random: Random, choices: Sequence) -> Any:
    if not choices:
        raise Unsuited
    return random.choice(choices)
