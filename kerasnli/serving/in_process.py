"""Calling a model's signatures with no export between."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from kerasnli.engine.executor import forward_only
from kerasnli.serving.signatures import DEFAULT, TAG, Signatures


class InProcess:
    """Traces each signature when it is first called.

    Attributes:
        inputs: The names of the inputs of each signature that an export offers.
        judge: The signature that `check` asks.
    """

    def __init__(self, signatures: Signatures) -> None:
        offered = signatures.offered()
        self.inputs = {name: inputs for name, (_, inputs) in offered.items()}
        self._functions = {name: function for name, (function, _) in offered.items()}
        self._functions[TAG] = signatures.tag
        self.judge = TAG if signatures.model.config.preset.reads_documents else DEFAULT
        self._traced: dict[str, Callable] = {}
        self._tracing = threading.Lock()

    def answer(self, name: str, rows: Sequence[tuple[bytes, ...]]) -> list[dict[str, Any]]:
        """Takes each row's strings, and gives each row's outputs."""
        with self._tracing, forward_only():
            if name not in self._traced:
                specs = [tf.TensorSpec([None], tf.string)] * len(rows[0])
                function = tf.function(self._functions[name], autograph=False)
                self._traced[name] = function.get_concrete_function(*specs)
        outputs = self._traced[name](*map(tf.constant, zip(*rows, strict=True)))
        arrays = {key: tensor.numpy() for key, tensor in outputs.items()}
        return [{key: array[n] for key, array in arrays.items()} for n in range(len(rows))]
