"""Noun phrases and clauses that can be changed, and put into words again."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from pipelines.edits.english import BE, DO, HAVE, Verb


class Tense(NamedTuple):
    """All that a clause's auxiliaries say."""

    past: bool = False
    progressive: bool = False
    perfect: bool = False
    modal: str = ""


PRESENT, PAST = Tense(), Tense(past=True)


@dataclass(frozen=True)
class Phrase:
    """A noun phrase, such as "the" + "old" + "sea otter" + "on the rock"."""

    determiner: str
    adjectives: tuple[str, ...]
    noun: str
    tail: str = ""
    plural: bool = False
    acts: bool = False  # Whether it is a person, an animal or an organisation.

    def __str__(self) -> str:
        rest = join(*self.adjectives, self.noun, self.tail)
        return join(article(rest) if self.determiner in ("a", "an") else self.determiner, rest)

    def bare(self) -> "Phrase":
        """The phrase without its modifiers. What follows "of" is none: "a cup of tea"."""
        return replace(self, adjectives=(), tail=self.tail if self.tail[:3] == "of " else "")

    def followed_by(self, *words: object) -> "Phrase":
        """The phrase with more at its end."""
        return replace(self, tail=join(self.tail, *words))


@dataclass(frozen=True)
class Clause:
    """A statement, such as "the otter" + "is looking" + "at" + "a crab" + "on the beach".

    Attributes:
        link: A preposition that belongs to the verb.
        rest: All else that follows the verb.
        setting: A place or a time that can be left out, or moved to the front.
    """

    subject: Phrase
    verb: Verb
    tense: Tense
    link: str = ""
    object: Phrase | None = None
    rest: str = ""
    setting: str = ""
    negated: bool = False

    def __str__(self) -> str:
        return join(self.subject, self.predicate())

    def verbs(self) -> str:
        """The verb with its auxiliaries."""
        return verb_group(self.verb, self.tense, self.subject.plural, self.negated)

    def complement(self) -> str:
        """All that follows the verb."""
        return join(self.link, self.object, self.rest, self.setting)

    def predicate(self) -> str:
        """All but the subject."""
        return join(self.verbs(), self.complement())

    def passive_predicate(self, agent: bool = True) -> str:
        """What the passive says of the object: "is being looked at by the otter"."""
        assert self.object is not None
        verbs = verb_group(self.verb, self.tense, self.object.plural, self.negated, passive=True)
        by = f"by {self.subject}" if agent else ""
        return join(verbs, self.link, self.rest, by, self.setting)

    def passive(self, agent: bool = True) -> str:
        """The clause in the passive."""
        return join(self.object, self.passive_predicate(agent))

    def swapped(self) -> "Clause":
        """The clause with subject and object exchanged."""
        assert self.object is not None
        return replace(self, subject=self.object, object=self.subject)

    def opposite(self) -> "Clause":
        """The clause with "not" put in or taken out."""
        return replace(self, negated=not self.negated)

    def gist(self) -> tuple:
        """Who does what to whom. Clauses that differ only in modifiers have the same."""
        other = self.object and self.object.noun
        return self.subject.noun, self.verb.base, self.link, other, self.rest, self.negated


def verb_group(verb: Verb, tense: Tense, plural: bool, negated: bool, passive: bool = False) -> str:
    """A verb with its auxiliaries, such as "have not been seen"."""
    # Each auxiliary decides the form of the next verb.
    chain = [(HAVE, "participle")] * tense.perfect + [(BE, "gerund")] * tense.progressive
    chain += [(BE, "participle")] * passive
    if negated and not chain and not tense.modal and verb != BE:
        chain = [(DO, "base")]
    first, *others = [*(auxiliary for auxiliary, _ in chain), verb]
    if tense.modal:
        words = [tense.modal, first.base]
    elif first == BE and plural:
        words = ["were" if tense.past else "are"]
    else:
        words = [first.past if tense.past else first.base if plural else first.third]
    words += [getattr(other, form) for other, (_, form) in zip(others, chain, strict=True)]
    return join(words[0], "not" * negated, *words[1:])


def article(words: str) -> str:
    """ "A" or "an", for what follows."""
    vowel = re.match(r"(?!uni|us[eu]|uti|eu|one\b)[aeiou]|hour|honest|heir|8|1[18]\b", words, re.I)
    return "an" if vowel else "a"


def join(*parts: object) -> str:
    """Joins tokens and phrases as they are written, and leaves out the empty ones."""
    text = " ".join(filter(None, (str(part) for part in parts if part is not None)))
    return re.sub(r" (?=[,;%]|'(?:s|re|ve|d|ll|m)?(?!\w)|n't)|(?<=\$) ", "", text)
