"""Edits of which noun a verb belongs to, where several stand near it."""

from dataclasses import replace

from pipelines.edits.clauses import Clause, Phrase, Tense, join
from pipelines.edits.drawing import Draw, Unsuited
from pipelines.edits.english import BE, choices
from pipelines.edits.scenes import Contrast, Scene

_NEAR = choices(
    """near, behind, beside, next to, in front of, opposite, across from, close to, ahead of,
    to the left of, far from, facing"""
)
_KIN = choices("friend, neighbor, brother, sister, lawyer, doctor, boss, assistant, dog, guest")
_ALSO = choices("and, and, and, as well as, along with")


def lift_modifier(draw: Draw) -> Contrast:
    """A noun with another in its modifier: "the cook behind the guest left"."""
    if draw.chance(0.12):
        return _owner(draw)
    head, inner, other = draw.cast(3)
    tense, place = draw.tense(), draw.one(_NEAR)
    where = Clause(head, BE, Tense(past=tense.past), place, inner)
    main, text = _around(draw, head, _nameless(head).followed_by(place, inner), other, tense)
    # Its mix-ups would not all be sure: what is near a thing has that thing near it.
    right = Scene(text, [main, main, main, where]).entailed(draw)
    return right, Scene(text, [main], bystanders=[inner]).not_entailed(draw, 1)


def _owner(draw: Draw) -> Contrast:
    owner, other = draw.cast(2)
    kin, tense = Phrase("the", (), draw.one(_KIN), acts=True), draw.tense()
    if owner.plural or kin.noun in (owner.noun, other.noun):
        raise Unsuited
    whole = draw.one([replace(kin, determiner=f"{owner}'s"), kin.followed_by("of", owner)])
    main, text = _around(draw, kin, whole, other, tense)
    return Scene(text, [main], bystanders=[owner]).contrast(draw)


def lift_relative(draw: Draw) -> Contrast:
    """A noun with a clause of its own: "the cook whom the guest thanked left"."""
    head, inner, other = draw.cast(3)
    tense = draw.tense()
    pronoun = draw.one(["who", "that"])
    does, undergoes = draw.action(head, inner, tense), draw.action(inner, head, tense)
    deed, gapped = draw.deed(head, tense), replace(undergoes, object=None)
    ongoing = replace(does, tense=Tense(past=tense.past, progressive=True))
    options = [
        *[(does, join(pronoun, does.predicate()))] * 3,
        (deed, join(pronoun, deed.predicate())),
        *[(undergoes, join(draw.one([pronoun, pronoun, "whom", ""]), gapped))] * 3,
        (undergoes, join(pronoun, undergoes.passive_predicate())),
    ]
    if does.verb in draw.material.progressives:
        options += [(ongoing, join(does.verb.gerund, does.complement()))] * 2
    if tense.past and not undergoes.tense.progressive:
        options += [(undergoes, join(undergoes.verb.participle, undergoes.link, "by", inner))] * 3
    side, words = draw.one(options)
    set_off = words.startswith("who") and (not head.determiner or draw.chance(0.2))
    whole = head.followed_by(",", words, ",") if set_off else _nameless(head).followed_by(words)
    main, text = _around(draw, head, whole, other, tense)
    if main.verb == side.verb:
        raise Unsuited
    return Scene(text.removesuffix(","), [main, side]).contrast(draw)


def _around(
    draw: Draw, head: Phrase, whole: Phrase, other: Phrase, tense: Tense
) -> tuple[Clause, str]:
    """A clause about `head`, and its words with `whole` in that place."""
    if draw.chance(0.7):
        main = draw.statement(head, other, tense)
        return main, str(replace(main, subject=whole))
    main = draw.action(other, head, tense)
    return main, replace(main, object=whole).passive() if draw.chance(0.2) else str(
        replace(main, object=whole)
    )


def _nameless(phrase: Phrase) -> Phrase:
    """Gives up on a name, which takes no modifier that narrows it."""
    if not phrase.determiner:
        raise Unsuited
    return phrase


def split_coordination(draw: Draw) -> Contrast:
    """One of the things that "and", "or" or "but not" joins."""
    return draw.one([_nouns, _nouns, _nouns, _predicates, _clauses, _exclusion])(draw)


def _both(first: Phrase, word: str, second: Phrase, lead: str = "") -> Phrase:
    plural = {"and": True, "or": second.plural, "nor": second.plural}.get(word, first.plural)
    return Phrase("", (), join(lead, first, word, second), plural=plural, acts=True)


def _sharing(draw: Draw) -> tuple[Phrase, Phrase, Clause, str]:
    """Two noun phrases, and a clause with the name of the role that they are to share."""
    first, second, other = draw.cast(3)
    if draw.chance(0.6):
        return first, second, draw.statement(first, other, draw.tense()), "subject"
    return first, second, draw.action(other, first, draw.tense()), "object"


def _with(clause: Clause, role: str, phrase: Phrase) -> Clause:
    return replace(clause, subject=phrase) if role == "subject" else replace(clause, object=phrase)


def _nouns(draw: Draw) -> Contrast:
    first, second, clause, role = _sharing(draw)
    word = draw.one(_ALSO)
    both = _both(first, word, second, "both" * (word == "and" and draw.chance(0.2)))
    each = [clause, _with(clause, role, second)]
    scene = Scene(str(_with(clause, role, both)), each)
    turned = _with(clause, role, _both(second, "and", first))
    right = replace(scene, stated=[*each, *each, turned]).entailed(draw)
    if clause.object and clause.object.acts and draw.chance(0.75):
        return right, scene.not_entailed(draw, 1)
    either = _with(clause, role, _both(first, "or", second, "either" * draw.chance(0.6)))
    return right, Scene(str(either), mentioned=each).not_entailed(draw, 0)


def _exclusion(draw: Draw) -> Contrast:
    first, second, clause, role = _sharing(draw)
    left_out = _with(clause, role, second)
    if draw.chance(0.35) and first.determiner != "a" != second.determiner:
        text = str(_with(clause, role, _both(first, "nor", second, "neither")))
        stated, denied = [clause.opposite(), left_out.opposite()], [clause, left_out]
    else:
        word = draw.one(["but not", "and not", "rather than", "instead of"])
        text = str(_with(clause, role, _both(first, word, second)))
        stated, denied = [clause], [left_out]
    return Scene(text, stated, denied=denied).contrast(draw, 0)


def _predicates(draw: Draw) -> Contrast:
    subject, second, third = draw.cast(3)
    tense = draw.tense()
    first = draw.action(subject, second, tense)
    last = draw.statement(subject, third, tense)
    if first.verb == last.verb:
        raise Unsuited
    text = join(first, draw.one(["and", "and", "but", "and then"]), last.predicate())
    return Scene(text, [first, last]).contrast(draw)


def _clauses(draw: Draw) -> Contrast:
    first, last = two_clauses(draw)
    word = draw.one([", and", "and", ", but", ";", ", while", ", whereas", ", so"])
    scene = Scene(join(first, word, last), [first, last])
    if draw.chance(0.7):
        return scene.contrast(draw)
    either = join("either" * draw.chance(0.5), first, draw.one(["or", ", or"]), last)
    return scene.entailed(draw), Scene(either, mentioned=[first, last]).not_entailed(draw, 0)


def two_clauses(draw: Draw, tense: Tense | None = None) -> tuple[Clause, Clause]:
    """Two clauses in one tense, with different casts and verbs."""
    cast, tense = draw.cast(4), tense or draw.tense()
    first, last = (draw.statement(cast[at], cast[at + 1], tense) for at in (0, 2))
    if first.verb == last.verb:
        raise Unsuited
    return first, last
