"""English words: their classes and inflections."""

import re
from typing import NamedTuple

from pipelines.edits.wordnet import NOUN, PARTS, VERB, Sense, WordNet


def word_set(text: str) -> frozenset[str]:
    """The words of a text."""
    return frozenset(text.split())


def choices(text: str) -> tuple[str, ...]:
    """The phrases of a text that lists them with commas."""
    return tuple(" ".join(phrase.split()) for phrase in text.split(","))


NUMBER_WORDS = choices(
    """zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen,
    fourteen, fifteen, sixteen, seventeen, eighteen, nineteen, twenty"""
)
DETERMINERS = word_set("the a an this that these those some several many his her their our my your")
PREPOSITIONS = word_set(
    """about above across after against along alongside amid among around as at atop before behind
    below beneath beside between beyond by down during for from in inside into like near next of
    off on onto out outside over past since through throughout to toward towards under underneath
    until up upon with within"""
)
PRONOUNS = word_set(
    """i me my you your he him his she her it its we us our they them their myself yourself himself
    herself itself ourselves themselves each other another one own"""
)
# After one of these, a sentence may no longer imply its own shorter or vaguer forms.
UNSAFE = word_set(
    """no not n't never nobody none nothing nowhere neither nor few fewer little less least only
    without if unless whether or either all every everyone everything any anyone anything anymore
    each most than hardly barely rarely seldom ever yet too except almost nearly first last"""
)
_JOINERS = word_set(
    "and but so because while when where who whom whose which what how why though although there"
)
_AUXILIARIES = word_set(
    "am is are was were be been being has have had do does did will would can could may might must"
)
CLOSED = DETERMINERS | PREPOSITIONS | PRONOUNS | UNSAFE | _JOINERS | _AUXILIARIES

# Base, past and participle. One form after the base is both.
_IRREGULAR = choices(
    """arise arose arisen, awake awoke awoken, beat beat beaten, become became become,
    begin began begun, bend bent, bet bet, bite bit bitten, bleed bled, blow blew blown,
    break broke broken, bring brought, build built, burn burned, buy bought, catch caught,
    choose chose chosen, cling clung, come came come, cost cost, creep crept, cut cut, deal dealt,
    dig dug, dive dived, do did done, draw drew drawn, dream dreamed, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
    find found, flee fled, fly flew flown, forbid forbade forbidden, forget forgot forgotten,
    forgive forgave forgiven, freeze froze frozen, get got, give gave given, go went gone,
    grow grew grown, hang hung, have had, hear heard, hide hid hidden, hit hit, hold held,
    hurt hurt, keep kept, kneel knelt, know knew known, lay laid, lead led, lean leaned,
    leap leaped, learn learned, leave left, lend lent, let let, light lit, lose lost, make made,
    mean meant, meet met, mislead misled, overhear overheard, overtake overtook overtaken,
    pay paid, prove proved, put put, quit quit, read read, rebuild rebuilt, ride rode ridden,
    ring rang rung, rise rose risen, run ran run, say said, see saw seen, seek sought, sell sold,
    send sent, set set, shake shook shaken, shine shone, shoot shot, show showed shown,
    shut shut, sing sang sung, sink sank sunk, sit sat, sleep slept, slide slid, smell smelled,
    speak spoke spoken, spend spent, spin spun, split split, spread spread, stand stood,
    steal stole stolen, stick stuck, strike struck, swear swore sworn, sweep swept,
    swim swam swum, swing swung, take took taken, teach taught, tear tore torn, tell told,
    think thought, throw threw thrown, understand understood, upset upset, wake woke woken,
    wear wore worn, weep wept, win won, withdraw withdrew withdrawn, work worked,
    write wrote written"""
)
_ALWAYS_PLURAL = word_set("people police cattle")


class Verb(NamedTuple):
    """A verb's forms."""

    base: str
    third: str
    past: str
    participle: str
    gerund: str


BE = Verb("be", "is", "was", "been", "being")
HAVE = Verb("have", "has", "had", "had", "having")
DO = Verb("do", "does", "did", "done", "doing")


class Noun(NamedTuple):
    """A noun as it was met, with its most common sense."""

    base: str
    plural: bool
    sense: Sense


class English:
    """Inflects WordNet's nouns and verbs, and tells their inflections."""

    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet
        self.verbs = _verbs(wordnet)
        self._verbs_of: dict[str, list[Verb]] = {}
        for verb in sorted(self.verbs.values(), key=lambda verb: -wordnet.uses(verb.base, VERB)):
            for form in dict.fromkeys(verb):
                self._verbs_of.setdefault(form, []).append(verb)
        self._verbs_of |= {form: [BE] for form in (*BE, "are", "were")}
        self._irregular_plurals = wordnet.irregular_forms(NOUN)
        self._singulars = {self.plural(base): base for base in wordnet.words(NOUN)}

    def verbs_of(self, word: str) -> list[Verb]:
        """The verbs that have this form, from the most common."""
        return self._verbs_of.get(word, [])

    def plural(self, noun: str) -> str:
        """A noun's plural."""
        if noun.endswith("man") and noun != "human":
            return noun[:-2] + "en"
        usual = noun != "brother"  # WordNet lists "brethren".
        return self._irregular_plurals.get(noun if usual else "", [_with_s(noun)])[0]

    def noun(self, word: str) -> Noun | None:
        """Reads a word as a noun. "Glasses" is the plural of "glass", as that is used more."""
        base, uses = self._singulars.get(word), self.wordnet.uses
        if base is None or word in _ALWAYS_PLURAL or uses(word, NOUN) > uses(base, NOUN):
            base = word
        senses = self.wordnet.senses(base, NOUN)
        return Noun(base, base != word or word in _ALWAYS_PLURAL, senses[0]) if senses else None

    def is_mostly(self, base: str, part: str, share: float = 0.6) -> bool:
        """Whether a word has this part of speech in that share of its uses."""
        uses = {p: self.wordnet.uses(base, p) + 0.5 * self.wordnet.has(base, p) for p in PARTS}
        is_listed = base not in CLOSED and self.wordnet.has(base, part)
        return is_listed and uses[part] >= share * sum(uses.values())

    def frames(self, verb: Verb, senses: int = 1) -> set[int]:
        """What can follow a verb in its most common senses."""
        return {f for sense in self.wordnet.senses(verb.base, VERB)[:senses] for f in sense.frames}


def _with_s(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search("(s|x|z|ch|sh)$", word) else "s")


def _verbs(wordnet: WordNet) -> dict[str, Verb]:
    """Every verb whose forms are certain. WordNet does not tell a past from a participle."""
    known = {base: (forms[0], forms[-1]) for base, *forms in map(str.split, _IRREGULAR)}
    listed, verbs = wordnet.irregular_forms(VERB), {}
    for base in wordnet.words(VERB):
        odd = listed.get(base, [])
        if base not in known and not all(form.endswith(("ed", "ing", "s")) for form in odd):
            continue
        stem = base if base.endswith("ee") else base.removesuffix("e")
        gerund = next((form for form in odd if form.endswith("ing")), stem + "ing")
        past = next((form for form in odd if form.endswith("ed")), base.removesuffix("e") + "ed")
        third = base + "es" if re.search("[^o]o$", base) else _with_s(base)
        verbs[base] = Verb(base, third, *known.get(base, (past, past)), gerund)
    return verbs | {"be": BE, "have": HAVE}
