"""Random parts of a corpus, fitted together into new clauses."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Generic, TypeVar

from pipelines.edits.clauses import PAST, PRESENT, Clause, Phrase, Tense
from pipelines.edits.english import Verb, word_set
from pipelines.edits.material import Material, shortened
from pipelines.edits.wordnet import VERB

T = TypeVar("T")

_TENSES = (
    *[PAST] * 7,
    *[PRESENT, Tense(progressive=True)] * 2,
    Tense(past=True, progressive=True),
    Tense(perfect=True),
)
_ANYONE = word_set("people adult individual human male female")  # Could be any other of the cast.


class Unsuited(Exception):
    """The parts that were drawn do not suit the edit. The next ones may."""


class Draw:
    """Draws from a corpus's material. A seed decides all that it draws."""

    def __init__(self, material: Material, seed: int | str) -> None:
        self.material, self.english = material, material.english
        self.random = random.Random(seed)
        self._banks = {"actors": material.actors, "things": material.things}
        self._banks["events"] = material.events
        # By the root of their counts, so that rare words have a chance beside "man" and "be".
        self._nouns = {
            name: _Weighted({noun: len(phrases) for noun, phrases in bank.items()})
            for name, bank in self._banks.items()
        }
        self._deeds = _Weighted({verb: len(deeds) for verb, deeds in material.deeds.items()})
        self._words = _Weighted({word: len(found) for word, found in material.places.items()})
        uses = self.english.wordnet.uses
        self._actions = _Weighted({a: min(uses(a[0].base, VERB), 50) + 1 for a in material.actions})

    def chance(self, probability: float) -> bool:
        """True that often."""
        return self.random.random() < probability

    def one(self, options: Sequence[T]) -> T:
        """One of the options. With none, the edit is given up."""
        if not options:
            raise Unsuited
        return self.random.choice(options)

    def shuffled(self, *items: T) -> list[T]:
        """The items in any order."""
        return self.random.sample(items, len(items))

    def verb(self, base: str) -> Verb:
        """A verb's forms. If the dictionary lacks it, the edit is given up."""
        if base not in self.english.verbs:
            raise Unsuited
        return self.english.verbs[base]

    def word_in_use(self) -> tuple[list[str], int]:
        """The words of a sentence, and the place of one."""
        if self.chance(0.7):  # As often as it occurs.
            words = self.one(self.material.sentences).words
            return words, self.random.randrange(len(words))
        word = self._words.draw(self.random)
        words = self.one(self.material.places[word]).words
        return words, words.index(word)

    def tense(self) -> Tense:
        """A tense, most often the simple past."""
        return self.one(_TENSES)

    def cast(self, count: int, bank: str = "actors", names: bool = True) -> list[Phrase]:
        """Noun phrases of which none can be taken for another."""
        nouns = [self._nouns[bank].draw(self.random) for _ in range(count)]
        wordnet, read = self.english.wordnet, map(self.english.noun, nouns)
        senses = [noun.sense for noun in read if noun]
        broader = [above for sense in senses for above in set(wordnet.ancestors(sense))]
        if _ANYONE.intersection(nouns) or any(broader.count(sense) > 1 for sense in senses):
            raise Unsuited
        cast = [self._phrase(noun, self.one(self._banks[bank][noun])) for noun in nouns]
        if names and bank == "actors" and self.chance(0.2) and len(self.material.names) >= count:
            for at, name in enumerate(self.random.sample(self.material.names, count)):
                if self.chance(0.7):
                    cast[at] = Phrase("", (), name, acts=True)
        return cast

    def action(self, subject: Phrase, other: Phrase, tense: Tense) -> Clause:
        """A clause in which one does something to the other."""
        verb, link = self._actions.draw(self.random)
        return self._in_tense(Clause(subject, verb, tense, link, other), tense)

    def deed(self, subject: Phrase, tense: Tense) -> Clause:
        """A predicate of the corpus, with a new subject."""
        deeds = self.material.deeds[self._deeds.draw(self.random)]
        alone = not deeds[-1].complement() and self.chance(0.5)
        return self._in_tense(
            replace(deeds[-1] if alone else self.one(deeds), subject=subject), tense
        )

    def statement(self, subject: Phrase, other: Phrase, tense: Tense) -> Clause:
        """An action on the other, or a deed without."""
        return self.action(subject, other, tense) if self.chance(0.5) else self.deed(subject, tense)

    def placed(self, clause: Clause, probability: float) -> Clause:
        """The clause, that often with a setting."""
        if clause.setting or not self.material.settings or not self.chance(probability):
            return clause
        return replace(clause, setting=self.one(self.material.settings))

    def trimmed(self, clause: Clause, probability: float = 0.5) -> Clause:
        """The clause, or that often one that it entails and that lacks a modifier."""
        shorter = shortened(clause)
        return self.one(shorter) if shorter and self.chance(probability) else clause

    def _phrase(self, noun: str, met: Phrase) -> Phrase:
        plural = self.english.plural(noun)
        is_plural = met.plural or (self.material.counts[plural] > 0 and self.chance(0.25))
        determiner = "a" if met.determiner in ("a", "an") and not is_plural else "the"
        adjectives = met.adjectives[:2] if self.chance(0.6) else ()
        head = met.noun if is_plural == met.plural else plural
        return Phrase(self.one([determiner, "the"]), adjectives, head, "", is_plural, met.acts)

    def _in_tense(self, clause: Clause, tense: Tense) -> Clause:
        if tense.progressive and clause.verb not in self.material.progressives:
            tense = Tense(past=tense.past)
        return replace(clause, tense=tense)


class _Weighted(Generic[T]):
    def __init__(self, counts: dict[T, int]) -> None:
        self._items = list(counts)
        self._bounds = list(accumulate(count**0.5 for count in counts.values()))

    def draw(self, generator: random.Random) -> T:
        if not self._items:
            raise Unsuited
        return generator.choices(self._items, cum_weights=self._bounds)[0]
