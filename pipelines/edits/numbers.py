"""Edits of counts and years. A number is read as exact: "three cats" is not "two cats"."""

import re

from pipelines.edits.clauses import join
from pipelines.edits.drawing import Draw, Unsuited
from pipelines.edits.english import NUMBER_WORDS, PREPOSITIONS, word_set
from pipelines.edits.scenes import CONTRADICTED, ENTAILED, NOT_ENTAILED, Contrast, Edit
from pipelines.edits.wordnet import VERB

_ROUGHLY = word_set("about around over under to between from of by like up within")


def change_number(draw: Draw) -> Contrast:
    """Keeps or changes a number, spells it out, or puts a bound in its place."""
    years = draw.chance(0.35)
    words, at = draw.one(draw.material.years if years else draw.material.amounts)
    before, after = words[:at], words[at + 1 :]
    if years:
        said, right, wrong, allowed = _year(draw)
        before = before[:-1]
    else:
        takes_bound = (
            not before or before[-1] in PREPOSITIONS - _ROUGHLY or _is_verb(draw, before[-1])
        )
        if before and before[-1] in _ROUGHLY - {"of", "by"} and not _is_verb(draw, before[-1]):
            raise Unsuited
        said, right, wrong, allowed = _amount(draw, words[at], takes_bound)
    premise, same, other = (join(*before, middle, *after) for middle in (said, right, wrong))
    return Edit(premise, same, ENTAILED), Edit(premise, other, allowed)


def _is_verb(draw: Draw, word: str) -> bool:
    verbs = draw.english.verbs_of(word)
    return bool(verbs) and (
        verbs[0].base in ("be", "have") or draw.english.is_mostly(verbs[0].base, VERB)
    )


def _year(draw: Draw) -> tuple[str, str, str, tuple[str, ...]]:
    year = draw.random.randint(draw.one([1100, 1800, 1950]), 2025)
    gap = draw.one([1, 2, 3, 5, 7, 10, 20, 40, 100])
    other = year + draw.one([gap, -gap])
    decade, another = year // 10 * 10, (year // 10 + draw.one([-3, -2, -1, 1, 2])) * 10
    right, wrong = draw.one(
        [
            *[(draw.one([f"in {year}", f"in the year {year}", f"during {year}"]), f"in {other}")]
            * 4,
            (f"before {year + gap}", f"before {year - gap}"),
            (f"after {year - gap}", f"after {year + gap}"),
            (f"in the {decade}s", f"in the {another}s"),
        ]
    )
    return f"in {year}", right, wrong, NOT_ENTAILED  # It may have happened twice.


def _amount(draw: Draw, met: str, takes_bound: bool) -> tuple[str, str, str, tuple[str, ...]]:
    size = NUMBER_WORDS.index(met) if met in NUMBER_WORDS else int(re.sub(",", "", met))
    count = draw.random.randint(3, max(12, 2 * size))
    step = draw.random.randint(1, max(2, count // 2))
    less, more = max(2, count - step), count + step

    def spelled(number: int) -> str:
        in_words = number < len(NUMBER_WORDS) and draw.chance(0.6)
        return NUMBER_WORDS[number] if in_words else f"{number:,}"

    if not takes_bound or draw.chance(0.55):
        return spelled(count), spelled(count), spelled(draw.one([less, more])), NOT_ENTAILED
    bound = draw.one(["more than", "over", "at least", "fewer than", "less than", "at most"])
    is_floor = bound in ("more than", "over", "at least")
    right, wrong = (less, more) if is_floor else (more, less)
    return spelled(count), f"{bound} {spelled(right)}", f"{bound} {spelled(wrong)}", CONTRADICTED
