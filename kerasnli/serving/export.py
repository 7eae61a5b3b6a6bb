"""Writing a model as the next version of a SavedModel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from kerasnli.engine.executor import forward_only
from kerasnli.engine.packing import HOST
from kerasnli.errors import InputError
from kerasnli.files import atomic_path
from kerasnli.outputs import check_folder
from kerasnli.serving.signatures import Signatures
from kerasnli.serving.warmup import write_warmup
from kerasnli.storage.weights import named_variables

TOLERANCE = 1e-4

# These check an export against its run, and then warm the server up.
_PREMISES = ["A man in a red coat isn't walking his dog (yet).", "Two girls play.", "Rain"]
_HYPOTHESES = ["Somebody is outside.", "The children are asleep in the café.", "It is wet."]
_TREES = {"premise": ["( ( Two girls ) ( play . ) )"], "hypothesis": ["( Children play )"]}


def export(signatures: Signatures, folder: Path, predict: Callable[..., np.ndarray]) -> Path:
    """Writes `folder/<next version>`, which appears whole and checked or not at all.

    Args:
        predict: The probabilities that it must give for lists of premises and hypotheses. It
            raises InputError if they are not finite.
    """
    check_folder(folder)
    learnt = named_variables(signatures.model).values()
    if not all(np.isfinite(weight.numpy()).all() for weight in learnt):
        raise InputError("the model has a weight that is not finite, so it cannot be exported.")
    with _full_precision():
        expected = predict(_PREMISES, _HYPOTHESES)
    folder.mkdir(parents=True, exist_ok=True)
    versions = [int(p.name) for p in folder.iterdir() if p.name.isascii() and p.name.isdigit()]
    target = folder / str(max(versions, default=0) + 1)

    with atomic_path(target) as partial:
        try:
            with forward_only():
                _write(signatures, partial)
        except tf.errors.OpError as error:  # How TensorFlow reports a full disk.
            raise InputError(f"cannot write {target}: {error.message.splitlines()[0]}") from None
        _verify(partial, expected)
    return target


def _write(signatures: Signatures, folder: Path) -> None:
    archive = keras.export.ExportArchive()  # It stores just the variables that endpoints read.
    texts = {"premise": _PREMISES, "hypothesis": _HYPOTHESES, "sentence": _PREMISES}
    warmup = {}
    for name, (function, inputs) in signatures.offered().items():
        specs = [tf.TensorSpec([None], tf.string, name=input_name) for input_name in inputs]
        # Saving traces each endpoint again, which is quick if it only calls a finished trace.
        traced = tf.function(function, autograph=False).get_concrete_function(*specs)
        archive.add_endpoint(name, _calling(traced), specs)
        warmup[name] = _TREES if name == "from_parses" else {n: texts[n] for n in inputs}
    archive.write_out(str(folder), verbose=False)
    write_warmup(folder, warmup)


def _calling(traced: Callable) -> Callable:
    return lambda *inputs: traced(*inputs)


@contextmanager
def _full_precision() -> Iterator[None]:
    """Keeps a GPU from rounding products to TF32, which would be beyond the tolerance."""
    before = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(before)


def _verify(written: Path, expected: np.ndarray) -> None:
    with tf.device(HOST):  # Where the usual server runs it.
        loaded = tf.saved_model.load(str(written))
        served = loaded.signatures["serving_default"](
            premise=tf.constant(_PREMISES), hypothesis=tf.constant(_HYPOTHESES)
        )
    gap = np.abs(served["probabilities"].numpy() - expected).max()
    if not gap <= TOLERANCE:
        raise InputError(
            f"the export's probabilities differ from the run's by {gap:.2g}, so it was discarded."
        )
