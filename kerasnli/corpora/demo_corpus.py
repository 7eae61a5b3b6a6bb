"""A synthetic corpus from a seeded grammar, whose labels follow from how each pair was made.

For the premise "A tall man is chasing a dog in the park.":

    kind     label          hypothesis
    kept     entailment     The man is chasing the dog.
    swapped  contradiction  The dog is chasing the man.
    dropped  entailment     A man is chasing a dog in the park.
    negated  contradiction  A tall man is not chasing a dog.
    added    neutral        A man is chasing a muddy dog.

A premise has "kept", "swapped" and "added", or else "dropped", "negated" and "added". The first
two have the same words, so a model that ignores word order is at chance on them.
"""

import random
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kerasnli.constants import LABELS
from kerasnli.errors import InputError
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.text.trees import read_tree

_NOUNS = ("man", "woman", "boy", "girl", "dog", "cat", "horse", "goat", "clown", "farmer")
_VERBS = ("chasing", "following", "pushing", "pulling", "carrying", "watching", "feeding", "waking")
_ADJECTIVES = ("tall", "small", "young", "happy", "tired", "muddy", "wet", "hungry", "noisy", "shy")
_PLACES = (
    *(("in", place) for place in ("park", "garden", "kitchen", "forest", "snow")),
    *(("on", place) for place in ("beach", "street", "bridge", "stage")),
    *(("near", place) for place in ("lake", "fence", "barn")),
)
_LABEL_OF_KIND = {
    "kept": "entailment",
    "dropped": "entailment",
    "added": "neutral",
    "swapped": "contradiction",
    "negated": "contradiction",
}
_MAX_PAIRS = 300_000  # Far fewer premises than the grammar has, so a new one is soon drawn.


class _Scene(NamedTuple):
    """Who does what to whom. Each modifier is a bracketed phrase, or "" where there is none."""

    agent: str
    verb: str
    patient: str
    modifiers: tuple[str, ...]  # Of the agent, of the patient, and the place.


def make_corpus(
    train_size: int = 6000, dev_size: int = 600, seed: int = 0
) -> tuple[PairSet, PairSet]:
    """Returns training and dev pairs with parses. The two sets share no premise.

    `Pair.fields["kind"]` says how a pair was made.
    """
    if min(train_size, dev_size) < 0 or train_size + dev_size > _MAX_PAIRS:
        raise InputError(
            f"the synthetic corpus has 0 to {_MAX_PAIRS:,} pairs. "
            f"Received train_size={train_size}, dev_size={dev_size}."
        )
    rng = random.Random(seed)
    scenes = _distinct_scenes(rng)
    dev = PairSet(list(islice(_pairs(scenes, rng), dev_size)), "synthetic dev", unit="row")
    train = PairSet(list(islice(_pairs(scenes, rng), train_size)), "synthetic train", unit="row")
    return train, dev


def _distinct_scenes(rng: random.Random) -> Iterator[_Scene]:
    """Yields scenes with a modifier to drop and room to add one."""
    seen = set()
    while True:
        # As in real captions, some nouns mostly act and others are mostly acted on.
        (agent,) = rng.choices(_NOUNS, weights=range(len(_NOUNS), 0, -1))
        (patient,) = rng.choices(_NOUNS, weights=range(1, len(_NOUNS) + 1))
        if agent == patient:
            continue
        filled = rng.sample(range(3), rng.randint(1, 2))
        modifiers = tuple(_modifier(slot, rng) if slot in filled else "" for slot in range(3))
        scene = _Scene(agent, rng.choice(_VERBS), patient, modifiers)
        if scene not in seen:
            seen.add(scene)
            yield scene


def _modifier(slot: int, rng: random.Random) -> str:
    return rng.choice(_ADJECTIVES) if slot < 2 else "( {} ( the {} ) )".format(*rng.choice(_PLACES))


def _pairs(scenes: Iterator[_Scene], rng: random.Random) -> Iterator[Pair]:
    row = 0
    for number, scene in enumerate(scenes):
        premise = _parse(scene)
        if number % 2 == 0:
            kept = scene._replace(modifiers=("", "", ""))
            swapped = kept._replace(agent=scene.patient, patient=scene.agent)
            hypotheses = [("kept", _parse(kept, "the")), ("swapped", _parse(swapped, "the"))]
        else:
            hypotheses = [
                ("dropped", _parse(_drop_modifiers(scene, rng))),
                ("negated", _parse(_drop_modifiers(scene, rng), negated=True)),
            ]
        slot = rng.choice([slot for slot in range(3) if not scene.modifiers[slot]])
        modifiers = list(_drop_modifiers(scene, rng).modifiers)
        while modifiers[slot] in scene.modifiers:
            modifiers[slot] = _modifier(slot, rng)
        hypotheses.append(("added", _parse(scene._replace(modifiers=tuple(modifiers)))))
        for kind, hypothesis in hypotheses:
            row += 1
            label = LABELS.index(_LABEL_OF_KIND[kind])
            yield Pair(
                _text(premise), _text(hypothesis), label, premise, hypothesis, row, {"kind": kind}
            )


def _drop_modifiers(scene: _Scene, rng: random.Random) -> _Scene:
    """Drops one modifier, and each other one half of the time."""
    dropped = rng.choice([slot for slot in range(3) if scene.modifiers[slot]])
    modifiers = (
        "" if slot == dropped or rng.random() < 0.5 else modifier
        for slot, modifier in enumerate(scene.modifiers)
    )
    return scene._replace(modifiers=tuple(modifiers))


def _parse(scene: _Scene, article: str = "a", negated: bool = False) -> str:
    agent_adjective, patient_adjective, place = scene.modifiers
    agent = _join(article.capitalize(), _join(agent_adjective, scene.agent))
    patient = _join(article, _join(patient_adjective, scene.patient))
    action = _join(_join(scene.verb, patient), place)
    return _join(agent, _join(_join(_join("is", "not" if negated else ""), action), "."))


def _join(left: str, right: str) -> str:
    return f"( {left} {right} )" if left and right else left or right


def _text(parse: str) -> str:
    return " ".join(read_tree(parse).tokens).replace(" .", ".")
