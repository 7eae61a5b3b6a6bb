"""Edits of who does what to whom, within one clause."""

from collections.abc import Callable
from dataclasses import replace

from pipelines.edits.clauses import PAST, PRESENT, Clause, Phrase, join, verb_group
from pipelines.edits.drawing import Draw
from pipelines.edits.english import BE, choices
from pipelines.edits.scenes import CONTRADICTED, ENTAILED, NOT_ENTAILED, Contrast, Edit

Wording = Callable[[Clause], str]

# Each relation is followed by its converse.
_PLACES = choices(
    """behind/in front of, to the left of/to the right of, above/below, ahead of/behind,
    north of/south of, east of/west of"""
)
_OF_THINGS = _PLACES + choices(
    """larger than/smaller than, heavier than/lighter than, older than/newer than,
    cheaper than/more expensive than, on top of/under, longer than/shorter than,
    warmer than/colder than, wider than/narrower than, cleaner than/dirtier than"""
)
_OF_ACTORS = _PLACES[:2] + choices(
    """taller than/shorter than, older than/younger than, faster than/slower than,
    richer than/poorer than, stronger than/weaker than, louder than/quieter than,
    more famous than/less famous than, more careful than/less careful than,
    better than/worse than, happier than/sadder than"""
)
_OF_EVENTS = choices("before/after, earlier than/later than, longer than/shorter than")
_BOTH_WAYS = choices("next to, near, close to, far from, beside, different from, similar to")
_MUTUAL_VERBS = choices("meet, marry, resemble, chat with, argue with, work with, collide with")
_CAUSES = choices("cause, trigger, follow, delay, prevent, interrupt, precede, produce, replace")
_MOVES_THINGS = choices("hit, cover, block, replace, damage, support, hide, contain, crush, hold")
_TRANSFERS = choices(
    "give/receive, give/get, sell/buy, lend/borrow, hand/receive, pass/get, bring/get"
)


def swap_roles(draw: Draw) -> Contrast:
    """Keeps or exchanges subject and object, in any order of words."""
    return _voices(draw, draw.one(_ORDERS), draw.one(_ORDERS))


def change_voice(draw: Draw) -> Contrast:
    """The same, with a passive on one side or on both."""
    active, passive = draw.one(_ORDERS), Clause.passive
    pairs: list[tuple[Wording, Wording]] = [(active, passive), (passive, active)] * 3
    pairs += [(passive, passive), (draw.one([active, passive]), draw.one(_PARTS))] * 2
    return _voices(draw, *draw.one(pairs))


def _voices(draw: Draw, first: Wording, second: Wording) -> Contrast:
    clause = _transitive(draw)
    premise, shorter = first(clause), draw.trimmed(clause, 0.8 if first is second else 0.3)
    return (
        Edit(premise, second(shorter), ENTAILED),
        Edit(premise, second(shorter.swapped()), NOT_ENTAILED),
    )


def _transitive(draw: Draw) -> Clause:
    if draw.chance(0.2):
        clause = draw.one(draw.material.transitives)
        # At times the odd one is the premise, or sense alone would tell the label.
        return clause.swapped() if draw.chance(0.3) else clause
    if draw.chance(0.15):
        bank, verbs = draw.one([("events", _CAUSES), ("things", _MOVES_THINGS)])
        first, second = draw.cast(2, bank)
        return Clause(first, draw.verb(draw.one(verbs)), draw.one([PAST, PRESENT]), object=second)
    first, second = draw.cast(2)
    return draw.placed(draw.action(first, second, draw.tense()), 0.35)


def _fronted(clause: Clause) -> str:
    return join(clause.setting, "," * bool(clause.setting), replace(clause, setting=""))


def _cleft(focus: Phrase | None, clause: Clause, *rest: object) -> str:
    pronoun = "who" if focus and focus.acts else "that"
    return join("it was" if clause.tense.past else "it is", focus, pronoun, *rest)


def _subject_first(clause: Clause) -> str:
    return _cleft(clause.subject, clause, clause.predicate())


def _object_first(clause: Clause) -> str:
    return _cleft(clause.object, clause, replace(clause, object=None))


def _no_agent(clause: Clause) -> str:
    return clause.passive(agent=False)


def _no_object(clause: Clause) -> str:
    acts = clause.object and clause.object.acts
    return str(replace(clause, object=Phrase("", (), "someone" if acts else "something")))


_ORDERS: list[Wording] = [*[str] * 8, _fronted, _fronted, _subject_first, _object_first]
_PARTS: list[Wording] = [_no_agent, _no_agent, _no_object]


def turn_relation(draw: Draw) -> Contrast:
    """Exchanges the sides of a comparison, a place or a gift, with or without its converse."""
    return draw.one([_ordered, _ordered, _mutual, _transfer, _transfer])(draw)


def _some_order(draw: Draw) -> tuple[Phrase, Phrase, str, str]:
    actors, things = ("actors", _OF_ACTORS), ("things", _OF_THINGS)
    bank, relations = draw.one([actors, actors, things, things, ("events", _OF_EVENTS)])
    first, second = (replace(p, determiner=p.determiner and "the") for p in draw.cast(2, bank))
    relation, converse = draw.shuffled(*draw.one(relations).split("/"))
    return first, second, relation, converse


def _ordered(draw: Draw) -> Contrast:
    first, second, relation, converse = _some_order(draw)
    clause = Clause(first, BE, draw.one([PAST, PRESENT]), relation, second)
    turned = replace(clause.swapped(), link=converse)
    same = draw.one([turned, turned, turned, draw.trimmed(clause, 1)])
    other = draw.one([clause.swapped(), turned.swapped()])
    return Edit(clause, same, ENTAILED), Edit(clause, other, CONTRADICTED)


def _mutual(draw: Draw) -> Contrast:
    """A swap that changes nothing, beside one that does."""
    allowed: tuple[str, ...]
    if draw.chance(0.5):
        first, second, relation, _ = _some_order(draw)
        one_way = Clause(first, BE, draw.one([PAST, PRESENT]), relation, second)
        both_ways, allowed = replace(one_way, link=draw.one(_BOTH_WAYS)), CONTRADICTED
    else:
        first, second = draw.cast(2)
        one_way = draw.placed(draw.action(first, second, PAST), 0.3)
        verb, _, link = draw.one(_MUTUAL_VERBS).partition(" ")
        both_ways, allowed = replace(one_way, verb=draw.verb(verb), link=link), NOT_ENTAILED
    return Edit(both_ways, both_ways.swapped(), ENTAILED), Edit(one_way, one_way.swapped(), allowed)


def _transfer(draw: Draw) -> Contrast:
    giver, taker = draw.cast(2)
    (gift,) = draw.cast(1, "things")
    give, take = map(draw.verb, draw.one(_TRANSFERS).split("/"))

    def wordings(giver: Phrase, taker: Phrase) -> list[str]:
        given = verb_group(give, PAST, gift.plural, False, passive=True)
        return [
            join(giver, give.past, gift, "to", taker),
            join(giver, give.past, taker, gift),
            join(gift, given, "to", taker, "by", giver),
            join(taker, take.past, gift, "from", giver),
        ]

    # Only what was given was surely taken: what was taken may not have been handed.
    premise, form = wordings(giver, taker)[draw.random.randrange(3)], draw.random.randrange(4)
    return (
        Edit(premise, wordings(giver, taker)[form], ENTAILED),
        Edit(premise, wordings(taker, giver)[form], NOT_ENTAILED),
    )
