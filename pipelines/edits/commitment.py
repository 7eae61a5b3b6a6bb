"""Edits of whether a sentence commits to a clause within it."""

from dataclasses import replace

from pipelines.edits.attachment import two_clauses
from pipelines.edits.clauses import PAST, PRESENT, Clause, Phrase, Tense, join
from pipelines.edits.drawing import Draw, Unsuited
from pipelines.edits.english import BE, choices
from pipelines.edits.scenes import (
    ENTAILED,
    NOT_ENTAILED,
    Contrast,
    Edit,
    Scene,
    linked,
    reworded,
)

# Verbs that take a clause. Those of knowing commit to it even when they are negated.
_KNOWING = choices(
    """know, realize, notice, discover, regret, remember, forget, learn, find out, be aware,
    be glad, be sorry, be surprised, recognize"""
)
_SHOWING = choices("prove, reveal, confirm, show, see, admit, point out, establish")
_THINKING = choices(
    """think, believe, suspect, suppose, assume, guess, hope, fear, claim, allege, say, suggest,
    expect, insist, speculate, feel, worry, be afraid, be told, hear, argue, presume"""
)
_DOUBTING = choices("deny, doubt, pretend, dream, imagine, wish")
_WONDERING = choices("wonder, ask, check, be unsure")
_PERCEIVING = choices("see, hear, watch, notice")

# What comes before an infinitive.
_DOING = choices("managed to, happened to, was seen to, went on to, dared to, remembered to")
_MEANING_TO = choices(
    """wanted to, hoped to, planned to, promised to, tried to, intended to, offered to,
    expected to, was asked to, was likely to, threatened to, was about to"""
)
_NOT_DOING = choices("failed to, refused to, forgot to, was unable to, declined to, neglected to")
_MAKING = choices("forced/to, made/, got/to, helped/, caused/to")
_URGING = choices("asked/to, told/to, urged/to, wanted/to, expected/to, invited/to, begged/to")

_AND_SO = choices(
    """because, since, although, though, even though, after, before, when, while, as soon as,
    now that, once, given that, just as, whereas"""
)
_IF = choices(
    """if, if, if, if, unless, provided that, as long as, assuming that, supposing that, only if,
    on condition that"""
)
_EITHER_WAY = choices("whether or not, even if, in case, regardless of whether, no matter whether")

_SURELY = choices(
    """certainly, clearly, obviously, definitely, undoubtedly, fortunately, unfortunately, sadly,
    luckily, surprisingly, actually, finally, eventually, naturally, indeed, really"""
)
_SURE_OPENINGS = choices(
    """in fact, of course, as expected, as it turns out, to be honest, without question,
    it is true that, it is clear that, it is a fact that, it is odd that, it is a pity that,
    there is no doubt that, it is no secret that"""
)
_PERHAPS = choices(
    """perhaps, maybe, possibly, probably, allegedly, supposedly, reportedly, presumably,
    hopefully, conceivably, purportedly, seemingly"""
)
_UNSURE_OPENINGS = choices(
    """it is possible that, it is likely that, it is rumored that, it may be that,
    it is unclear whether, there is a chance that, some say that, with luck, in theory,
    according to a rumor, nobody knows if"""
)
_FALSE_OPENINGS = choices("it is false that, it is not true that, it is a myth that")


def lift_complement(draw: Draw) -> Contrast:
    """A clause or an infinitive under a verb: "knew that", "thought that", "failed to"."""
    return draw.one([*[_that_clause] * 6, _infinitive, _infinitive, _causative, _perception])(draw)


def _attitude(draw: Draw, holder: Phrase, verbs: tuple[str, ...], tense: Tense) -> Clause:
    verb, _, particle = draw.one(verbs).partition(" ")
    return Clause(holder, draw.verb(verb), Tense(past=tense.past), particle)


def _that_clause(draw: Draw) -> Contrast:
    holder, subject, other = draw.cast(3)
    inner = _natural(draw) if draw.chance(0.25) else draw.statement(subject, other, draw.tense())
    that = "that" * draw.chance(0.6)
    sure = _attitude(draw, holder, draw.one([_KNOWING, _KNOWING, _SHOWING]), inner.tense)
    if draw.chance(0.12):
        sure = _attitude(draw, holder, _KNOWING[:3], inner.tense).opposite()
    stating = Scene(join(sure, that, inner), [inner], bystanders=[holder])
    verbs = draw.one([*[_THINKING] * 6, _DOUBTING, _WONDERING])
    unsure = _attitude(draw, holder, verbs, inner.tense)
    text = join(unsure, draw.one(["whether", "if"]) if verbs is _WONDERING else that, inner)
    right = stating.entailed(draw)
    if draw.chance(0.1):  # Under any verb, the voice changes nothing.
        same = inner.passive() if draw.material.is_action(inner) else inner
        right = Edit(
            text, join(unsure, "whether" if verbs is _WONDERING else "that", same), ENTAILED
        )
    if inner.subject.acts and draw.chance(0.4):
        frame = draw.one([sure, unsure]) if verbs is _THINKING else sure
        if not frame.link and not frame.negated and 9 in draw.english.frames(frame.verb, 4):
            # The clause is the verb's object, and its subject is not.
            cut = replace(frame, object=inner.subject)
            return right, Edit(join(frame, that * draw.chance(0.3), inner), cut, NOT_ENTAILED)
        return right, stating.not_entailed(draw, 1)
    scene = Scene(text, doubted=[inner]) if verbs is _DOUBTING else Scene(text, mentioned=[inner])
    return right, scene.not_entailed(draw, 0)


def _natural(draw: Draw) -> Clause:
    """A short clause of the corpus."""
    clause = draw.one(draw.material.clauses)
    if len(str(clause).split()) > 12 or clause.tense.modal:
        raise Unsuited
    return clause


def _done(draw: Draw, subject: Phrase, other: Phrase) -> tuple[Clause, str]:
    """Something that was done, and the same as an infinitive without "to"."""
    clause = draw.statement(subject, other, PAST)
    if clause.verb == BE:
        raise Unsuited
    return clause, join(clause.verb.base, clause.complement())


def _infinitive(draw: Draw) -> Contrast:
    subject, other = draw.cast(2)
    clause, infinitive = _done(draw, subject, other)

    def under(verbs: tuple[str, ...]) -> str:
        verb = draw.one(verbs)
        return join(subject, verb.replace("was ", "were ") if subject.plural else verb, infinitive)

    if draw.chance(0.35):
        return Scene(under(_NOT_DOING), [clause.opposite()], denied=[clause]).contrast(draw, 0)
    right = Scene(under(_DOING), [clause]).entailed(draw)
    return right, Scene(under(_MEANING_TO), doubted=[clause]).not_entailed(draw, 0)


def _causative(draw: Draw) -> Contrast:
    causer, subject, other = draw.cast(3)
    clause, infinitive = _done(draw, subject, other)
    making, urging = (
        join(causer, verb, subject, to, infinitive)
        for verb, to in (draw.one(verbs).split("/") for verbs in (_MAKING, _URGING))
    )
    made = Scene(making, [clause], bystanders=[causer])
    other_scene = draw.one([made, Scene(urging, mentioned=[clause])])
    return made.entailed(draw), other_scene.not_entailed(draw, 0)


def _perception(draw: Draw) -> Contrast:
    witness, subject, other = draw.cast(3)
    clause, infinitive = _done(draw, subject, other)
    seeing = Clause(witness, draw.verb(draw.one(_PERCEIVING)), PAST, object=subject)
    if clause.verb == seeing.verb:
        raise Unsuited
    right = Scene(join(seeing, infinitive), [seeing, clause]).entailed(draw)
    return right, Scene(join(seeing, infinitive), [clause], bystanders=[witness]).not_entailed(
        draw, 1
    )


def lift_conditional(draw: Draw) -> Contrast:
    """One of two clauses that "because", "if" or "even if" joins."""
    inner, main = two_clauses(draw, draw.one([PAST, PAST, PAST, PRESENT]))
    link = draw.one(_AND_SO)
    both = Scene(linked(draw, link, inner, main), [inner, main])
    one = Scene(linked(draw, draw.one(_EITHER_WAY), inner, main), [main], [inner])
    right = draw.one([both, both, both, one]).entailed(draw)
    if draw.chance(0.3):
        return right, both.not_entailed(draw, 1)
    if draw.chance(0.2):
        return right, one.not_entailed(draw, 0)
    link = draw.one(_IF)
    neither = Scene(linked(draw, link, inner, main), mentioned=[inner, main])
    if draw.chance(0.12):  # The same condition, wherever it stands; and its converse.
        return (
            Edit(neither.text, linked(draw, link, inner, main), ENTAILED),
            Edit(linked(draw, "if", inner, main), linked(draw, "if", main, inner), NOT_ENTAILED),
        )
    return right, neither.not_entailed(draw, 0)


def drop_adverb(draw: Draw) -> Contrast:
    """A clause under "clearly", "perhaps" or "might"."""
    subject, other = draw.cast(2)
    clause = _natural(draw) if draw.chance(0.4) else draw.statement(subject, other, draw.tense())
    sure = Scene(_qualified(draw, clause, _SURELY, _SURE_OPENINGS), [clause])
    unsure = Scene(_hedged(draw, clause), mentioned=[clause])
    right = sure.entailed(draw)
    if draw.chance(0.15):
        weaker = join(draw.one(["perhaps", "maybe", "it is possible that"]), reworded(draw, clause))
        right = Edit(draw.one([clause, join("probably", ",", clause)]), weaker, ENTAILED)
    if draw.chance(0.15) and draw.material.is_action(clause):
        return right, sure.not_entailed(draw, 1)
    if draw.chance(0.08):
        denial = join(draw.one(_FALSE_OPENINGS), clause)
        return right, Scene(denial, denied=[clause]).not_entailed(draw, 0)
    return right, unsure.not_entailed(draw, 0)


def _qualified(
    draw: Draw, clause: Clause, adverbs: tuple[str, ...], openings: tuple[str, ...]
) -> str:
    if draw.chance(0.3):
        opening = draw.one(openings)
        return join(opening, "," * (not opening.endswith(("that", "whether", "if"))), clause)
    adverb = draw.one(adverbs)
    if draw.chance(0.6) or adverb == "maybe":
        return join(adverb, "," * draw.chance(0.5), clause)
    first, *others = clause.verbs().split()
    verbs = (first, adverb, *others) if others or clause.verb == BE else (adverb, first)
    return join(clause.subject, *verbs, clause.complement())


def _hedged(draw: Draw, clause: Clause) -> str:
    if draw.chance(0.85):
        return _qualified(draw, clause, _PERHAPS, _UNSURE_OPENINGS)
    perfect = clause.tense.past or clause.tense.perfect
    tense = Tense(False, clause.tense.progressive, perfect, draw.one(["may", "might", "could"]))
    return str(replace(clause, tense=tense))
