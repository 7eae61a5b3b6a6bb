"""A run behind the batcher: its export's signatures, in this process."""

import threading
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from kerasnli.data.sentences import utf8
from kerasnli.engine.executor import forward_only
from kerasnli.errors import InputError
from kerasnli.runs.run import Prediction, Run
from kerasnli.server.batching import Batcher, Row
from kerasnli.serving.signatures import Signatures

_WARM_UP = b"( A ( dog runs ) )"  # It is both a text and a tree.


class Served:
    """Traces each signature and calls it once.

    Attributes:
        inputs: The names of each signature's inputs.
    """

    def __init__(self, run: Run) -> None:
        offered = Signatures(run.model, run.preprocessor).offered()
        self.run, self.inputs = run, {name: inputs for name, (_, inputs) in offered.items()}
        self._traced = {}
        for name, (function, inputs) in offered.items():
            specs = [tf.TensorSpec([None], tf.string)] * len(inputs)
            with forward_only():
                traced = tf.function(function, autograph=False).get_concrete_function(*specs)
            self._traced[name] = traced
            self._answer(name, [(_WARM_UP,) * len(inputs)])
        run.preprocessor.sizes([_WARM_UP.decode()])
        self.batcher = Batcher(self._answer)

    def _answer(self, signature: str, rows: list[Row]) -> list[dict[str, Any]]:
        outputs = self._traced[signature](*map(tf.constant, zip(*rows, strict=True)))
        arrays = {name: tensor.numpy() for name, tensor in outputs.items()}
        return [{name: array[n] for name, array in arrays.items()} for n in range(len(rows))]


class SharedRun:
    """What one request's `check` or `classify` takes for a run. Its pairs share the batches."""

    def __init__(self, served: Served, gone: threading.Event) -> None:
        self._batcher, self._gone = served.batcher, gone
        self.preprocessor, self.labels = served.run.preprocessor, served.run.labels

    def predict(self, premises: list[str], hypotheses: list[str]) -> Sequence[Prediction]:
        """Waits for the pairs' answers."""
        rows = list(zip(map(utf8, premises), map(utf8, hypotheses), strict=True))
        answers = self._batcher.submit("serving_default", rows, self._gone).result()
        if error := next(filter(None, (answer["error"] for answer in answers)), None):
            raise InputError(f"{error.decode()}.")
        return [Prediction.of(answer["probabilities"], self.labels) for answer in answers]
