"""Edits of single words, and copies."""

from pipelines.edits.clauses import article, join
from pipelines.edits.drawing import Draw, Unsuited
from pipelines.edits.english import CLOSED, DETERMINERS, PREPOSITIONS, UNSAFE
from pipelines.edits.material import shortened
from pipelines.edits.scenes import ENTAILED, NEUTRAL, NOT_ENTAILED, OPEN, Contrast, Edit
from pipelines.edits.wordnet import (
    ADJECTIVE,
    BROADER,
    NARROWER,
    NOUN,
    OPPOSITE,
    PARTS,
    SIMILAR,
    VERB,
    Sense,
)

# WordNet's animals, artifacts, body parts, food, places, natural objects, people, plants,
# states (which hold the diseases), substances and times.
_CONCRETE = (5, 6, 8, 13, 15, 17, 18, 20, 26, 27, 28)


def copy(draw: Draw) -> Contrast:
    """A sentence as it is or with less, and the shorter as a premise for the longer."""
    clause = draw.one(draw.material.clauses)
    shorter = draw.one(shortened(clause))
    same = draw.one(draw.material.sentences)
    right = draw.one([Edit(same, same, ENTAILED), Edit(clause, shorter, ENTAILED)])
    return right, Edit(shorter, clause, NEUTRAL)


def swap_near_word(draw: Draw) -> Contrast:
    """Puts in a synonym or a broader word; and an opposite, a sibling or a narrower word.

    The word's sense in the sentence is only guessed, so a model decides all but the opposites.
    """
    words, place = draw.word_in_use()
    found = (word for part in PARTS for word in _content_words(draw, words, part, alone=False))
    at, base, sense = draw.one([word for word in found if word[0] == place])
    wordnet = draw.english.wordnet
    # Adjectives have no broader senses. They stand in clusters, as "red" and "blue" do.
    up, down = (SIMILAR, SIMILAR) if sense.part == ADJECTIVE else (BROADER, NARROWER)
    parents = wordnet.linked(sense, up)
    siblings = [s for parent in parents for s in wordnet.linked(parent, down) if s != sense]

    def familiar(senses: list[Sense]) -> list[str]:
        return [w for s in senses for w in s.words if w != base and _is_familiar(draw, w, s)]

    def swapped(options: list[str]) -> str:
        return _put(words, at, _inflected(draw, draw.one(options), sense.part, base, words[at]))

    premise, opposites = join(*words), familiar(wordnet.linked(sense, OPPOSITE))
    like = familiar([sense, sense, *parents]) or familiar(list(wordnet.ancestors(sense))[:3])
    right = Edit(premise, swapped(like), OPEN) if like else Edit(premise, premise, ENTAILED)
    if opposites and draw.chance(0.8):
        is_plain = UNSAFE.isdisjoint(words)
        return right, Edit(premise, swapped(opposites), NOT_ENTAILED if is_plain else OPEN)
    others = draw.one([*[siblings] * 4, wordnet.linked(sense, NARROWER)])
    return right, Edit(premise, swapped(familiar(others)), OPEN)


def swap_rare_word(draw: Draw) -> Contrast:
    """Puts in a rare noun or a name: the same on both sides, or two different ones."""
    clause = draw.one(draw.material.clauses)
    full, short = (str(c).split() for c in (clause, draw.trimmed(clause, 0.8)))
    named = [word for word in short if word in draw.material.names]
    if named and draw.chance(0.6):
        word = draw.one(named)
        first, second = draw.one(draw.material.names), draw.one(draw.material.names)
        if first == second or first in full or second in full:
            raise Unsuited
    else:
        at, base, sense = draw.one(_content_words(draw, short, NOUN))
        word, rare = short[at], _rare_kinds(draw, sense)
        if len(rare) < 2:
            raise Unsuited
        first, second = (_inflected(draw, w, NOUN, base, word) for w in draw.random.sample(rare, 2))
    if full.count(word) != 1:
        raise Unsuited
    premise = _put(full, full.index(word), first)
    same, other = (_put(short, short.index(word), new) for new in (first, second))
    return Edit(premise, same, ENTAILED), Edit(premise, other, NOT_ENTAILED)


def _rare_kinds(draw: Draw, sense: Sense) -> list[str]:
    """One word for each of a noun's kinds, or else its siblings, that the corpus hardly has."""
    wordnet = draw.english.wordnet
    kinds = wordnet.linked(sense, NARROWER)
    if len(kinds) < 3:
        parents = wordnet.linked(sense, BROADER)
        kinds = [kind for parent in parents for kind in wordnet.linked(parent, NARROWER)]
    return [
        word
        for word in dict.fromkeys(kind.words[0] for kind in kinds)
        if word.isalpha()
        and draw.material.counts[word] < 3
        and len(wordnet.senses(word.lower(), NOUN)) == 1
    ]


def _content_words(
    draw: Draw, words: list[str], part: str, alone: bool = True
) -> list[tuple[int, str, Sense]]:
    """The place, base form and main sense of each word that is surely of this part of speech.

    Args:
        alone: Whether a noun must be its phrase's only one.
    """
    english, found = draw.english, []
    for at, word in enumerate(words):
        before, after = words[at - 1] if at else "", words[at + 1] if at + 1 < len(words) else ""
        base = word.lower()
        if part == NOUN:
            noun = english.noun(base)
            is_whole = (not after or after in CLOSED or after == ",") and after != "of"
            is_whole &= before in DETERMINERS | PREPOSITIONS or english.is_mostly(before, ADJECTIVE)
            if not noun or (alone and not is_whole) or noun.sense.topic not in _CONCRETE:
                continue
            base = noun.base
        elif part == VERB:
            verbs = english.verbs_of(word)
            if not verbs or before in DETERMINERS or after in PREPOSITIONS or word == verbs[0].base:
                continue
            base = verbs[0].base
        if english.is_mostly(base, part, 0.8 if alone else 0.55):
            sense = english.wordnet.senses(base, part)[0]
            if (base if word.islower() else word) in sense.words:  # A name stays a name.
                found.append((at, base if word.islower() else word, sense))
    return found


def _is_familiar(draw: Draw, word: str, sense: Sense) -> bool:
    """Whether the corpus has a word, and a reader would take it in this sense."""
    return (
        word.isalpha()
        and draw.material.counts[word] > 1
        and draw.english.is_mostly(word.lower(), sense.part, 0.5)
        and draw.english.wordnet.senses(word.lower(), sense.part)[0] == sense
    )


def _inflected(draw: Draw, new: str, part: str, base: str, met: str) -> str:
    """Inflects a word as `base` was in `met`."""
    if met == base:
        return new
    return draw.english.plural(new) if part == NOUN else draw.verb(new)[draw.verb(base).index(met)]


def _put(words: list[str], at: int, new: str) -> str:
    before = words[:at]
    if before and before[-1] in ("a", "an"):
        before[-1] = article(new)
    return join(*before, new, *words[at + 1 :])
