"""A trained model that takes text."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.config.run_config import PARSED
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.preprocessor import Preprocessor
from kerasnli.errors import InputError
from kerasnli.files import atomic_path
from kerasnli.models.base import PairTask
from kerasnli.models.factory import seeded_model
from kerasnli.outputs import output_folder
from kerasnli.pretrained.leaves import PretrainedLeaves
from kerasnli.runs.explanation import Explanation
from kerasnli.runs.scoring import Answers, Scorer
from kerasnli.runs.texts import Texts, listed, pairs_of_texts
from kerasnli.serving.signatures import Signatures
from kerasnli.storage import manifest, weights
from kerasnli.storage.arrays import write_arrays
from kerasnli.storage.hub import find_checkpoint
from kerasnli.storage.manifest import Manifest
from kerasnli.tasks.checking import Verdict, check_each, read_passage
from kerasnli.tasks.scoring import read_each, read_statement, read_text
from kerasnli.tasks.zero_shot import TEMPLATE, Classification, ZeroShot
from kerasnli.text.parser import SHIPPED
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prediction:
    """A pair's most likely label, and the probability of each label by its name."""

    label: str
    probabilities: dict[str, float]

    @classmethod
    def of(cls, probabilities: np.ndarray, labels: Sequence[str]) -> "Prediction":
        """Names a model's outputs."""
        named = dict(zip(labels, probabilities.tolist(), strict=True))
        return cls(labels[int(probabilities.argmax())], named)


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

    def predict(self, premises: Texts, hypotheses: Texts) -> list[Prediction]:
        """Classifies each premise with the hypothesis in the same place.

        Each side is a list, a Series, an array or the like. A lone string goes with every row of
        the other side.
        """
        pairs = self._encode_texts(premises, hypotheses)
        if pairs is None:
            return []
        return [Prediction.of(row, self.labels) for row in self.probabilities(pairs)]

    def explain(self, premises: Texts, hypotheses: Texts) -> list[Explanation]:
        """Gives an attention model's weights, with the text of each constituent."""
        pairs = self._encode_texts(premises, hypotheses)
        return [] if pairs is None else self.explanations(pairs)

    def check(self, passage: str, claims: Texts) -> list[Verdict]:
        """Says whether a passage supports each claim, and where.

        Example:
            >>> (verdict,) = run.check("It rained. The match was put off.", "Nobody played.")
            >>> verdict.label, verdict.evidence.text
        """
        passage = read_passage(passage)
        read = read_each(listed(claims, "claims"), read_statement, "claim")
        return list(check_each(self, ((passage, claim) for claim in read)))

    def classify(
        self,
        texts: Texts,
        labels: Iterable[str],
        template: str = TEMPLATE,
        multi_label: bool = False,
    ) -> list[Classification]:
        """Gives each text one of your own labels, with no training.

        Args:
            labels: Plain words, such as ["sport", "politics"].
            template: A sentence with {} where a label goes.
            multi_label: Whether to score each label alone, from 0 to 1.
        """
        classifier = ZeroShot(labels, template, multi_label)
        read = read_each(listed(texts, "texts"), read_text, "text")
        return list(classifier.classify_each(self, read))

    def encode(self, sentences: Texts) -> np.ndarray:
        """Gives a sentence encoder's vectors, [sentences, width]."""
        if not self.model.encodes:
            raise InputError(f'"{self.config.model}" reads a pair, so it has no sentence vectors.')
        pairs = self._encode_texts(*[listed(sentences, "sentences")] * 2)
        return self._scorer.vectors(pairs)

    def answers(
        self, pairs: EncodedPairs, features: bool = False, explain: bool = False
    ) -> Answers:
        """Runs the model once over encoded pairs, and keeps what is asked for."""
        if explain and not self.model.explains:
            raise InputError(f'"{self.config.model}" has no attention, so it cannot explain.')
        return self._scorer.answers(pairs, features, explain)

    def probabilities(self, pairs: EncodedPairs) -> np.ndarray:
        """Classifies encoded pairs. Returns [pairs, labels] in their own order."""
        return self.answers(pairs).probabilities

    def features(self, pairs: EncodedPairs) -> np.ndarray:
        """Returns the head's input for encoded pairs, in their own order."""
        return self.answers(pairs, features=True).features

    def explanations(self, pairs: EncodedPairs) -> list[Explanation]:
        """`explain`, for encoded pairs."""
        return self.answers(pairs, explain=True).explanations

    def save(self, folder: str | Path, compact: bool = False) -> None:
        """Writes a new run folder. `compact` stores int8 word vectors and float16 matrices."""
        with output_folder(Path(folder)) as partial:
            self.write_description(partial, {})
            self.write_weights(partial, compact)

    def export(self, folder: str | Path) -> Path:
        """Writes a float32 SavedModel as the next version in `folder`, and returns its path."""
        from kerasnli.serving.export import export  # TF Serving's messages are slow to import.

        run = self._in_float32()

        def predict(*texts: list[str]) -> np.ndarray:
            return np.array([list(p.probabilities.values()) for p in run.predict(*texts)])

        return export(Signatures(run.model, run.preprocessor), Path(folder), predict)

    def write_description(self, folder: Path, fingerprints: dict[str, str]) -> None:
        """Writes all of a run folder that training does not change. `run.json` comes last."""
        config, trees = self.config, self.preprocessor.trees
        same = config.trees == trees.mode or (config.trees, trees.mode) == ("given", "auto")
        if config.preset.uses_trees and not same:
            logger.warning("saving trees = %s, as the preprocessor has them", trees.mode)
            config = config.replace(trees=trees.mode)
        if config.hashed_words != (hashed := self.preprocessor.vocabulary.hashed):
            config = config.with_values({"hashed_words": hashed})  # The data was another config's.
        pin = None
        if leaves := self.preprocessor.leaves:
            config, pin = (
                config.with_values({"leaves": leaves.checkpoint.name}),
                leaves.checkpoint.pin,
            )
        with atomic_path(folder / manifest.VOCABULARY) as partial:
            partial.write_text(json.dumps(self.preprocessor.vocabulary.words), encoding="utf-8")
        with atomic_path(folder / manifest.CONFIG) as partial:
            partial.write_text(config.to_toml(), encoding="utf-8")
        if trees.parser is not None:
            trees.parser.save(folder / manifest.PARSER)
        Manifest.write(folder, config, self.model.vector_width, fingerprints, pin)

    def write_weights(self, folder: Path, compact: bool = False) -> None:
        """Replaces a run folder's weights."""
        arrays = weights.read_values(weights.named_variables(self.model))
        arrays = weights.compacted(arrays) if compact else arrays
        write_arrays(folder / manifest.WEIGHTS, arrays, Manifest.read(folder).mark, compact)

    def _in_float32(self) -> "Run":
        """The same run as any server can compute it."""
        model, preprocessor = self.model, self.preprocessor
        if self.config.precision != "float32":
            config = self.config.with_values({"precision": "float32"})
            model = seeded_model(config, model.vocabulary_size, model.vector_width)
            model.set_weights(self.model.get_weights())
        if preprocessor.leaves and preprocessor.leaves.precision != "float32":
            leaves = PretrainedLeaves(preprocessor.leaves.checkpoint)
            preprocessor = replace(preprocessor, leaves=leaves)
        same = model is self.model and preprocessor is self.preprocessor
        return self if same else Run(model, preprocessor)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.model)

    def _encode_texts(self, premises: Texts, hypotheses: Texts) -> EncodedPairs | None:
        pairs = pairs_of_texts(premises, hypotheses)
        return None if pairs is None else self.preprocessor.encode(pairs)


def load(
    run: str | Path | None = None,
    trees: str | None = None,
    *,
    leaves: str | Path | None = None,
    xla: bool | None = None,
    precision: str = "float32",
) -> Run:
    """Opens a run folder, or one of the package's runs: "shipped" (the default) or "large".

    Args:
        trees: Where trees come from, in place of the run's own setting.
        leaves: A folder with the run's pretrained leaves, in place of where it looks for them.
        xla: Whether to compile the model with XLA. By default it is compiled only with a GPU.
        precision: "float32" or "bfloat16", whichever the run was trained in.

    Raises:
        InputError: The folder is no run, is damaged, or has a newer format. Or its pretrained
            leaves cannot be had.
    """
    folder = manifest.locate(run)
    description = Manifest.read(folder)
    arrays = weights.expanded(description.read_weights(folder))
    config = description.config.with_values({"xla": xla, "precision": precision})
    vocabulary = Vocabulary(description.read_words(folder), config.hashed_words)
    model = seeded_model(config, len(vocabulary), description.vector_width)
    weights.assign(weights.named_variables(model), arrays, folder / manifest.WEIGHTS)

    # A run that was trained on given parses still has to serve plain text.
    config.warn_of_unused(name for name, value in (("trees", trees), ("leaves", leaves)) if value)
    mode = trees or ("auto" if config.trees == "given" else config.trees)
    has_parser = config.tree_mode in PARSED and description.has_own_parser
    source = TreeSource(
        config.with_values({"trees": mode}).tree_mode,
        folder / manifest.PARSER if has_parser else SHIPPED,
    )
    pretrained = None
    if config.leaves:
        checkpoint = find_checkpoint(leaves or config.leaves, description.leaves)
        pretrained = PretrainedLeaves(checkpoint, precision, xla)
    return Run(model, Preprocessor(vocabulary, source, pretrained))
