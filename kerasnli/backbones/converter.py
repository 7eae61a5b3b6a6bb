"""The one map from a checkpoint's names to the backbone's weights."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import safetensors
import tensorflow as tf

from kerasnli.errors import InputError
from kerasnli.storage.hub import WEIGHTS, Checkpoint

logger = logging.getLogger(__name__)

_ROWS_AT_A_TIME = 16_384


def _layers(backbone: Any, with_classifier: bool) -> Iterator[tuple[str, keras.Layer]]:
    yield "embeddings.word_embeddings", backbone.embedding
    yield "embeddings.LayerNorm", backbone.embedding_norm
    yield "encoder.rel_embeddings", backbone.positions
    yield "encoder.LayerNorm", backbone.position_norm
    for number, block in enumerate(backbone.blocks):
        name = f"encoder.layer.{number}"
        yield f"{name}.attention.self.query_proj", block.attention.query
        yield f"{name}.attention.self.key_proj", block.attention.key
        yield f"{name}.attention.self.value_proj", block.attention.value
        yield f"{name}.attention.output.dense", block.attention.mixed
        yield f"{name}.attention.output.LayerNorm", block.first_norm
        yield f"{name}.intermediate.dense", block.widened
        yield f"{name}.output.dense", block.narrowed
        yield f"{name}.output.LayerNorm", block.second_norm
    if with_classifier:
        yield "pooler.dense", backbone.pooler
        yield "classifier", backbone.classifier


def load_checkpoint(backbone: Any, checkpoint: Checkpoint, with_classifier: bool) -> None:
    """Gives a `DebertaBackbone` its weights, or raises InputError if they do not fit."""
    names, path = _names(checkpoint), checkpoint.folder / WEIGHTS
    try:
        for prefix, layer in _layers(backbone, with_classifier):
            own = (weight for weight in layer.weights if weight.name not in ("down", "up"))
            for weight, name in zip(own, (f"{prefix}.weight", f"{prefix}.bias"), strict=False):
                if name not in names:
                    raise ValueError(f"it has no {name}")
                _assign(weight, path, names[name])
    except (safetensors.SafetensorError, OSError, TypeError, ValueError) as error:
        raise InputError(f"cannot use {path} ({error}).") from None


def _assign(weight: keras.Variable, path: Path, name: str) -> None:
    is_kernel = weight.name == "kernel"  # PyTorch has those the other way round.
    shape = tuple(weight.shape)[:: -1 if is_kernel else 1]
    step = shape[0] if is_kernel else _ROWS_AT_A_TIME
    for start in range(0, shape[0], step):
        rows = slice(start, min(start + step, shape[0]))
        # Opened for each part, since what was read of an open file stays in memory.
        with safetensors.safe_open(path, "numpy") as stored:
            if (found := tuple(stored.get_slice(name).get_shape())) != shape:
                raise ValueError(f"{name} has the shape {found}, and config.json says {shape}")
            array = stored.get_slice(name)[rows]
        values = tf.cast(array.T if is_kernel else array, weight.dtype)
        if step >= shape[0]:
            weight.assign(values)
        else:  # Assigning to a slice would copy the whole table each time.
            weight.value.scatter_update(tf.IndexedSlices(values, tf.range(rows.start, rows.stop)))


def verdict_shares(checkpoint: Checkpoint, strict: bool) -> np.ndarray | None:
    """[its classifier's labels, `LABELS`]: how each one's probability is dealt out, if it is."""
    labels = checkpoint.architecture.labels
    if strict and "classifier.weight" in _names(checkpoint):
        checkpoint.architecture.inference_labels(checkpoint.name)
        labels = labels.respelled
    if not labels.of_inference:
        logger.info("no classifier of %s is used, so answers start at even odds", checkpoint.name)
        return None
    coverage = labels.coverage().T
    return coverage / coverage.sum(axis=1, keepdims=True)


def _names(checkpoint: Checkpoint) -> dict[str, str]:
    try:
        with safetensors.safe_open(checkpoint.folder / WEIGHTS, "numpy") as stored:
            return {name.removeprefix("deberta."): name for name in stored.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"cannot use {checkpoint.folder / WEIGHTS} ({error}).") from None
