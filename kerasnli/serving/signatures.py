"""The functions that an export offers."""

from collections.abc import Callable

import tensorflow as tf

from kerasnli.data.preprocessor import Preprocessor
from kerasnli.models.parts import BATCH_SPEC
from kerasnli.models.task import PairTask
from kerasnli.serving.chunking import Outputs, map_chunks
from kerasnli.serving.requests import Side, first_error, named_error, read_parses, read_text
from kerasnli.text.tokenizer import fold
from kerasnli.text.transitions import to_brackets

_STRINGS = tf.TensorSpec([None], tf.string)
_TOKENS = tf.RaggedTensorSpec([None, None], tf.string)


class Signatures:
    """A model's signatures. The parts that they share are traced, and stored, once."""

    def __init__(self, model: PairTask, preprocessor: Preprocessor) -> None:
        self._model, self._vocabulary = model, preprocessor.vocabulary
        self._read_text = _traced(read_text, _STRINGS)
        self._read_parses = _traced(read_parses, _STRINGS)
        self._build_trees = _traced(preprocessor.trees.build, _TOKENS)
        self._ids = _traced(self._look_up, _TOKENS)
        self._match = _traced(self._match_and_classify, BATCH_SPEC)

    def offered(self) -> dict[str, tuple[Callable[..., Outputs], tuple[str, ...]]]:
        """Each signature that suits the model, with the names of its string inputs."""
        pair = ("premise", "hypothesis")
        offered: dict[str, tuple[Callable[..., Outputs], tuple[str, ...]]] = {
            "serving_default": (self.classify, pair),
            "from_parses": (self.from_parses, pair),
        }
        if self._model.encodes:
            offered["encode"] = (self.encode, ("sentence",))
        if self._model.explains:
            offered["explain"] = (self.explain, pair)
        return offered

    def classify(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> Outputs:
        """Labels pairs of sentences."""
        return self._on_pairs(self._read_text(premise), self._read_text(hypothesis))

    def from_parses(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> Outputs:
        """Labels pairs of bracketed binary trees."""
        return self._on_pairs(self._read_parses(premise), self._read_parses(hypothesis))

    def explain(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> Outputs:
        """Labels pairs of sentences, and gives their trees, spans and attention weights."""
        return self._on_pairs(self._read_text(premise), self._read_text(hypothesis), explain=True)

    def encode(self, sentence: tf.Tensor) -> Outputs:
        """Gives each sentence's vector."""
        side = self._read_text(sentence)

        def encode_rows(rows: tf.Tensor) -> Outputs:
            return {"vector": self._model.encode(*self._select(side, rows)[1:])}

        outputs = map_chunks(encode_rows, side.lengths, tf.equal(side.error, ""))
        return {**outputs, "error": named_error("sentence", side)}

    def _on_pairs(self, premise: Side, hypothesis: Side, explain: bool = False) -> Outputs:
        sides = {"premise": premise, "hypothesis": hypothesis}
        counts_agree = tf.debugging.Assert(
            tf.equal(tf.size(premise.error), tf.size(hypothesis.error)),
            ["premise and hypothesis must have the same number of rows"],
        )
        with tf.control_dependencies([counts_agree]):
            error = first_error(*(named_error(name, side) for name, side in sides.items()))
            lengths = tf.maximum(premise.lengths, hypothesis.lengths)

        def answer_rows(rows: tf.Tensor) -> Outputs:
            batch, written = {}, {}
            for name, side in sides.items():
                tokens, ids, transitions = self._select(side, rows)
                batch.update({f"{name}_ids": ids, f"{name}_transitions": transitions})
                if explain:
                    written[f"{name}_tree"] = self._write(tokens, transitions)
            outputs = self._match(batch)
            return (
                {**outputs, **written} if explain else {"probabilities": outputs["probabilities"]}
            )

        good = tf.equal(error, "")
        outputs = map_chunks(answer_rows, lengths, good)
        label = tf.gather(self._model.config.labels, tf.argmax(outputs["probabilities"], axis=1))
        return {**outputs, "label": tf.where(good, label, ""), "error": error}

    def _select(self, side: Side, rows: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor, tf.Tensor]:
        """Some rows' tokens, ids and transitions."""
        tokens = tf.gather(side.tokens, rows)
        ids = self._ids(tokens)
        if side.transitions is None:
            return tokens, ids, self._build_trees(tokens)
        return tokens, ids, tf.gather(side.transitions[:, : 2 * tf.shape(ids)[1] - 1], rows)

    def _look_up(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        ids = self._vocabulary.lookup(fold(tokens.values))
        return tokens.with_values(ids).to_tensor()

    def _match_and_classify(self, batch: dict[str, tf.Tensor]) -> Outputs:
        match = self._model.match(batch)
        outputs = {"probabilities": self._model.classify(match.features)}
        return outputs if match.alignment is None else {**outputs, **match.alignment._asdict()}

    def _write(self, tokens: tf.RaggedTensor, transitions: tf.Tensor) -> tf.Tensor:
        if self._model.config.preset.uses_trees:
            return to_brackets(tokens, transitions)
        return tf.strings.reduce_join(tokens, axis=1, separator=" ")


def _traced(function: Callable, spec: object) -> Callable:
    return tf.function(function, input_signature=[spec], autograph=False)
