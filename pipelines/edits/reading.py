"""Finds a sentence's subject, verb and object in its binary tree, which has no tags.

The tree says where phrases end, and the dictionary what their words can be. Whatever is in doubt
is refused, since there are sentences enough.
"""

import re
from collections.abc import Container
from dataclasses import replace
from itertools import product

from kerasnli.text.trees import Tree, spans
from pipelines.edits.clauses import Clause, Phrase, Tense, join, verb_group
from pipelines.edits.english import (
    BE,
    CLOSED,
    DETERMINERS,
    NUMBER_WORDS,
    PREPOSITIONS,
    English,
    word_set,
)
from pipelines.edits.wordnet import ADJECTIVE, NOUN, VERB

_TOKEN = re.compile(r"[A-Za-z][A-Za-z.-]*|\d[\d,.]*s?|[,$%]|n't|'(s|re|ve|d|ll|m)")
_IN_FULL = {"n't": "not", "ca": "can", "wo": "will"}
_ASPECTS = [(False, False), (True, False), (False, True)]  # Simple, progressive and perfect.
_TENSES = [
    *(Tense(past, *aspect) for past, aspect in product((False, True), _ASPECTS)),
    *(Tense(modal=modal) for modal in ("will", "would", "can", "could", "should")),
]
_BEFORE_VERB = word_set("is are was were has have had do does did will would can could should not")
_PERSONAL = {"he": False, "she": False, "i": True, "we": True, "they": True}  # Takes a plural verb.
# A former judge is no judge, and the other road is not just the road.
_NOT_DROPPABLE = word_set(
    """former fake false alleged possible potential future would-be so-called apparent supposed
    artificial imaginary stuffed same next second third main whole entire previous more much such
    certain best worst average top very real right wrong due likely"""
)
_CHATTER = word_set("oh uh um huh yeah yes well okay someone somebody something lot lots couple")
_PLACES = word_set("in at on near outside inside beside behind under during along")
_PLACE_TOPICS = (6, 15, 17, 28)  # WordNet's artifacts, locations, natural objects and times.


class Sentence:
    """A parsed sentence without its full stop, and with a capital only on names.

    Args:
        names: The words that keep their capital at the start.
    """

    def __init__(self, tree: Tree, english: English, names: Container[str]) -> None:
        first, *others = tree.tokens[:-1] if tree.tokens[1:][-1:] == (".",) else tree.tokens
        keep = first in names or first == "I" or not first[1:].islower() and len(first) > 1
        self.words = [first if keep else first.lower(), *others]
        self._english = english
        self._ends: dict[int, list[int]] = {}  # Of the phrases that start at a word, short to long.
        for start, end in spans(tree.transitions):
            self._ends.setdefault(start, []).append(end)

    def __str__(self) -> str:
        return join(*self.words)

    def is_tidy(self) -> bool:
        """Whether it is free of quotes, brackets, questions and the like."""
        return all(map(_TOKEN.fullmatch, self.words))

    def clause(self) -> Clause | None:
        """The sentence as a clause, if it is just a subject and a predicate."""
        end = len(self.words)
        split = next((at for at in self._ends[0] if end in self._ends.get(at, ())), None)
        subject = split and self.phrase(0, split)
        if not split or not subject or "," in self.words:
            return None
        words = [_IN_FULL.get(word, word) for word in self.words]
        last = split
        while words[last] in _BEFORE_VERB and last + 1 < end:
            last += 1
        for at in range(last, split - 1, -1):  # "Is running" before "is".
            said = " ".join(words[split : at + 1])
            negated = "not" in words[split:at]
            if words[at + 1 : at + 2] == ["not"]:  # "Is not", whose verb comes first.
                said, negated = f"{said} not", True
            for verb, tense in product(self._english.verbs_of(words[at]), _TENSES):
                is_used = (
                    self._english.wordnet.uses(verb.base, VERB) and verb.base not in PREPOSITIONS
                )
                if is_used and verb_group(verb, tense, subject.plural, negated) == said:
                    clause = Clause(subject, verb, tense, negated=negated)
                    return self._completed(clause, split + len(said.split()))
        return None

    def phrases(self) -> list[Phrase]:
        """The shortest noun phrase at each determiner."""
        starts = [at for at, word in enumerate(self.words) if word in DETERMINERS]
        found = (self.phrase(at, self._ends[at][1]) for at in starts if len(self._ends[at]) > 1)
        return [phrase for phrase in found if phrase]

    def phrase(self, start: int, end: int) -> Phrase | None:
        """Reads the words from `start` to `end` as a noun phrase."""
        end = min(end, len(self.words))  # A phrase may take in the full stop.
        words = self.words[start:end]
        if len(words) == 1 and words[0].lower() in _PERSONAL:
            return Phrase("", (), words[0], plural=_PERSONAL[words[0].lower()], acts=True)
        has_determiner = words[0] in DETERMINERS or words[0] in NUMBER_WORDS or words[0].isdigit()
        first = start + has_determiner
        # Its core is the longest phrase at its start that has only nouns and adjectives.
        cores = [at for at in self._ends[start] if first < at <= end and self._is_core(first, at)]
        if not cores:
            return None
        *before, head = self.words[first : cores[-1]]
        tail = self.words[cores[-1] : end]
        if tail and not self._starts_modifier(tail[0]):
            return None
        noun = self._english.noun(head)
        is_name = head[0].isupper() and not head.endswith("s")
        if not is_name and not (noun and self._english.is_mostly(noun.base, NOUN, 0.2)):
            return None
        count = 0
        while count < len(before) and self._is_droppable(before[count]):
            count += 1
        return Phrase(
            words[0] * has_determiner,
            tuple(before[:count]),
            join(*before[count:], head),
            join(*tail),
            plural=bool(noun and noun.plural),
            acts=self._acts(head) if noun else not has_determiner,
        )

    def _completed(self, clause: Clause, start: int) -> Clause | None:
        """Adds what follows the verb, which ends before `start`."""
        end = len(self.words)
        if clause.verb.base in ("be", "have", "do") and (start == end or self._hides_verb(start)):
            return None
        if clause.verb != BE and len(ends := self._ends[start - 1]) > 1 and ends[1] <= end:
            found = self.phrase(start, ends[1])
            if found and found.noun.lower() not in _PERSONAL:
                clause, start = replace(clause, object=found), ends[1]
        # A setting is a last phrase that hangs on the verb, after the object if there is one.
        if clause.verb != BE and start < end and self._is_setting(start, end):
            return replace(clause, setting=join(*self.words[start:end]))
        return replace(clause, rest=join(*self.words[start:end]))

    def _hides_verb(self, at: int) -> bool:
        """Whether an adverb stands after an auxiliary, as in "has also won"."""
        word = self.words[at]
        return word.endswith("ly") or word in ("also", "always", "often", "just", "still", "now")

    def _is_setting(self, start: int, end: int) -> bool:
        if self.words[start] not in _PLACES or end - start < 3 or end not in self._ends[start]:
            return False
        place, noun = self.phrase(start + 1, end), self._english.noun(self.words[end - 1])
        is_place = noun and noun.sense.topic in _PLACE_TOPICS
        return bool(place and not place.tail and is_place)

    def _is_core(self, start: int, end: int) -> bool:
        words = self.words[start:end]
        if any(word in CLOSED or word in _CHATTER or not word[0].isalpha() for word in words):
            return False
        # "Man riding bikes" has a verb, and "smiling man" has not.
        return not any(self._is_participle(word) for word in words[1:])

    def _is_participle(self, word: str) -> bool:
        forms = (form for verb in self._english.verbs_of(word) for form in verb[3:])
        return word in forms and not self._english.is_mostly(word, NOUN, 0.9)

    def _starts_modifier(self, word: str) -> bool:
        is_preposition = word in PREPOSITIONS and word not in ("to", "as")
        return is_preposition or word in ("who", "which") or self._is_participle(word)

    def _is_droppable(self, word: str) -> bool:
        is_plain = word.islower() and word not in _NOT_DROPPABLE and not word.endswith("est")
        return is_plain and self._english.is_mostly(word, ADJECTIVE)

    def _acts(self, head: str) -> bool:
        noun = self._english.noun(head)
        if not noun or not self._english.is_mostly(noun.base, NOUN):
            return False
        above = {sense.words[0] for sense in self._english.wordnet.ancestors(noun.sense)}
        is_common = noun.base in noun.sense.words  # The first sense of "burger" is a judge's name.
        return is_common and bool(head == "people" or above & {"person", "animal", "organization"})
