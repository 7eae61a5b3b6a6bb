"""What a corpus offers to the edits: its clauses, and phrases to graft into them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from kerasnli.text.trees import Tree
from pipelines.edits.clauses import PAST, Clause, Phrase
from pipelines.edits.english import (
    BE,
    CLOSED,
    NUMBER_WORDS,
    PREPOSITIONS,
    PRONOUNS,
    UNSAFE,
    English,
    Verb,
    word_set,
)
from pipelines.edits.reading import Sentence
from pipelines.edits.wordnet import NOUN, VERB, WordNet

_MAX_WORDS = 28
_MAX_DEED_WORDS = 7
_NUMBER = re.compile("|".join([r"\d+(,\d{3})*", *NUMBER_WORDS[2:]]))
_YEAR = re.compile(r"1\d{3}|20\d\d")
_THING_TOPICS, _EVENT_TOPICS = (6, 13, 20), (11, 19)  # Artifacts, food, plants; events, phenomena.
_TIME_TOPICS = (23, 28)  # Amounts and times, which follow a verb and are not its object.
_SOCIAL_TOPICS = (31, 32, 33, 35, 37, 38, 39, 41)  # Verbs of thought, speech, contact and so on.
_TAKES_NOTHING, _TAKES_THING, _TAKES_PERSON = {2}, {8, 11}, {9, 10}  # WordNet's frames.

# Where A does it to B, B may well do it to A.
_MUTUAL = word_set(
    """meet marry wed date divorce fight battle wrestle resemble match equal kiss hug embrace join
    face encounter accompany befriend touch know play race talk speak chat engage cuddle"""
)
_NO_PASSIVE = word_set(
    """be have get do become cost weigh lack resemble mean fit suit last stay remain seem look go
    come want let say think feel sit stand walk run jump live try turn fall consist equal wish"""
)
_NEEDS_MORE = word_set(
    """give make put keep take bring send tell set lay show use consider leave accord enable involve
    prepare write enjoy place regard deem name"""
)
_COLLECTIVE = word_set("together both and that gather meet crowd surround group same different")
_AIMED = word_set("at to for on after")


class Material:
    """The sentences of a corpus, and their parts.

    Attributes:
        counts: How often each word occurs.
        sentences: All that are short and tidy.
        plain: Those of them with no negation, condition or quantifier.
        clauses: The plain sentences that are a noun phrase and a predicate.
        denials: The same, but for one "not" at the verb.
        transitives: The clauses that have a passive.
        deeds: By verb, short clauses that could be said of anyone.
        actions: The verbs, with any preposition, that one person does to another.
        actors, things, events: By noun, the phrases that it heads.
        names: Subjects that are one capitalised word.
        settings: Places and times, such as "at the beach".
        years, amounts: The words of a plain sentence with one number, and its place.
        progressives: The verbs that were met in a progressive tense.
    """

    def __init__(self, trees: Iterable[Tree], wordnet: WordNet) -> None:
        self.english = English(wordnet)
        trees = list(dict.fromkeys(trees))
        self.counts = Counter(word for tree in trees for word in tree.tokens[1:])
        names = {w for tree in trees for w in tree.tokens[:1] if self._is_name(w)}
        read = (Sentence(tree, self.english, names) for tree in trees)
        self.sentences = [s for s in read if 3 <= len(s.words) <= _MAX_WORDS and s.is_tidy()]
        self.plain = [s for s in self.sentences if UNSAFE.isdisjoint(s.words)]
        self._collect_clauses()
        self._collect_phrases()
        self._collect_numbers()
        self.actions = self._actions()
        self._action_set = frozenset(self.actions)

    @cached_property
    def places(self) -> dict[str, list[Sentence]]:
        """For each word of content, the sentences that have it."""
        found: dict[str, list[Sentence]] = {}
        for sentence in self.sentences:
            for word in set(sentence.words) - CLOSED:
                if word.isalpha():
                    found.setdefault(word, []).append(sentence)
        return found

    def is_action(self, clause: Clause) -> bool:
        """Whether a clause is one of the `actions`, with an object and nothing else."""
        return (
            bool(clause.object)
            and not clause.rest
            and (clause.verb, clause.link) in self._action_set
        )

    def _is_name(self, word: str) -> bool:
        lower = word.lower()
        if self.counts[word] or self.counts[lower]:
            return lower not in CLOSED and self.counts[word] > self.counts[lower]
        return not self.english.noun(lower) and not self.english.verbs_of(lower)

    def _collect_clauses(self) -> None:
        self.clauses: list[Clause] = []
        self.denials: list[Clause] = []
        self.deeds: dict[str, list[Clause]] = {}
        for sentence in self.sentences:
            unsafe = [word for word in sentence.words if word in UNSAFE]
            clause = sentence.clause() if unsafe in ([], ["not"], ["n't"]) else None
            if not clause or clause.negated != bool(unsafe):
                continue
            if clause.subject.noun.lower() not in PRONOUNS:
                (self.denials if clause.negated else self.clauses).append(clause)
            if self._is_deed(clause):
                self.deeds.setdefault(clause.verb.base, []).append(clause)
        self.transitives = [clause for clause in self.clauses if self._has_passive(clause)]
        self.progressives = {clause.verb for clause in self.clauses if clause.tense.progressive}
        self.settings = sorted(
            {c.setting for c in self.clauses if c.setting and _is_impersonal(c.setting)}
        )
        subjects = (clause.subject for clause in self.clauses if clause.subject.acts)
        self.names = sorted({str(s) for s in subjects if str(s).isalpha() and str(s).istitle()})
        for base, verb in self.english.verbs.items():  # The shortest deeds are a verb alone.
            if self._stands_alone(verb):
                self.deeds.setdefault(base, []).append(Clause(Phrase("", (), ""), verb, PAST))

    def _collect_phrases(self) -> None:
        self.actors: dict[str, list[Phrase]] = {}
        self.things: dict[str, list[Phrase]] = {}
        self.events: dict[str, list[Phrase]] = {}
        for phrase in (phrase for sentence in self.sentences for phrase in sentence.phrases()):
            noun = self.english.noun(phrase.noun)
            if not noun or phrase.tail or not self.english.is_mostly(noun.base, NOUN):
                continue
            if phrase.acts:
                self.actors.setdefault(noun.base, []).append(phrase)
            elif noun.sense.topic in _THING_TOPICS:
                self.things.setdefault(noun.base, []).append(phrase)
            elif noun.sense.topic in _EVENT_TOPICS:
                self.events.setdefault(noun.base, []).append(phrase)

    def _collect_numbers(self) -> None:
        self.years: list[tuple[list[str], int]] = []
        self.amounts: list[tuple[list[str], int]] = []
        for words in (sentence.words for sentence in self.plain):
            numbers = [at for at, word in enumerate(words) if _NUMBER.fullmatch(word)]
            if len(numbers) != 1:  # Several may depend on each other.
                continue
            (at,) = numbers
            before, after = ["", *words][at], [*words, ""][at + 1]
            if _YEAR.fullmatch(words[at]):
                if before == "in" and (after in CLOSED or after in ("", ",")):
                    self.years.append((words, at))
            elif before == "$" or not before.istitle() and self._is_counted(words[at + 1 : at + 3]):
                self.amounts.append((words, at))

    def _is_counted(self, words: list[str]) -> bool:
        nouns = map(self.english.noun, takewhile(lambda word: word not in CLOSED, words))
        return words[:1] in (["percent"], ["%"]) or any(noun and noun.plural for noun in nouns)

    def _is_deed(self, clause: Clause) -> bool:
        words = clause.complement().split()
        if not clause.subject.acts or clause.negated or clause.tense.modal:
            return False
        if not words and _TAKES_NOTHING.isdisjoint(self.english.frames(clause.verb)):
            return False
        if clause.verb == BE and not (words[0] in PREPOSITIONS or len(words) == 1):
            return False  # "Is a doctor" would not go with a plural.
        is_short = len(words) < _MAX_DEED_WORDS and _is_impersonal(clause.complement())
        return is_short and _COLLECTIVE.isdisjoint([clause.verb.base, *words])

    def _stands_alone(self, verb: Verb) -> bool:
        frames = self.english.frames(verb)
        is_common = self.counts[verb.past] and self.english.is_mostly(verb.base, VERB, 0.5)
        is_free = verb.base not in _NO_PASSIVE | _NEEDS_MORE | _COLLECTIVE | _MUTUAL
        return bool(is_common and is_free and frames & _TAKES_NOTHING and frames <= {1, 2, 22})

    def _has_passive(self, clause: Clause) -> bool:
        if not clause.object or clause.rest or clause.verb.base in _NO_PASSIVE | _MUTUAL:
            return False
        noun = self.english.noun(clause.object.noun.split()[-1])
        return (
            bool(self.english.frames(clause.verb) & (_TAKES_THING | _TAKES_PERSON))
            and not (noun and noun.sense.topic in _TIME_TOPICS)
            and clause.object.noun != clause.subject.noun
            and _is_impersonal(clause.complement())
        )

    def _actions(self) -> list[tuple[Verb, str]]:
        """Verbs that stand before "him", "me" or "us", or whose main sense needs a person."""
        found = {(c.verb, "") for c in self.transitives if c.object and c.object.acts}
        for words in (sentence.words for sentence in self.sentences):
            for at in (at for at, word in enumerate(words) if word in ("him", "me", "us")):
                link = words[at - 1] if words[at - 1] in _AIMED else ""
                if at > bool(link) and at + 1 == len(words):
                    verbs = self.english.verbs_of(words[at - 1 - bool(link)])
                    found.update((verb, link) for verb in verbs[:1])
        found = {
            (verb, link)
            for verb, link in found
            if self.english.frames(verb, 2) & (_TAKES_NOTHING if link else _TAKES_PERSON)
        }
        for verb in self.english.verbs.values():
            frames = self.english.frames(verb) if self.counts[verb.past] else set()
            if 9 in frames and not frames & {1, 2} and self._is_social(verb):
                found.add((verb, ""))
        barred = _MUTUAL | _NO_PASSIVE | _NEEDS_MORE
        return sorted(
            (verb, link)
            for verb, link in found
            if verb.base not in barred and self.english.is_mostly(verb.base, VERB, 0.4)
        )

    def _is_social(self, verb: Verb) -> bool:
        wordnet = self.english.wordnet
        is_used = wordnet.uses(verb.base, VERB) > 1 and self.counts[verb.past] > 1
        return is_used and wordnet.senses(verb.base, VERB)[0].topic in _SOCIAL_TOPICS


def shortened(clause: Clause) -> list[Clause]:
    """The clauses that say less by one modifier, and that `clause` entails."""
    found = [replace(clause, setting="")] if clause.object or clause.tense.progressive else []
    is_general = not clause.tense.past and not clause.tense.progressive  # "Wild dogs bite."
    subject, other = clause.subject, clause.object
    if subject.determiner in ("the", "this", "these") or (subject.determiner and not is_general):
        found += [replace(clause, subject=subject.bare())]
    if other and other.determiner and not is_general:
        found += [replace(clause, object=other.bare())]
    return [] if clause.negated else [short for short in found if short != clause]


def _is_impersonal(text: str) -> bool:
    return PRONOUNS.isdisjoint(text.lower().split())
