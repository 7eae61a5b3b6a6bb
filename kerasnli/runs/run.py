"""A trained model that takes text."""

import json
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.config.run_config import PARSED
from kerasnli.data.pairs import PairSet
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.preprocessor import Preprocessor
from kerasnli.data.reader import pairs_from_records
from kerasnli.engine.executor import forward_only
from kerasnli.errors import InputError
from kerasnli.files import atomic_path, output_folder
from kerasnli.models.factory import seeded_model
from kerasnli.models.parts import BATCH_SPEC
from kerasnli.models.task import PairTask
from kerasnli.runs.explanation import Explanation, explanations
from kerasnli.serving.signatures import Signatures
from kerasnli.storage import manifest, weights
from kerasnli.storage.manifest import Manifest
from kerasnli.text.parser import SHIPPED
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Prediction:
    """A pair's most likely label, and the probability of each label by its name."""

    label: str
    probabilities: dict[str, float]

    @classmethod
    def of(cls, probabilities: np.ndarray, labels: Sequence[str]) -> "Prediction":
        """Names a model's outputs."""
        named = dict(zip(labels, probabilities.tolist(), strict=True))
        return cls(labels[probabilities.argmax()], named)


class Run:
    """A model together with the tokenizer, parser and vocabulary that it was trained with.

    Args:
        model: From `build_model`.
        preprocessor: From `prepare`.

    Example:
        >>> run = kerasnli.load("runs/spinn")
        >>> run.predict(["A dog runs."], ["An animal moves."])[0].label
    """

    def __init__(self, model: PairTask, preprocessor: Preprocessor) -> None:
        self.model = model
        self.preprocessor = preprocessor

    @property
    def config(self) -> RunConfig:
        """The settings that the model was made with."""
        return self.model.config

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels, in the order of the model's outputs."""
        return self.config.labels

    def predict(
        self, premises: str | Iterable[str], hypotheses: str | Iterable[str]
    ) -> list[Prediction]:
        """Classifies each premise with the hypothesis in the same place."""
        pairs = self._encode_texts(premises, hypotheses)
        return (
            []
            if pairs is None
            else [Prediction.of(row, self.labels) for row in self.probabilities(pairs)]
        )

    def explain(
        self, premises: str | Iterable[str], hypotheses: str | Iterable[str]
    ) -> list[Explanation]:
        """Gives an attention model's weights, with the text of each constituent."""
        pairs = self._encode_texts(premises, hypotheses)
        return [] if pairs is None else self.explanations(pairs)

    def encode(self, sentences: str | Iterable[str]) -> np.ndarray:
        """Gives a sentence encoder's vectors, [sentences, width]."""
        if not self.model.encodes:
            raise InputError(f'"{self.config.model}" reads a pair, so it has no sentence vectors.')
        sentences = _listed(sentences)
        pairs = self._encode_texts(sentences, sentences)
        if pairs is None:
            width = self._encode.get_concrete_function().structured_outputs.shape[-1]
            return np.zeros((0, width), np.float32)
        return _collect(self._encode, pairs)

    def probabilities(self, pairs: EncodedPairs) -> np.ndarray:
        """Classifies encoded pairs. Returns [pairs, labels] in their own order."""
        return _collect(self._classify, pairs)

    def features(self, pairs: EncodedPairs) -> np.ndarray:
        """Returns the classifier's input for encoded pairs, in their own order."""
        match = self._match
        return _collect(lambda batch: match(batch).features, pairs)

    def explanations(self, pairs: EncodedPairs) -> list[Explanation]:
        """`explain`, for encoded pairs."""
        if not self.model.explains:
            raise InputError(f'"{self.config.model}" has no attention, so it cannot explain.')
        found: dict[int, Explanation] = {}
        for rows in pairs.scoring_rows():
            alignment = self._match(pairs.load(rows)[0]).alignment
            made = explanations(alignment, pairs.corpus, rows, self.config)
            found.update(zip(rows.tolist(), made, strict=True))
        return [found[row] for row in range(len(pairs))]

    def save(self, folder: str | Path, compact: bool = False) -> None:
        """Writes a new run folder. `compact` stores int8 word vectors and float16 matrices."""
        with output_folder(Path(folder)) as partial:
            self.write_description(partial, {})
            self.write_weights(partial, compact)

    def export(self, folder: str | Path) -> Path:
        """Writes a SavedModel as the next version in `folder`, and returns its path."""
        from kerasnli.serving.export import export  # TF Serving's messages are slow to import.

        def predict(*texts: list[str]) -> np.ndarray:
            return self.probabilities(self._encode_texts(*texts))

        return export(Signatures(self.model, self.preprocessor), Path(folder), predict)

    def write_description(self, folder: Path, fingerprints: dict[str, str]) -> None:
        """Writes all of a run folder that training does not change. `run.json` comes last."""
        with atomic_path(folder / manifest.VOCABULARY) as partial:
            partial.write_text(json.dumps(self.preprocessor.vocabulary.words), encoding="utf-8")
        with atomic_path(folder / manifest.CONFIG) as partial:
            partial.write_text(self.config.to_toml(), encoding="utf-8")
        if self.preprocessor.trees.parser is not None:
            self.preprocessor.trees.parser.save(folder / manifest.PARSER)
        Manifest(self.config, self.model.vector_width, fingerprints).write(folder)

    def write_weights(self, folder: Path, compact: bool = False) -> None:
        """Replaces a run folder's weights."""
        arrays = weights.read_values(weights.named_variables(self.model))
        arrays = weights.compacted(arrays) if compact else arrays
        weights.save_arrays(folder / manifest.WEIGHTS, arrays, compress=compact)

    def _encode_texts(self, premises: Any, hypotheses: Any) -> EncodedPairs | None:
        premises, hypotheses = _listed(premises), _listed(hypotheses)
        if len(premises) != len(hypotheses):
            raise InputError(f"got {len(premises)} premises but {len(hypotheses)} hypotheses.")
        if not premises:
            return None
        rows = [{"premise": p, "hypothesis": h} for p, h in zip(premises, hypotheses, strict=True)]
        pairs: PairSet = pairs_from_records(rows, "the input", labelled=False)
        return self.preprocessor.encode(pairs, cache=False)

    @cached_property
    def _classify(self) -> Callable:
        return _traced(lambda batch: self.model(batch, training=False))

    @cached_property
    def _match(self) -> Callable:
        return _traced(lambda batch: self.model.match(batch))

    @cached_property
    def _encode(self) -> Any:
        return _traced(lambda b: self.model.encode(b["premise_ids"], b["premise_transitions"]))


def load(run: str | Path | None = None, trees: str | None = None) -> Run:
    """Opens a run folder, or without one the model that ships in the package.

    Args:
        trees: Where trees come from, in place of the run's own setting.

    Raises:
        InputError: The folder is no run, is damaged, or has a newer format.
    """
    folder = manifest.locate(run)
    description = Manifest.read(folder)
    if not (folder / manifest.WEIGHTS).exists() and not (folder / manifest.SUMMARY).exists():
        raise InputError(f"the run in {folder} has no weights: it has not yet been scored on dev.")
    words = manifest.read_json(folder, manifest.VOCABULARY)
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise manifest.damaged(folder, manifest.VOCABULARY, ValueError("not a list of words"))
    vocabulary = Vocabulary(words)
    config = description.config
    model = seeded_model(config, len(vocabulary), description.vector_width)
    weights.restore(folder / manifest.WEIGHTS, weights.named_variables(model))

    # A run that was trained on given parses still has to serve plain text.
    mode = trees or ("auto" if config.trees == "given" else config.trees)
    has_parser = config.tree_mode in PARSED
    source = TreeSource(
        config.replace(trees=mode).tree_mode, folder / manifest.PARSER if has_parser else SHIPPED
    )
    return Run(model, Preprocessor(vocabulary, source))


def _listed(texts: Any) -> list:
    return [texts] if isinstance(texts, str | bytes) else list(texts)


def _traced(function: Callable) -> Any:
    return tf.function(forward_only()(function), input_signature=[BATCH_SPEC], autograph=False)


def _collect(function: Callable, pairs: EncodedPairs) -> np.ndarray:
    batches = pairs.scoring_rows()
    # With two batches under way, one's small ops run beside the other's matrix products.
    with ThreadPoolExecutor(2) as pool:
        outputs = list(pool.map(lambda rows: function(pairs.load(rows)[0]).numpy(), batches))
    return np.concatenate(outputs)[np.argsort(np.concatenate(batches))]
