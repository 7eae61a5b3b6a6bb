"""A frozen backbone's states, kept on disk so that training computes each pair's once."""

import hashlib
import logging
import shutil
import tempfile
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from kerasnli.constants import LABELS
from kerasnli.data.batches import SIDES, Batch, batch_spec
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.errors import InputError
from kerasnli.models.base import PairTask
from kerasnli.models.pretrained import backbone_states
from kerasnli.storage.arrays import Arrays
from kerasnli.storage.cache import Cache

logger = logging.getLogger(__name__)

_STORED = np.float16


class KeptStates:
    """Runs the backbone over pairs, or finds its states in the cache, and keeps them in a file.

    The file has no name, so the system frees it however the process ends. It has one vector for
    each pair, followed by one for each of the pair's words. Memory holds only the verdicts.

    Raises:
        InputError: The disk has no room for them.
    """

    def __init__(self, pairs: EncodedPairs, model: PairTask, cache: Cache) -> None:
        self._words = pairs.word_counts() * model.config.preset.uses_trees
        self._width, self._verdicts = model.vector_width, np.zeros((len(pairs), len(LABELS)), "f")
        sizes = (1 + self._words.sum(axis=1)) * self._width * np.dtype(_STORED).itemsize
        self._starts = np.cumsum([0, *sizes])
        if self._starts[-1] > (free := shutil.disk_usage(tempfile.gettempdir()).free):
            raise self._no_room(f"it has {free / 1e9:.1f} GB free")
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._fill(pairs, model, cache)

    def _fill(self, pairs: EncodedPairs, model: PairTask, cache: Cache) -> None:
        size = tqdm.format_sizeof(self._starts[-1], "B")
        logger.info("reading %s pairs with the backbone, into %s on disk", f"{len(pairs):,}", size)
        spec, digest = batch_spec(model.config.preset), model.backbone.digest().encode()
        read = model.for_scoring(lambda batch: backbone_states(model.backbone, batch))
        traced = tf.function(read, input_signature=[spec], autograph=False)

        def keep(rows: np.ndarray) -> int:
            batch = pairs.load(rows)[0]
            seen = b"".join(batch[name].numpy().tobytes() for name in spec if "piece" in name)
            key = hashlib.sha256(digest + self._words[rows].tobytes() + seen).hexdigest()
            arrays = cache.get(key, lambda: self._flat(traced(batch), rows))
            self._verdicts[rows] = arrays["verdicts"]
            ends = np.cumsum(1 + self._words[rows].sum(axis=1))
            try:
                with self._lock:
                    for row, own in zip(rows, np.split(arrays["vectors"], ends[:-1]), strict=True):
                        self._file.seek(self._starts[row])
                        self._file.write(own.data)
                    self._file.flush()
            except OSError as error:
                raise self._no_room(str(error.strerror)) from None
            return len(rows)

        bar = tqdm(total=len(pairs), desc="backbone", unit=" pairs", delay=5, mininterval=2)
        # With two batches under way, one's small ops run beside the other's matrix products.
        with bar, ThreadPoolExecutor(2) as pool:
            for count in pool.map(keep, pairs.scoring_rows()):
                bar.update(count)

    def _flat(self, states: Batch, rows: np.ndarray) -> Arrays:
        arrays = {name: tf.cast(part, tf.float32).numpy() for name, part in states.items()}
        parts = []
        for at, counts in enumerate(self._words[rows]):
            sides = zip(SIDES, counts, strict=True)
            parts.append(arrays["pair_vector"][at])
            parts += [arrays[f"{side}_vectors"][at, :count] for side, count in sides if count]
        return {"vectors": np.vstack(parts, dtype=_STORED), "verdicts": arrays["verdict"]}

    def _read(self, rows: np.ndarray) -> list[np.ndarray]:
        counts = self._words[rows]
        lengths = (1, *counts.max(axis=0))
        parts = [np.zeros((len(rows), length, self._width), _STORED) for length in lengths]
        with self._lock:
            for at, row in enumerate(rows):
                self._file.seek(self._starts[row])
                for part, count in zip(parts, (1, *counts[at]), strict=True):
                    self._file.readinto(part[at, :count].reshape(-1).data)
        return [*parts, self._verdicts[rows]]

    def entries(self, rows: tf.Tensor) -> Batch:
        """What `backbone_states` would give for the pairs with these indices."""
        *stored, verdict = tf.numpy_function(self._read, [rows], [_STORED] * 3 + [tf.float32])
        shape = [None, None, self._width]
        whole, *sides = (tf.cast(tf.ensure_shape(part, shape), tf.float32) for part in stored)
        entries = {f"{name}_vectors": side for name, side in zip(SIDES, sides, strict=True)}
        verdict = tf.ensure_shape(verdict, [None, len(LABELS)])
        return entries | {"pair_vector": whole[:, 0], "verdict": verdict}

    def _no_room(self, cause: str) -> InputError:
        return InputError(
            f"the states of {len(self._verdicts):,} pairs take {self._starts[-1] / 1e9:.1f} GB in "
            f"{tempfile.gettempdir()}: {cause}. Set TMPDIR to a folder with room."
        )
