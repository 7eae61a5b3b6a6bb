"""A model's variables as named arrays."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

from kerasnli.storage.arrays import Arrays
from kerasnli.storage.manifest import VECTORS, damaged

ADAPTERS = "backbone.blocks."  # How their names start.
_SCALES = ":scales"  # Follows the name of an int8 array: one factor for each of its rows.


def named_variables(model: keras.Model, seeds: bool = False) -> dict[str, keras.Variable]:
    """Names each weight by the attributes that lead to it, such as "encoder.cells.0.kernel".

    Unlike Keras's own names, these do not depend on what else a process has built. They are
    part of the run format. With `seeds`, the dropout layers' random states are included. Of a
    backbone, only the adapters are.
    """
    found: dict[int, tuple[str, keras.Variable]] = {}
    shared = [("embedding", model.embedding), ("backbone", model.backbone)]
    layers = [*shared, *_children(model)]
    for name, variable in _walk(layers, seeds):
        found.setdefault(id(variable), (name, variable))
    return dict(found.values())


def adapter_rank(arrays: Arrays) -> int:
    """The rank of the adapters among stored weights, or 0 if there are none."""
    return len(arrays.get(f"{ADAPTERS}0.query.up", ()))


def read_values(variables: Mapping[str, keras.Variable]) -> Arrays:
    """Copies variables into arrays."""
    return {name: variable.numpy() for name, variable in variables.items()}


def compacted(arrays: Arrays) -> Arrays:
    """Shrinks weights for shipping: word vectors to int8, other matrices to float16."""
    small = {name: a.astype(np.float16) if a.ndim > 1 else a for name, a in arrays.items()}
    if VECTORS not in arrays:
        return small
    scales = np.abs(arrays[VECTORS]).max(axis=1, keepdims=True) / 127
    small[VECTORS] = np.round(arrays[VECTORS] / np.where(scales, scales, 1)).astype(np.int8)
    return {**small, VECTORS + _SCALES: scales}


def expanded(arrays: Arrays) -> Arrays:
    """Multiplies each int8 array of `compacted` by its factors."""
    scaled = {
        name: a * arrays[name + _SCALES] for name, a in arrays.items() if name + _SCALES in arrays
    }
    return {**arrays, **scaled}


def assign(variables: Mapping[str, keras.Variable], arrays: Arrays, path: Path) -> None:
    """Gives each variable the array of its name, from those of a run's file at `path`."""
    try:
        for name, variable in variables.items():
            if arrays[name].shape != tuple(variable.shape):
                raise ValueError(f"{name} has the shape {arrays[name].shape}, not {variable.shape}")
            variable.assign(arrays[name].astype(variable.dtype))
    except (KeyError, ValueError) as error:
        raise damaged(path.parent, path.name, error) from None


def _children(layer: keras.Layer) -> list[tuple[str, Any]]:
    if hasattr(layer, "adapters"):
        return list(layer.adapters().items())
    public = {name: value for name, value in vars(layer).items() if not name.startswith("_")}
    if isinstance(layer, keras.layers.Dense):  # Keras's own layers keep these behind properties.
        public["kernel"] = layer.kernel
    elif isinstance(layer, keras.layers.Embedding):
        public["embeddings"] = layer.embeddings
    return sorted(public.items(), key=lambda child: child[0])


def _walk(children: list[tuple[str, Any]], seeds: bool) -> Iterator[tuple[str, keras.Variable]]:
    for name, value in children:
        if isinstance(value, keras.Variable):
            yield name, value
        elif seeds and isinstance(value, keras.random.SeedGenerator):
            yield name, value.state
        elif isinstance(value, keras.Layer):
            yield from _walk([(f"{name}.{n}", child) for n, child in _children(value)], seeds)
        elif isinstance(value, list):
            yield from _walk([(f"{name}.{n}", child) for n, child in enumerate(value)], seeds)
