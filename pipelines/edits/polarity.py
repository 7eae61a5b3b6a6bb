"""Edits of negation and quantifiers, and of what may be left out beneath them."""

from dataclasses import replace

from pipelines.edits.attachment import two_clauses
from pipelines.edits.clauses import Clause, Phrase, join
from pipelines.edits.drawing import Draw, Unsuited
from pipelines.edits.english import BE, word_set
from pipelines.edits.material import shortened
from pipelines.edits.scenes import (
    CONTRADICTED,
    ENTAILED,
    NEUTRAL,
    NOT_ENTAILED,
    Contrast,
    Edit,
    Scene,
)

# "Some left" and "some did not leave" can both be true.
_VAGUE = word_set("some several many something someone sometimes also still already because and")


def negate(draw: Draw) -> Contrast:
    """Puts in, takes out or keeps a "not", in the clause that matters or in another."""
    return draw.one([*[_one_clause] * 3, _two_clauses, _two_clauses, _other_words])(draw)


def _deniable(draw: Draw) -> Clause:
    subject, other = draw.cast(2)
    made = [draw.statement(subject, other, draw.tense())]
    clause = draw.one(draw.one([draw.material.clauses] * 3 + [draw.material.denials, made]))
    if not _VAGUE.isdisjoint(str(clause).split()):
        raise Unsuited
    return replace(clause, negated=False)


def _one_clause(draw: Draw) -> Contrast:
    clause = _deniable(draw)
    # A subject stands outside the negation, so only it may lose a modifier.
    shorter = draw.one([c for c in shortened(clause) if c.subject != clause.subject] or [clause])
    if draw.chance(0.55):
        clause, shorter = clause.opposite(), shorter.opposite()
    same = shorter.passive() if draw.material.is_action(shorter) and draw.chance(0.5) else shorter
    return Edit(clause, same, ENTAILED), Edit(clause, shorter.opposite(), CONTRADICTED)


def _two_clauses(draw: Draw) -> Contrast:
    holds, fails = two_clauses(draw)
    if not _VAGUE.isdisjoint(join(holds, fails).split()):
        raise Unsuited
    if draw.chance(0.5):
        fails = replace(fails, subject=holds.subject)
    first, last = draw.shuffled(holds, fails.opposite())
    if first.subject != last.subject:
        text = join(first, draw.one([", but", ", and", "although", "because"]), last)
    elif draw.chance(0.5):
        text = join(first, "but", last.predicate())
    else:
        text = join(first.subject, ", who", first.predicate(), ",", last.predicate())
    return Scene(text, [first, last], denied=[first.opposite(), last.opposite()]).contrast(draw, 0)


def _other_words(draw: Draw) -> Contrast:
    clause = _deniable(draw)
    denial = clause.opposite()
    if draw.chance(0.25):
        text = join(draw.one(["it is not true that", "it is not the case that"]), denial)
        return Edit(text, clause, ENTAILED), Edit(text, denial, CONTRADICTED)
    first, *others = clause.verbs().split()
    word = (
        "never" if clause.tense.past or clause.tense.perfect or clause.tense.modal else "no longer"
    )
    verbs = (first, word, *others) if others or clause.verb == BE else (word, first)
    texts = [join(clause.subject, *verbs, clause.complement())]
    if clause.subject.acts and not clause.subject.tail:
        texts.append(str(replace(clause, subject=Phrase("", (), draw.one(["nobody", "no one"])))))
    if clause.object and clause.object.determiner in ("a", "an") and not clause.link:
        texts.append(str(replace(clause, object=replace(clause.object, determiner="no"))))
    text = draw.one(texts)
    return Edit(text, denial, ENTAILED), Edit(text, clause, CONTRADICTED)


# What each quantifier entails, leaves open and rules out, of one group that is not empty.
_SCALE = {
    "all": ("some, most, several of the", "", "no, not all, only some"),
    "most": ("some, many", "all", "no, few"),
    "some": ("at least some", "all, most, many", "no, none of the"),
    "no": ("none of the, not all", "", "some, all, most, many"),
    "not all": ("not all of the", "no, most", "all, all of the"),
}
# Whether a narrower subject, and then a narrower predicate, keeps the sentence true.
_NARROWS = {
    "all": (True, False),
    "every": (True, False),
    "no": (True, True),
    "some": (False, False),
    "several": (False, False),
}


def change_quantifier(draw: Draw) -> Contrast:
    """Changes "all", "some" or "no", or adds and drops a modifier beneath it."""
    group, other = draw.cast(2, names=False)
    noun = draw.english.noun(group.noun)
    if not noun:
        raise Unsuited
    group = replace(group, noun=draw.english.plural(noun.base), plural=True)
    clause = draw.statement(group, other, draw.tense())
    if not draw.material.counts[group.noun] or not _VAGUE.isdisjoint(str(clause).split()):
        raise Unsuited

    def said(quantifier: str, clause: Clause) -> Clause:
        subject = replace(clause.subject, determiner=quantifier)
        if quantifier == "every":
            subject = replace(subject, noun=noun.base, plural=False)
        return replace(clause, subject=subject)

    if draw.chance(0.45):
        quantifier = draw.one(list(_SCALE))
        follows, possible, impossible = (
            [word for word in words.split(", ") if word] for words in _SCALE[quantifier]
        )
        others = [(w, NEUTRAL) for w in possible] + [(w, CONTRADICTED) for w in impossible]
        wrong, allowed = draw.one(others)
        premise = said(quantifier, clause)
        right = Edit(premise, said(draw.one(follows), clause), ENTAILED)
        return right, Edit(premise, said(wrong, clause), allowed)

    quantifier, in_predicate = draw.one(list(_NARROWS)), draw.chance(0.4)
    if in_predicate:
        broad = replace(clause, setting="")
        narrow = draw.placed(broad, 1)
    else:
        broad = replace(clause, subject=group.bare())
        narrow = clause if group.adjectives else replace(clause, subject=_placed(draw, group))
    if broad == narrow or clause.verb == BE:
        raise Unsuited
    first, second = said(quantifier, narrow), said(quantifier, broad)
    if _NARROWS[quantifier][in_predicate]:
        first, second = second, first
    return Edit(first, second, ENTAILED), Edit(second, first, NOT_ENTAILED)


def _placed(draw: Draw, group: Phrase) -> Phrase:
    return group.followed_by(draw.one(draw.material.settings))
