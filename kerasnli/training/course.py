"""How a config's training goes. `train` and the `HyperModel` both follow it."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.errors import DivergedError
from kerasnli.models import build_model
from kerasnli.models.base import PairTask
from kerasnli.models.optimizers import compile_model, count_steps
from kerasnli.storage.cache import Cache
from kerasnli.training.kept_states import KeptStates
from kerasnli.training.preparation import TrainingData


class Course:
    """A config's steps over its training pairs: their batches, and when to score and to stop.

    Args:
        bounded: Whether long pairs go in smaller batches.

    Attributes:
        epoch_steps: The steps in one pass over the pairs.
        steps: All steps, unless it stops early.
        interval: The steps between two scores on dev.
    """

    def __init__(self, config: RunConfig, data: TrainingData, bounded: bool = True) -> None:
        self.config, self.data, self.dev = config, data, data.dev
        self.pairs = data.train if bounded else data.train.unbounded()
        self.pairs = self.pairs.by_pieces(config.lora_rank > 0)
        self.epoch_steps = self.pairs.steps_per_epoch(config.batch_size)
        self.steps = count_steps(config, self.epoch_steps)
        self.interval = min(config.eval_every or self.epoch_steps, self.steps)

    def new_model(self) -> keras.Model:
        """Seeds the global generators, and returns the model, ready for a checkpoint."""
        keras.utils.set_random_seed(self.config.seed)
        model = build_model(self.config, self.data.vectors)
        compile_model(model, self.config, self.epoch_steps)
        return model

    def keep_states(self, model: PairTask) -> None:
        """Has a frozen backbone read each pair once, for all epochs and all trials."""
        if not model.backbone or model.backbone.trainable_weights:
            return
        kept, digest = self.data.kept_states, model.backbone.digest()
        if digest not in kept:
            cache = Cache("leaves")
            kept[digest] = [KeptStates(pairs, model, cache) for pairs in (self.pairs, self.dev)]
        self.pairs = self.pairs.with_extras(kept[digest][0].entries)
        self.dev = self.dev.with_extras(kept[digest][1].entries)

    def batches(self, step: int) -> tf.data.Dataset:
        """The batches from a step on, without end."""
        return self.pairs.from_step(step, self.config.batch_size, self.config.seed)

    def fit_arguments(self, step: int) -> dict[str, Any]:
        """What `model.fit` needs to train from a step on."""
        return {"x": self.batches(step), "class_weight": self.class_weights(), "shuffle": False}

    def class_weights(self) -> dict[int, float] | None:
        """What makes all labels count alike, if the config asks for that."""
        if not self.config.balance_classes:
            return None
        targets = self.pairs.targets
        labels = targets.argmax(axis=1) if targets.ndim > 1 else targets
        counts = np.bincount(labels, minlength=len(self.config.labels))
        return dict(enumerate((counts.mean() / np.maximum(counts, 1)).tolist()))

    def out_of_patience(self, dev_accuracies: Sequence[float]) -> bool:
        """Whether the last `patience` scores all failed to beat the best."""
        since_best = len(dev_accuracies) - 1 - np.argmax(dev_accuracies) if dev_accuracies else 0
        return bool(0 < self.config.patience <= since_best)


def check_finite(loss: float, step: int) -> None:
    """Raises DivergedError for a loss that is not finite. Such a model still has an accuracy."""
    if not math.isfinite(loss):
        raise DivergedError(
            f"training diverged: the loss is not finite at step {step}. The best weights so far, "
            "if any, are kept. Start a new run with a lower --learning-rate."
        )
