"""Running a trained model over encoded pairs."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kerasnli.data.batches import Batch, batch_spec
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.engine.executor import forward_only
from kerasnli.errors import InputError
from kerasnli.models.base import PairTask
from kerasnli.models.parts import Match
from kerasnli.runs.explanation import Explanation, explanations


class Answers(NamedTuple):
    """What a model makes of pairs, in their own order. What was not asked for is empty."""

    probabilities: np.ndarray  # [pairs, labels]
    features: np.ndarray  # [pairs, width]: the head's input.
    explanations: list[Explanation]
    faults: list[np.ndarray]  # If the model tags words: those of each hypothesis.


class Scorer:
    """A model's functions, each traced once and with no gradient."""

    def __init__(self, model: PairTask) -> None:
        def answer(batch: Batch) -> tuple[tf.Tensor, Match]:
            match = model.match(batch)
            return model.classify(match.features), match

        def unexplained(batch: Batch) -> tuple[tf.Tensor, Match]:
            probabilities, match = answer(batch)
            return probabilities, match._replace(alignment=None)

        def encode(batch: Batch) -> tf.Tensor:
            return model.encode(batch["premise_ids"], batch["premise_transitions"])

        self._model, self._answer = model, _traced(answer, model)
        self._encode = _traced(encode, model)
        is_apart = model.config.preset.reads_documents  # Its answer needs no attention.
        self._unexplained = _traced(unexplained, model) if is_apart else self._answer

    def answers(
        self,
        pairs: EncodedPairs,
        features: bool = False,
        explain: bool = False,
        only: list[np.ndarray] | None = None,
    ) -> Answers:
        """Classifies the pairs, and keeps their features and explanations if asked to.

        Args:
            only: Some of the pairs' `scoring_rows`, to leave the others out.
        """

        answer = self._answer if explain else self._unexplained

        def of_batch(rows: np.ndarray) -> Answers:
            probabilities, match = answer(pairs.load(rows)[0])
            made = explanations(match.alignment, pairs, rows, self._model.config) if explain else []
            kept = match.features.numpy() if features else np.empty((len(rows), 0))
            faults = [] if match.faults is None else list(match.faults.numpy())
            return Answers(probabilities.numpy(), kept, list(made), faults)

        batches, order = _map_batches(of_batch, only or pairs.scoring_rows())
        probabilities, kept, *listed = zip(*batches, strict=True)
        if not all(np.isfinite(part).all() for part in probabilities):
            raise InputError("the model's answers are not finite, so its weights are damaged.")
        made, faults = ([item for part in parts for item in part] for parts in listed)
        arrays = (np.concatenate(parts)[order] for parts in (probabilities, kept))
        lists = ([items[n] for n in order] if items else [] for items in (made, faults))
        return Answers(next(arrays), next(arrays), next(lists), next(lists))

    def vectors(self, pairs: EncodedPairs | None) -> np.ndarray:
        """The premises' sentence vectors."""
        if pairs is None:
            width = self._encode.get_concrete_function().structured_outputs.shape[-1]
            return np.zeros((0, width), np.float32)
        batches, order = _map_batches(
            lambda rows: self._encode(pairs.load(rows)[0]).numpy(), pairs.scoring_rows()
        )
        return np.concatenate(batches)[order]

    def learnt_trees(self, pairs: EncodedPairs) -> list[np.ndarray]:
        """The padded transitions that `latent-tree`, or its first member, gives the premises."""
        encoder = getattr(self._model, "members", [self._model])[0].encoder
        choose = _traced(lambda batch: encoder(batch["premise_ids"]).transitions, self._model)
        batches, order = _map_batches(
            lambda rows: choose(pairs.load(rows)[0]).numpy(), pairs.scoring_rows()
        )
        rows = [row for batch in batches for row in batch]
        return [rows[n] for n in order]


def _traced(function: Callable, model: PairTask) -> Any:
    function = forward_only()(model.for_scoring(function))
    return tf.function(function, input_signature=[batch_spec(model.config.preset)], autograph=False)


def _map_batches(function: Callable, batches: list[np.ndarray]) -> tuple[list, np.ndarray]:
    """Returns each batch's result, and where each pair stands in the batches when joined."""
    # With two batches under way, one's small ops run beside the other's matrix products.
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, batches)), np.argsort(np.concatenate(batches))
