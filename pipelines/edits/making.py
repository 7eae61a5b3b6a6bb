"""Makes pairs of every kind, and lets a model choose the labels that no rule is sure of."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from kerasnli.errors import InputError
from pipelines.edits import attachment, commitment, numbers, pairings, polarity, roles, words
from pipelines.edits.drawing import Draw, Unsuited
from pipelines.edits.material import Material
from pipelines.edits.scenes import Contrast

logger = logging.getLogger(__name__)

_MAKERS: dict[str, Callable[[Draw], Contrast]] = {
    "roles": roles.swap_roles,
    "passive": roles.change_voice,
    "relations": roles.turn_relation,
    "modifiers": attachment.lift_modifier,
    "relatives": attachment.lift_relative,
    "coordination": attachment.split_coordination,
    "complements": commitment.lift_complement,
    "conditionals": commitment.lift_conditional,
    "adverbs": commitment.drop_adverb,
    "negation": polarity.negate,
    "quantifiers": polarity.change_quantifier,
    "numbers": numbers.change_number,
    "near words": words.swap_near_word,
    "rare words": words.swap_rare_word,
    "copies": words.copy,
    "pairings": pairings.pair_up,
}
KINDS = tuple(_MAKERS)

_PATIENCE = 2_000  # Tries in a row that bring nothing new, before a kind counts as used up.
_SHORT_FORMS = {"will": "won't", "can": "can't"}
_NEGATED = re.compile(r"\b(is|are|was|were|has|have|had|do|does|did|will|can|[wc]ould) not\b")

Scorer = Callable[[list[str], list[str]], Sequence[Mapping[str, float]]]


@dataclass(frozen=True)
class EditedPair:
    """A made pair.

    Attributes:
        allowed: The labels that its rule leaves open.
        label: The only one of those, or a model's choice among them; otherwise None.
    """

    premise: str
    hypothesis: str
    label: str | None
    kind: str
    allowed: tuple[str, ...]

    @property
    def labelled_by(self) -> str | None:
        """Where its label comes from: "rule" or "model"."""
        return self.label and ("rule" if len(self.allowed) == 1 else "model")


def make_pairs(material: Material, counts: Mapping[str, int], seed: int = 0) -> list[EditedPair]:
    """Makes distinct pairs, two by two, so that as many are entailed as are not.

    Args:
        counts: How many to make of each of the `KINDS`. A kind's pairs do not depend on the
            other kinds. If the material runs out, there are fewer, with a warning.
    """
    if unknown := counts.keys() - _MAKERS.keys():
        raise InputError(f'there is no kind of edit "{min(unknown)}". Use {", ".join(KINDS)}.')
    pairs: dict[tuple[str, str], EditedPair] = {}
    for kind, count in counts.items():
        goal = len(pairs) + count
        made = _of_kind(kind, Draw(material, f"{seed} {kind}"))
        while len(pairs) < goal and (pair := next(made, None)):
            pairs.setdefault((pair.premise, pair.hypothesis), pair)
        if missing := goal - len(pairs):
            logger.warning("the sentences give only %d pairs of the kind %s", count - missing, kind)
    return list(pairs.values())


def label_with(score: Scorer, pairs: Iterable[EditedPair]) -> list[EditedPair]:
    """Gives each pair without a label the most probable of those that its rule allows.

    Args:
        score: From premises and hypotheses to each pair's probabilities, by label.
    """
    pairs = list(pairs)
    rows = [row for row, pair in enumerate(pairs) if pair.label is None]
    scores = score([pairs[row].premise for row in rows], [pairs[row].hypothesis for row in rows])
    for row, probabilities in zip(rows, scores, strict=True):
        best = max(pairs[row].allowed, key=probabilities.__getitem__)
        pairs[row] = replace(pairs[row], label=best)
    return pairs


def _of_kind(kind: str, draw: Draw) -> Iterator[EditedPair]:
    seen: set[tuple[str, str]] = set()
    failures = 0
    while (failures := failures + 1) <= _PATIENCE:
        try:
            contrast = _MAKERS[kind](draw)
        except Unsuited:
            continue
        texts = [(str(edit.premise), str(edit.hypothesis)) for edit in contrast]
        if texts[0] == texts[1] or not seen.isdisjoint(texts):
            continue
        seen.update(texts)
        failures = 0
        ending = draw.one([*["."] * 17, "", "", " ."])  # As people type, whatever the label.
        for edit, sides in zip(contrast, texts, strict=True):
            premise, hypothesis = (_written(draw, side) + ending for side in sides)
            label = edit.allowed[0] if len(edit.allowed) == 1 else None
            yield EditedPair(premise, hypothesis, label, kind, edit.allowed)


def _written(draw: Draw, text: str) -> str:
    if draw.chance(0.35):
        text = _NEGATED.sub(lambda match: _SHORT_FORMS.get(match[1], f"{match[1]}n't"), text)
    return text[0].upper() + text[1:].removesuffix(".")
