"""What a batch holds. Training, scoring and serving all make theirs here."""

from typing import NamedTuple

import tensorflow as tf

from kerasnli.config.presets import Preset
from kerasnli.text.pieces import PieceTokenizer

Batch = dict[str, tf.Tensor]
SIDES = ("premise", "hypothesis")
# What a batch to learn from may say beside its labels.
OPEN = "is_open"  # [batch]: whether any label but entailment is right.
TAGS = "hypothesis_tags"  # [batch, words]: 1 for a wrong word, -1 for a right one, and else 0.


class Numbered(NamedTuple):
    """A batch's premises or hypotheses, in int32. All is padded on the right with 0."""

    ids: tf.Tensor  # [batch, words]
    transitions: tf.Tensor  # [batch, 2 * words - 1]
    pieces: tf.Tensor | None = None  # [batch, pieces], for a backbone.
    piece_counts: tf.Tensor | None = None  # [batch]
    word_pieces: tf.Tensor | None = None  # [batch, words, 2]: a start and an end in `pieces`.


def batch_spec(preset: Preset) -> dict[str, tf.TensorSpec]:
    """The entries of the batches that a preset's model takes."""
    shapes: dict[str, list] = {
        f"{side}_{part}": [None, None] for side in SIDES for part in ("ids", "transitions")
    }
    if preset.has_backbone:
        shapes |= {"pieces": [None, None], "piece_counts": [None]}
        shapes |= {f"{side}_word_pieces": [None, None, 2] for side in SIDES if preset.uses_trees}
    return {name: tf.TensorSpec(shape, tf.int32) for name, shape in shapes.items()}


def make_batch(premise: Numbered, hypothesis: Numbered, tokenizer: PieceTokenizer | None) -> Batch:
    """Names both sides' entries. A backbone's `pieces` are [CLS] premise [SEP] hypothesis [SEP]."""
    sides = dict(zip(SIDES, (premise, hypothesis), strict=True))
    batch = {f"{name}_ids": side.ids for name, side in sides.items()}
    batch |= {f"{name}_transitions": side.transitions for name, side in sides.items()}
    if tokenizer is None:
        return batch
    mark = tf.ones([tf.shape(premise.ids)[0], 1], tf.int32)
    parts, masks, counts = [mark * tokenizer.cls_id], [mark > 0], mark[:, 0]
    for name, side in sides.items():
        if side.word_pieces is not None:
            batch[f"{name}_word_pieces"] = side.word_pieces + counts[:, None, None]
        parts += [side.pieces, mark * tokenizer.sep_id]
        masks += [tf.sequence_mask(side.piece_counts, tf.shape(side.pieces)[1]), mark > 0]
        counts += side.piece_counts + tf.constant(1)
    flat = tf.boolean_mask(tf.concat(parts, axis=1), tf.concat(masks, axis=1))
    starts = tf.cumsum(tf.cast(counts, tf.int64), exclusive=True)
    return batch | {"pieces": padded(flat, starts, counts), "piece_counts": counts}


def padded(flat: tf.Tensor, starts: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Cuts rows out of [items, ...], into int32 [rows, longest, ...] with 0 for padding."""
    mask = tf.sequence_mask(lengths)
    places = tf.where(mask, starts[:, None] + tf.range(tf.shape(mask, tf.int64)[1]), 0)
    mask = mask if flat.shape.rank == 1 else mask[..., None]
    return tf.where(mask, tf.cast(tf.gather(flat, places), tf.int32), 0)
