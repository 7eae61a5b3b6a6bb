"""A trained model that takes text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap, zip_longest
from pathlib import Path

import numpy as np
import tensorflow as tf

from kerasnli.config import LabelSet, RunConfig
from kerasnli.config.presets import LATENT_MODEL
from kerasnli.constants import PAD
from kerasnli.data.corpus import build_corpus
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.preprocessor import Preprocessor
from kerasnli.data.sentences import utf8
from kerasnli.errors import InputError
from kerasnli.models.base import PairTask
from kerasnli.models.factory import finish_for_scoring, in_precision, seeded_model
from kerasnli.outputs import output_folder
from kerasnli.readers.pairs import Pair, PairSet
from kerasnli.readers.task_inputs import read_claim, read_each, read_passages, read_text
from kerasnli.readers.text_lists import pairs_of_texts
from kerasnli.readers.values import Texts, listed
from kerasnli.runs.explanation import Explanation
from kerasnli.runs.matching import matched
from kerasnli.runs.scoring import Answers, Scorer
from kerasnli.runs.writing import write_description, write_weights
from kerasnli.serving.in_process import InProcess
from kerasnli.serving.signatures import DEFAULT, Signatures
from kerasnli.storage import weights
from kerasnli.tasks.checking import Verdict, check_each
from kerasnli.tasks.predictor import Judgement
from kerasnli.tasks.zero_shot import TEMPLATE, Classification, ZeroShot
from kerasnli.text.tree_source import TreeSource
from kerasnli.text.trees import format_tree

_FEW = 16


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
        preprocessor: From `prepare`. One that does not fit the model raises InputError.

    Example:
        >>> run = kerasnli.load("runs/spinn")
        >>> run.predict(["A dog runs."], ["An animal moves."])[0].label
    """

    def __init__(self, model: PairTask, preprocessor: Preprocessor) -> None:
        self.model = model
        self.preprocessor = model.preprocessor = matched(model, preprocessor)

    @property
    def config(self) -> RunConfig:
        """The settings that the model was made with."""
        return self.model.config

    @property
    def labels(self) -> LabelSet:
        """The labels, in the order of the model's outputs."""
        return self.config.labels

    def predict(self, premises: Texts, hypotheses: Texts) -> list[Prediction]:
        """Classifies each premise with the hypothesis in the same place.

        Each side is a list, a Series, an array or the like. A lone string goes with every row of
        the other side.
        """
        judgements = self._judge(DEFAULT, premises, hypotheses)
        return [Prediction.of(each.probabilities, self.labels) for each in judgements]

    def judge(self, premises: Texts, hypotheses: Texts) -> list[Judgement]:
        """`predict` as arrays, with the words' tags if the model has those."""
        return self._judge(self.signatures.judge, premises, hypotheses)

    def _judge(self, signature: str, premises: Texts, hypotheses: Texts) -> list[Judgement]:
        if (pairs := pairs_of_texts(premises, hypotheses)) is None:
            return []
        # Few pairs go through one function of strings. A bad one is named by the longer way.
        if len(pairs) <= _FEW and not (self.model.xla or tf.config.functions_run_eagerly()):
            texts = [(utf8(pair.premise), utf8(pair.hypothesis)) for pair in pairs.pairs]
            rows = self.signatures.answer(signature, texts)
            if not any(row["error"] for row in rows):
                return [Judgement(row["probabilities"], row.get("faults")) for row in rows]
        answers = self.answers(self.encode_pairs(pairs))
        return list(starmap(Judgement, zip_longest(answers.probabilities, answers.faults)))

    def explain(self, premises: Texts, hypotheses: Texts) -> list[Explanation]:
        """Gives an attention model's weights, with the text of each constituent."""
        pairs = pairs_of_texts(premises, hypotheses)
        return [] if pairs is None else self.explanations(self.preprocessor.encode(pairs))

    def check(self, passage: Texts, claims: Texts) -> list[Verdict]:
        """Says whether a passage, or a list of them, supports each claim, and where.

        A claim may be a whole answer. Each of its `sentences` then has a verdict of its own.

        Example:
            >>> (verdict,) = run.check("It rained. The match was put off.", "Nobody played.")
            >>> verdict.label, verdict.evidence.text
        """
        passages = read_passages(passage)
        read = read_each(listed(claims, "claims"), read_claim, "claim")
        return list(check_each(self, ((passages, claim) for claim in read)))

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
        pairs = pairs_of_texts(*[listed(sentences, "sentences")] * 2)
        return self._scorer.vectors(None if pairs is None else self.preprocessor.encode(pairs))

    def parse(self, sentences: Texts) -> list[str]:
        """Each sentence's tree in brackets: the one that it learnt to choose, or else is given."""
        is_latent = self.config.model == LATENT_MODEL
        if not (is_latent or self.config.preset.uses_trees):
            raise InputError(f'"{self.config.model}" reads no trees, so it has none to show.')
        if (pairs := pairs_of_texts(*[listed(sentences, "sentences")] * 2)) is None:
            return []
        corpus = build_corpus(pairs, self.preprocessor.trees)
        trees = list(map(corpus.sentences.tree, corpus.premise))
        if is_latent:
            learnt = zip(
                trees, self._scorer.learnt_trees(self.preprocessor.number(corpus)), strict=True
            )
            trees = [tree._replace(transitions=steps[steps != PAD]) for tree, steps in learnt]
        return list(starmap(format_tree, trees))

    def encode_pairs(self, pairs: PairSet, explain: bool = False, **options: bool) -> EncodedPairs:
        """The preprocessor's `encode`, which parses only if the answer or `explain` needs trees."""
        parses = explain or self.config.preset.decides_by_trees
        return (self.preprocessor if parses else self._unparsed).encode(pairs, **options)

    def answers(
        self, pairs: EncodedPairs, features: bool = False, explain: bool = False
    ) -> Answers:
        """Runs the model once over encoded pairs, and keeps what is asked for."""
        if explain and not self.config.preset.explains:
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
            self.model.preprocessor = self.preprocessor  # Another run may share the model.
            write_description(self.model, partial, {})
            write_weights(self.model, partial, compact)

    def export(self, folder: str | Path, precision: str = "float32") -> Path:
        """Writes a SavedModel as the next version in `folder`, and returns its path.

        Args:
            precision: "float32", whatever the run computes in, or "int8" for a server with XLA.
        """
        from kerasnli.serving.export import export  # TF Serving's messages are slow to import.

        if precision not in ("float32", "int8"):
            raise InputError(f'an export is in "float32" or "int8", not {precision!r}.')
        run = self._in(precision)

        def predict(*texts: list[str]) -> np.ndarray:
            pairs = PairSet(list(map(Pair, *texts)))  # Not through a signature, which it checks.
            return run.probabilities(run.encode_pairs(pairs))

        return export(Signatures(run.model, run.preprocessor), Path(folder), predict)

    def _in(self, precision: str) -> "Run":
        """The same run in another precision."""
        old, config = self.model, in_precision(self.config, precision)
        if config == self.config:
            return self
        backbone = (old.backbone.checkpoint, old.backbone.rank) if old.backbone else ()
        model = seeded_model(config, old.vocabulary_size, old.vector_width, *backbone)
        learnt = weights.read_values(weights.named_variables(old))
        for name, variable in weights.named_variables(model).items():
            variable.assign(learnt[name])
        finish_for_scoring(model)
        model.preprocessor = self.preprocessor
        return Run(model, self.preprocessor)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.model)

    @cached_property
    def signatures(self) -> InProcess:
        """An export's functions, in this process."""
        return InProcess(Signatures(self.model, self.preprocessor))

    @cached_property
    def _unparsed(self) -> Preprocessor:
        return replace(self.preprocessor, trees=TreeSource("right"))
