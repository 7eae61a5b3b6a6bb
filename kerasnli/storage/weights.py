"""A model's variables as named arrays in an `.npz` file, which holds no code."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

from kerasnli.files import atomic_path
from kerasnli.storage.manifest import damaged

Arrays = dict[str, np.ndarray]

_VECTORS = "embedding.embeddings"
_SCALES = ":scales"  # Follows the name of an int8 array: one factor for each of its rows.


def named_variables(model: keras.Model, seeds: bool = False) -> dict[str, keras.Variable]:
    """Names each weight by the attributes that lead to it, such as "encoder.cells.0.kernel".

    Unlike Keras's own names, these do not depend on what else a process has built. They are
    part of the run format. With `seeds`, the dropout layers' random states are included.
    """
    found: dict[int, tuple[str, keras.Variable]] = {}
    layers = [("embedding", model.embedding), *_children(model)]  # The embedding is shared.
    for name, variable in _walk(layers, seeds):
        found.setdefault(id(variable), (name, variable))
    return dict(found.values())


def read_values(variables: Mapping[str, keras.Variable]) -> Arrays:
    """Copies variables into arrays."""
    return {name: variable.numpy() for name, variable in variables.items()}


def compacted(arrays: Arrays) -> Arrays:
    """Shrinks weights for shipping: word vectors to int8, other matrices to float16."""
    small = {name: a.astype(np.float16) if a.ndim > 1 else a for name, a in arrays.items()}
    scales = np.abs(arrays[_VECTORS]).max(axis=1, keepdims=True) / 127
    small[_VECTORS] = np.round(arrays[_VECTORS] / np.where(scales, scales, 1)).astype(np.int8)
    return {**small, _VECTORS + _SCALES: scales}


def save_arrays(path: Path, arrays: Mapping[str, Any], compress: bool = False) -> None:
    """Writes arrays atomically."""
    with atomic_path(path) as partial, partial.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, **arrays)


def restore(path: Path, variables: Mapping[str, keras.Variable]) -> Arrays:
    """Assigns each variable its array from a run's file, and returns the arrays left over."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            arrays = dict(stored)
        for name, variable in variables.items():
            array = arrays.pop(name)
            if name + _SCALES in arrays:
                array = array * arrays.pop(name + _SCALES)
            if array.shape != tuple(variable.shape):
                raise ValueError(f"{name} has the shape {array.shape}, not {variable.shape}")
            variable.assign(array.astype(variable.dtype))
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path.parent, path.name, error) from None
    return arrays


def _children(layer: keras.Layer) -> list[tuple[str, Any]]:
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
