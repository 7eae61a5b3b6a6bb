"""The functions that an export offers."""

from collections.abc import Callable

import tensorflow as tf

from kerasnli.constants import LABELS, MARKS, SHIFT, UNKNOWN_ID
from kerasnli.data.batches import Numbered, batch_spec, make_batch
from kerasnli.data.preprocessor import Preprocessor
from kerasnli.models.base import PairTask
from kerasnli.serving.answers import unpadded, with_error
from kerasnli.serving.chunking import Outputs, map_chunks
from kerasnli.serving.requests import (
    Side,
    first_error,
    limited,
    named_error,
    read_parses,
    read_text,
)
from kerasnli.text.spacing import written
from kerasnli.text.tokenizer import fold
from kerasnli.text.transitions import fixed_shape, to_brackets

# `explain` pads every row to the batch's longest, and a server's batch holds other clients' rows.
MAX_PADDED_TOKENS = 100
DEFAULT, TAG = "serving_default", "tag"

_STRINGS = tf.TensorSpec([None], tf.string)
_TOKENS = tf.RaggedTensorSpec([None, None], tf.string)


class Signatures:
    """A model's signatures. The parts that they share are traced, and stored, once."""

    def __init__(self, model: PairTask, preprocessor: Preprocessor) -> None:
        self.model, self._vocabulary = model, preprocessor.vocabulary
        self._read_text = _traced(read_text, _STRINGS)
        self._read_parses = _traced(read_parses, _STRINGS)
        self._build_trees = _traced(preprocessor.trees.build, _TOKENS)
        self._ids = _traced(self._look_up, _TOKENS)
        self._match = _traced(self._match_and_classify, batch_spec(model.config.preset))
        self._preprocessor, self._pieces = preprocessor, preprocessor.pieces

    def offered(self) -> dict[str, tuple[Callable[..., Outputs], tuple[str, ...]]]:
        """Each signature that suits the model, with the names of its string inputs."""
        pair = ("premise", "hypothesis")
        offered: dict[str, tuple[Callable[..., Outputs], tuple[str, ...]]] = {
            DEFAULT: (self.classify, pair),
            "from_parses": (self.from_parses, pair),
        }
        if self.model.encodes:
            offered["encode"] = (self.encode, ("sentence",))
        if self.model.config.preset.explains:
            offered["explain"] = (self.explain, pair)
            offered["explain_unpadded"] = (self.explain_unpadded, pair)
        return offered

    def classify(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> Outputs:
        """Labels pairs of sentences."""
        return self._on_pairs(self._read_text(premise), self._read_text(hypothesis))

    def tag(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> Outputs:
        """`classify` with `faults`, for a model that tags words. An export does not offer it."""
        return self._on_pairs(
            self._read_text(premise), self._read_text(hypothesis), also=("faults",)
        )

    def from_parses(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> Outputs:
        """Labels pairs of bracketed binary trees."""
        return self._on_pairs(self._read_parses(premise), self._read_parses(hypothesis))

    def explain(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> Outputs:
        """Labels pairs of sentences, and gives their trees, spans and attention weights."""
        first, second = (
            limited(self._read_text(text), MAX_PADDED_TOKENS, "call explain_unpadded")
            for text in (premise, hypothesis)
        )
        return self._on_pairs(first, second, explained=dict)

    def explain_unpadded(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> Outputs:
        """`explain` for sentences of any length, with each row's spans and weights as JSON text."""
        return self._on_pairs(self._read_text(premise), self._read_text(hypothesis), unpadded)

    def encode(self, sentence: tf.Tensor) -> Outputs:
        """Gives each sentence's vector."""
        side = self._read_text(sentence)

        def encode_rows(rows: tf.Tensor) -> Outputs:
            return {"vector": self.model.encode(*self._select([side], rows)[0][:2])}

        outputs = map_chunks(encode_rows, side.lengths, tf.equal(side.error, ""))
        return with_error(outputs, named_error("sentence", side))

    def _on_pairs(
        self,
        premise: Side,
        hypothesis: Side,
        explained: Callable[[Outputs], Outputs] | None = None,
        also: tuple[str, ...] = (),
    ) -> Outputs:
        """Labels pairs. `explained` gives their explanations a form; without it there are none."""
        sides = {"premise": premise, "hypothesis": hypothesis}
        counts_agree = tf.debugging.Assert(
            tf.equal(tf.size(premise.error), tf.size(hypothesis.error)),
            ["premise and hypothesis must have the same number of rows"],
        )
        with tf.control_dependencies([counts_agree]):
            error = first_error(*(named_error(name, side) for name, side in sides.items()))
            lengths = tf.maximum(premise.lengths, hypothesis.lengths)
            if self._pieces:
                texts = [written(s.tokens) if s.text is None else s.text for s in sides.values()]
                ids = self._pieces.traced_ids(tf.concat(texts, axis=0))
                pieces = tf.cast(tf.add_n(tf.split(ids.row_lengths(), 2)), tf.int32) + MARKS
                limit = self._preprocessor.limit
                fault = f"the pair has more than {limit} word pieces"
                too_long = tf.where(pieces > limit, fault, "")
                error, lengths = first_error(error, too_long), tf.maximum(lengths, pieces)

        def answer_rows(rows: tf.Tensor) -> Outputs:
            parses = bool(explained) or self.model.config.preset.decides_by_trees
            if self._pieces and not (parses or also):
                numbered = _with_pieces(
                    [_one_word(rows)] * 2,
                    tf.gather(ids, tf.concat([rows, rows + tf.size(error)], 0)),
                )
            else:
                numbered = self._select(list(sides.values()), rows, parses)
                tokens = [tf.gather(side.tokens, rows) for side in sides.values()]
                if self._pieces:
                    both = tf.concat([tf.gather(text, rows) for text in texts], axis=0)
                    numbered = _with_pieces(
                        numbered, *self._pieces.traced_tokenize(both, tf.concat(tokens, axis=0))
                    )
            batch = make_batch(numbered[0], numbered[1], self._pieces)
            outputs = self._match(
                {name: batch[name] for name in batch_spec(self.model.config.preset)}
            )
            if explained:
                trees = map(self._write, tokens, (side.transitions for side in numbered))
                outputs.pop("faults", None)
                return explained(outputs) | {f"{name}_tree": next(trees) for name in sides}
            return {name: outputs[name] for name in ("probabilities", *also)}

        outputs = with_error(map_chunks(answer_rows, lengths, tf.equal(error, "")), error)
        labels = self.model.config.labels
        label = tf.gather(labels, tf.argmax(outputs["probabilities"], axis=1))
        outputs["label"] = tf.where(tf.equal(outputs["error"], ""), label, "")
        if labels != LABELS:  # In each row, since a server cuts every output along the batch.
            outputs["labels"] = tf.tile([labels], [tf.size(label), 1])
        return outputs

    def _select(self, sides: list[Side], rows: tf.Tensor, parses: bool = True) -> list[Numbered]:
        """Some rows' ids and transitions. Unless it `parses`, their trees are the cheapest."""
        tokens = tf.concat([tf.gather(side.tokens, rows) for side in sides], axis=0)
        lengths = [tf.gather(side.lengths, rows) for side in sides]
        if not parses:
            trees = [fixed_shape(own, "right") for own in lengths]
        elif (
            sides[0].transitions is None
        ):  # One call for all sides takes little longer than for one.
            trees = tf.split(self._build_trees(tokens), len(sides))
        else:
            trees = [tf.gather(side.transitions, rows) for side in sides]
        each = zip(
            tf.split(self._ids(tokens), len(sides)), trees, map(tf.reduce_max, lengths), strict=True
        )
        return [Numbered(ids[:, :most], tree[:, : 2 * most - 1]) for ids, tree, most in each]

    def _look_up(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        ids = self._vocabulary.lookup(fold(tokens.values))
        return tokens.with_values(ids).to_tensor()

    def _match_and_classify(self, batch: dict[str, tf.Tensor]) -> Outputs:
        match = self.model.match(batch)
        outputs = {"probabilities": self.model.classify(match.features)}
        outputs |= {} if match.faults is None else {"faults": match.faults}
        return outputs if match.alignment is None else {**outputs, **match.alignment._asdict()}

    def _write(self, tokens: tf.RaggedTensor, transitions: tf.Tensor) -> tf.Tensor:
        if self.model.config.preset.uses_trees:
            return to_brackets(tokens, transitions)
        return tf.strings.reduce_join(tokens, axis=1, separator=" ")


def _one_word(rows: tf.Tensor) -> Numbered:
    """Stands for the words and the tree of sentences of which a model reads only the pieces."""
    ones = tf.ones([tf.size(rows), 1], tf.int32)
    return Numbered(UNKNOWN_ID * ones, SHIFT * ones, word_pieces=tf.stack([0 * ones, ones], axis=2))


def _with_pieces(
    sides: list[Numbered], ids: tf.RaggedTensor, word_pieces: tf.RaggedTensor | None = None
) -> list[Numbered]:
    """Gives two sides the pieces of both, of which the premises' come first."""
    pieces, counts = tf.split(ids.to_tensor(), 2), tf.split(tf.cast(ids.row_lengths(), tf.int32), 2)
    if word_pieces is not None:
        halves = zip(sides, tf.split(word_pieces.to_tensor(), 2), strict=True)
        sides = [
            side._replace(word_pieces=half[:, : tf.shape(side.ids)[1]]) for side, half in halves
        ]
    return [side._replace(pieces=pieces[n], piece_counts=counts[n]) for n, side in enumerate(sides)]


def _traced(function: Callable, spec: object) -> Callable:
    return tf.function(function, input_signature=[spec], autograph=False)
