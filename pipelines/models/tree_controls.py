"""Do trees add anything to a checker, in naming wrong phrases or in the verdict?

python -m pipelines.models.tree_controls RUN DATA MIX

MIX is what mix_large.py wrote. The run's backbone is frozen, and heads over parsed and over
balanced trees learn from its states. Each way of naming phrases gets its best settings on dev.
"""

import itertools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import kerasnli
from kerasnli.data.batches import TAGS, Batch
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.layers import pair_features
from kerasnli.layers.attention import MASKED_SCORE
from kerasnli.models.pair_model import model_class
from kerasnli.models.parts import PackedPairs
from kerasnli.models.pretrained import LeafTreeLSTM
from kerasnli.tasks.phrases import best_phrases
from kerasnli.text.places import token_places
from kerasnli.text.trees import spans
from kerasnli.training.course import Course
from pipelines.claims import public
from pipelines.tasks.grounding import PARTLY_WRONG, drawn

TAGGED, OTHERS, EPOCHS = 2500, 2500, 3
SETTINGS = list(itertools.product((0.3, 0.4, 0.5, 0.6, 0.7), (0.0, 0.1, 0.3, 0.6)))


class ConstituentScorer(keras.Model):
    """Each constituent of a hypothesis attends over the premise's, and gets a score."""

    def __init__(self, config: kerasnli.RunConfig, backbone: Any) -> None:
        super().__init__()
        self.settings, self.part = config, LeafTreeLSTM(config, backbone)
        self.encoder = self.part.encoder
        self.hidden, self.score = keras.layers.Dense(config.units, "relu"), keras.layers.Dense(1)
        self.hidden.build((None, None, 4 * config.units))
        self.score.build((None, None, config.units))
        self.built = True

    def call(self, batch: Batch, training: bool = False) -> tf.Tensor:
        """Gives each word the mean score of its constituents, in which small ones count most."""
        both = self.part.encode_pairs(PackedPairs(batch, self.settings, batch), training)
        (seen, own), (is_seen, _), (_, bounds) = (tf.split(part, 2) for part in both[:3])
        scores = tf.matmul(own, seen, transpose_b=True)
        found = tf.nn.softmax(tf.where(is_seen[:, None], scores, MASKED_SCORE)) @ seen
        logits = self.score(self.hidden(pair_features(own, found)))
        places = tf.range(tf.shape(batch["hypothesis_ids"])[1])
        within = tf.cast((bounds[..., :1] <= places) & (places < bounds[..., 1:]), tf.float32)
        shares = tf.math.divide_no_nan(within, tf.reduce_sum(within, axis=2, keepdims=True))
        if training:
            tags = tf.cast(batch[TAGS], tf.float32)[..., None]
            wrong, known = shares @ tf.nn.relu(tags), shares @ tf.abs(tags)
            losses = known * tf.nn.sigmoid_cross_entropy_with_logits(wrong, logits)
            self.add_loss(tf.math.divide_no_nan(tf.reduce_sum(losses), tf.reduce_sum(known)))
        return tf.math.divide_no_nan(
            tf.reduce_sum(shares * tf.sigmoid(logits), 1), tf.reduce_sum(shares, 1)
        )


def word_f1(pairs: EncodedPairs, faults: dict[int, np.ndarray], flat: bool = False) -> str:
    """The best F1 on these rows. Phrases are constituents or, if `flat`, any runs of words."""
    counts = np.zeros((len(SETTINGS), 2))
    for row, own in faults.items():
        pair, tree = (
            pairs.corpus.pairs.pairs[row],
            pairs.corpus.sentences.tree(pairs.corpus.hypothesis[row]),
        )
        places = token_places(pair.hypothesis, tree.tokens)
        is_word = np.array([any(map(str.isalnum, pair.hypothesis[a:b])) for a, b in places])
        wrong = is_word & [any(s < b and a < e for s, e in pair.spans) for a, b in places]
        if not 0 < wrong.sum() < PARTLY_WRONG * is_word.sum():
            continue
        allowed = (
            list(itertools.combinations(range(len(places) + 1), 2))
            if flat
            else spans(tree.transitions)
        )
        for number, settings in enumerate(SETTINGS):
            blamed = np.zeros(len(places), bool)
            for start, end in best_phrases(allowed, own[: len(places)], is_word, *settings):
                blamed[start:end] = is_word[start:end]
            counts[number] += 2 * (blamed & wrong).sum(), blamed.sum() + wrong.sum()
    scores = counts[:, 0] / counts[:, 1]
    return f"{scores.max():.3f}, with the threshold and the cost {SETTINGS[scores.argmax()]}"


def in_order(pairs: EncodedPairs, function: Callable[[Batch], tf.Tensor]) -> list[np.ndarray]:
    """What a function gives for each pair."""
    found = [row for batch, _ in pairs.by_length() for row in function(batch).numpy()]
    return [found[n] for n in np.argsort(np.concatenate(pairs.scoring_rows()))]


def main(name: str, data: str, mix: str) -> None:
    run = kerasnli.load(name, precision="int8")
    rows, dev = (
        list(map(json.loads, Path(mix, file).read_text().splitlines()))
        for file in ("large.jsonl", "large-dev.jsonl")
    )
    # The public sets come first, and have about 3,900 rows with spans.
    train = public.drawn([row for row in rows if row.get("spans")][:3900], TAGGED)
    train += public.drawn(rows, OTHERS)
    answers = [row for row in drawn(Path(data, "grounding"), None) if row["set"] == "ragtruth"]
    dev += (faulty := [row for row in public.by_sentence(answers) if row["spans"]])
    gathered = kerasnli.prepare(run.config, train, dev)
    train, dev = (part.corpus.pairs for part in (gathered.train, gathered.dev))
    first = next(
        n for n, pair in enumerate(dev.pairs) if pair.line > dev.pairs[-1].line - len(faulty)
    )
    said = run.answers(gathered.dev)
    flagged = [n for n in range(first, len(dev)) if said.probabilities[n].argmax()]

    def accuracy(probabilities: Any) -> str:
        pairs = zip(dev.pairs[:first], np.argmax(probabilities, axis=1), strict=False)
        right = [found > 0 if pair.is_open else found == pair.label for pair, found in pairs]
        return f"{np.mean(right):.1%} of {len(right):,}"

    tagged = {row: said.faults[row] for row in flagged}
    print(f"The run's own verdicts: {accuracy(said.probabilities)}")
    print(f"The run's tagger, on any runs of words: {word_f1(gathered.dev, tagged, flat=True)}")
    for trees in ("parser", "balanced"):
        config = kerasnli.make_config(
            "tree-deberta", trees=trees, restraint=0.02, epochs=1, batch_size=32
        )
        course = Course(config, prepared := kerasnli.prepare(config, train, dev))
        keras.utils.set_random_seed(0)
        backbone = run.model.backbone
        model = model_class(config.preset.stored_as)(
            config, len(prepared.vectors), backbone.output_dim, backbone
        )
        course.keep_states(model)
        print(f"The run's tagger, on constituents, trees {trees}: {word_f1(course.dev, tagged)}")

        scorer = ConstituentScorer(config, backbone)
        scorer.compile(keras.optimizers.Adam(5e-4), jit_compile=False)
        batches = course.batches(0).map(lambda batch, _: (batch,))
        scorer.fit(batches, steps_per_epoch=EPOCHS * course.epoch_steps, verbose=0, shuffle=False)
        faults = in_order(course.dev, tf.function(scorer, reduce_retracing=True))
        found = word_f1(course.dev, {row: faults[row] for row in flagged})
        print(f"Attention over constituents, trees {trees}: {found}")

        kerasnli.compile_model(model, config, course.epoch_steps)
        model.fit(**course.fit_arguments(0), steps_per_epoch=course.steps, verbose=0)
        found = accuracy(in_order(course.dev, tf.function(model, reduce_retracing=True)))
        print(f"The verdicts of a tree head, trees {trees}: {found}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
