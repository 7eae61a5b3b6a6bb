"""Distillation: another run's probabilities as what a model is to learn."""

import hashlib
import logging
from dataclasses import replace
from functools import partial

import numpy as np
from tqdm import tqdm

from kerasnli.config import RunConfig
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.readers.pairs import PairSet
from kerasnli.runs.loading import load
from kerasnli.runs.scoring import Scorer
from kerasnli.storage.arrays import Arrays
from kerasnli.storage.cache import Cache
from kerasnli.storage.configs import teacher_columns
from kerasnli.storage.stored_run import find_run, teachers_leaves

logger = logging.getLogger(__name__)

_BLOCK = 32  # Batches that are cached together: the most that a stop can cost.


class Teacher:
    """The run that a config names as its teacher.

    Attributes:
        digest: Of its weights.
    """

    def __init__(self, config: RunConfig) -> None:
        stored = find_run(config.teacher)
        leaves, self._cache = teachers_leaves(config, stored), Cache("teacher")
        self._config = config
        self._run = load(config.teacher, leaves=leaves, precision=config.precision)
        self._columns = teacher_columns(self._run.labels, config.labels)
        self._scorer = Scorer(self._run.model)
        self._said: dict[int, np.ndarray] = {}  # By the identity of each pair.
        self.digest = stored.digest()

    def score(self, pairs: PairSet) -> PairSet:
        """Scores pairs, or finds their scores in the cache. Returns all but those it cannot read.

        With a share of zero, a pair that has a label needs no score.
        """
        asked = [p for p in pairs.pairs if p.label is None or self._config.teacher_share]
        if not asked:
            return pairs
        read = self._score_all(replace(pairs, pairs=asked))
        unread = set(map(id, asked)) - set(map(id, read.pairs))
        return replace(read, pairs=[pair for pair in pairs.pairs if id(pair) not in unread])

    def _score_all(self, pairs: PairSet) -> PairSet:
        skip = self._config.reading.skip_bad_rows
        encoded = self._run.encode_pairs(pairs, skip_bad_rows=skip, cache=True)
        batches, pairs = encoded.scoring_rows(), encoded.corpus.pairs
        # Not the precision: a run that resumes under the other one keeps its targets.
        key = f"{self.digest} {encoded.fingerprint()}".encode()
        with tqdm(total=len(pairs), desc="teacher", unit=" pairs", delay=5, mininterval=2) as bar:
            for start in range(0, len(batches), _BLOCK):
                block = batches[start : start + _BLOCK]
                rows = np.sort(np.concatenate(block))
                name = hashlib.sha256(key + rows.tobytes()).hexdigest()
                found = self._cache.get(name, partial(self._answers, encoded, block))
                said = found["probabilities"] @ self._columns
                self._said.update(zip((id(pairs.pairs[row]) for row in rows), said, strict=True))
                bar.update(len(rows))
        return pairs

    def teach(self, train: EncodedPairs, dev: EncodedPairs) -> None:
        """Sets the targets of pairs that it has scored. On dev, it only fills in for a label."""
        one_hot, share = np.eye(len(self._config.labels)), self._config.teacher_share
        labels = train.corpus.labels
        unasked = np.zeros(len(one_hot))
        said = np.array([self._said.get(id(pair), unasked) for pair in train.corpus.pairs.pairs])
        mixed = share * said + (1 - share) * one_hot[labels]
        train.aim_at(np.where(labels[:, None] < 0, said, mixed))

        labels = dev.corpus.labels.copy()
        if len(missing := np.flatnonzero(labels < 0)):
            logger.info("%d dev pairs have no label, and get the teacher's", len(missing))
            labels[missing] = [self._said[id(dev.corpus.pairs.pairs[n])].argmax() for n in missing]
        dev.aim_at(one_hot[labels])

    def _answers(self, pairs: EncodedPairs, batches: list[np.ndarray]) -> Arrays:
        return {"probabilities": self._scorer.answers(pairs, only=batches).probabilities}
