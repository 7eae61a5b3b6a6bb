"""What an edit gives, and how hypotheses are made from what a premise states."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kerasnli.constants import LABELS
from pipelines.edits.clauses import Clause, Phrase, join
from pipelines.edits.drawing import Draw
from pipelines.edits.english import word_set

# The labels that a rule leaves open.
ENTAILED, NEUTRAL, CONTRADICTED = ((label,) for label in LABELS)
NOT_ENTAILED, OPEN = NEUTRAL + CONTRADICTED, LABELS

# "A helped B" entails "A helped".
_OBJECT_OPTIONAL = word_set(
    """help assist call pay watch follow visit attack answer applaud interrupt lead teach win
    advise serve shoot approach obey listen laugh stare yell smile wave shout wait pray cook"""
)


class Edit(NamedTuple):
    """A pair, and the labels that it may have. Its sides are anything that `str` puts in words."""

    premise: object
    hypothesis: object
    allowed: tuple[str, ...]


Contrast = tuple[Edit, Edit]  # Two pairs of one shape. The first is entailed, and the second not.


@dataclass(frozen=True)
class Scene:
    """A premise, and what it says of the clauses in it.

    "The cook who thanked the guest may have left" states that the cook thanked the guest, and
    only mentions that the cook left. Any other way to share out those verbs among its cast, such
    as "the guest thanked the cook", is a mix-up.
    """

    text: str
    stated: Sequence[Clause] = ()
    mentioned: Sequence[Clause] = ()  # Neither stated nor made unlikely.
    doubted: Sequence[Clause] = ()  # Not stated, and perhaps ruled out.
    denied: Sequence[Clause] = ()
    bystanders: Sequence[Phrase] = ()  # Those of the cast who are in none of the clauses.

    def mix_ups(self) -> list[Clause]:
        """Its clauses with the cast in other roles."""
        clauses = [*self.stated, *self.mentioned, *self.doubted, *self.denied]
        roles = (role for c in clauses for role in (c.subject, c.object) if role and role.acts)
        cast = list(dict.fromkeys([*roles, *self.bystanders]))
        found = [replace(clause, subject=other) for clause in clauses for other in cast]
        for clause in (c for c in clauses if c.object and c.object.acts):
            found += [clause.swapped(), *(replace(clause, object=other) for other in cast)]
        said = {clause.gist() for clause in clauses}
        said |= {clause.opposite().gist() for clause in clauses}
        return [c for c in found if c.gist() not in said and c.subject != c.object]

    def entailed(self, draw: Draw) -> Edit:
        """A pair whose hypothesis is one of the stated clauses."""
        return Edit(self.text, reworded(draw, draw.one(self.stated)), ENTAILED)

    def not_entailed(self, draw: Draw, mix_up: float) -> Edit:
        """A pair whose hypothesis is an unstated clause or, that often, a mix-up."""
        groups = (
            (self.mentioned, NEUTRAL),
            (self.doubted, NOT_ENTAILED),
            (self.denied, CONTRADICTED),
        )
        options = [(clause, allowed) for clauses, allowed in groups for clause in clauses]
        if not options or draw.chance(mix_up):
            options = [(clause, NOT_ENTAILED) for clause in self.mix_ups()]
            # The hardest are those that can be read off the premise, word for word.
            unbroken = [option for option in options if str(option[0]) in self.text]
            if unbroken and draw.chance(0.5):
                return Edit(self.text, *draw.one(unbroken))
        clause, allowed = draw.one(options)
        return Edit(self.text, reworded(draw, clause, exactly=allowed == CONTRADICTED), allowed)

    def contrast(self, draw: Draw, mix_up: float = 0.5) -> Contrast:
        """One pair of each sort."""
        return self.entailed(draw), self.not_entailed(draw, mix_up)


def reworded(draw: Draw, clause: Clause, exactly: bool = False) -> str:
    """Puts a clause into words. Unless `exactly`, it may say less than the clause."""
    if not exactly:
        clause = draw.trimmed(clause, 0.4)
    if not clause.object or not clause.object.acts or not draw.material.is_action(clause):
        return str(clause)
    if not exactly and not clause.negated:
        if clause.verb.base in _OBJECT_OPTIONAL and draw.chance(0.25):
            return str(replace(clause, link="", object=None))
        if draw.chance(0.04):
            return clause.passive(agent=False)
    return clause.passive() if draw.chance(0.1) else str(clause)


def linked(draw: Draw, link: str, inner: object, main: object) -> str:
    """Puts a subordinate clause before or after a main one. Not everyone types the comma."""
    if draw.chance(0.6):
        return join(link, inner, "," * draw.chance(0.75), main)
    return join(main, "," * draw.chance(0.3), link, inner)
