"""Rows that are put together from labelled pairs, and pairs that have nothing in common."""

import re
from collections.abc import Sequence
from random import Random

from kerasnli.tasks.terms import FUNCTION_WORDS, terms_of
from pipelines.claims.rows import NEITHER, YES, Row, Unsuited, row, worst, wrong

_TOPICS = {
    "sport|sports|football": "football match league goal coach championship striker tournament cup",
    "politics|government": "election minister parliament senator vote party president campaign",
    "business|finance|the economy": (
        "shares profit investors revenue market bank sales company firm"
    ),
    "science|research": "scientists researchers study species experiment planet nasa physics",
    "technology|computers": "software app computer internet users device online data windows",
    "health|medicine": "patients disease symptoms hospital treatment doctor blood infection pain",
    "crime|law": "police arrested court murder sentenced jury charged prison trial",
    "food|cooking": "recipe oven cook sauce bake butter chicken pan flavor",
    "music|entertainment": "album band song singer concert tour guitar",
    "film|television|entertainment": "film actor actress movie series episode directed starring",
    "war|world news|conflict": "troops military rebels airstrikes army ceasefire militants forces",
    "education|schools": "school students teachers pupils university exam education",
    "weather|nature": "storm rain flooding snow temperatures winds forecast hurricane",
    "travel|transport": "flight airport passengers hotel tourists train airline rail",
}
_TEMPLATES = (
    "This text is about {}.",
    "This is about {}.",
    "The topic is {}.",
    "This example is {}.",
)


def conjunction(random: Random, pairs: Sequence[Row], entailed: Sequence[Row]) -> Row:
    """Two hypotheses as one claim, and their premises among others."""
    first = random.choice(entailed)
    second = random.choice(entailed if random.random() < 0.25 else pairs)
    premises = [
        each["premise"] for each in (first, second, *random.sample(pairs, random.randint(0, 2)))
    ]
    said = [each["hypothesis"].rstrip(". ") for each in (first, second)]
    if any(re.search(r"[.?!]", text) for text in said) or first is second:
        raise Unsuited
    said[1] = said[1] if second["label"] == YES else wrong(said[1])
    claim = ", and ".join(random.sample(said, 2)) if random.random() < 0.6 else said[1]
    passage = "\n\n".join(random.sample(premises, len(premises)))
    if not all(any(map(str.isalnum, text)) for text in (*said, *premises)):
        raise Unsuited
    return row(passage, f"{claim}.", worst([first["label"], second["label"]]))


def unrelated(random: Random, kinds: Sequence[Sequence[str]]) -> Row:
    """Two sentences with no word of content in common. The first kind is never on both sides.

    That kind is SNLI's captions, two of which describe one photograph and so can contradict.
    """
    first, second = random.choice(kinds), random.choice(kinds[1:])
    premise, hypothesis = random.sample([random.choice(first), random.choice(second)], 2)
    if set(terms_of(premise)) & set(terms_of(hypothesis)) - FUNCTION_WORDS:
        raise Unsuited
    return {"premise": premise, "hypothesis": hypothesis, "label": NEITHER}


def topic_pairs(random: Random, texts: Sequence[str]) -> list[Row]:
    """A text with its topic, which several of its words give away, and with another topic."""
    text = random.choice(texts)
    words = set(re.findall(r"\w+", text.lower()))
    counts = {topic: len(words.intersection(own.split())) for topic, own in _TOPICS.items()}
    best, second = sorted(counts, key=counts.__getitem__, reverse=True)[:2]
    if counts[best] < counts[second] + 2:
        raise Unsuited
    other = random.choice([topic for topic in counts if not counts[topic]])
    names = [random.choice(topic.split("|")) for topic in (best, other)]
    if names[1] in best:
        raise Unsuited
    template = random.choice(_TEMPLATES)
    return [
        {"premise": text, "hypothesis": template.format(name), "label": label}
        for name, label in zip(names, (YES, NEITHER), strict=True)
    ]
