"""Any preset as a KerasTuner `HyperModel`."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import keras_tuner

from kerasnli.config import RunConfig, read_toml
from kerasnli.errors import InputError
from kerasnli.models.optimizers import compile_model, count_steps
from kerasnli.training.preparation import TrainingData, prepare
from kerasnli.training.trainer import class_weights, new_model
from kerasnli.tuning.memory import temporary_gradients
from kerasnli.tuning.space import Space


class HyperModel(keras_tuner.HyperModel):
    """A config with its data, for any KerasTuner tuner. The objective is "val_accuracy".

    `search()` needs no arguments. A trial whose loss is not finite fails. Each trial seeds the
    global random generators with the config's seed.

    Args:
        config: From `make_config`. The space is laid over it.
        space: For each setting that varies, `{"values": [...]}` or `{"min": ..., "max": ...,
            "sampling": "linear" or "log"}`; or a TOML file, whose `[space.NAME]` tables are
            used. Without it, the space of Gupta and Desai's section 5.
        data: From `prepare`, if the config's data is already prepared.

    Example:
        >>> config = make_config("spinn", train="train.csv", dev="dev.csv")
        >>> tuner = keras_tuner.BayesianOptimization(HyperModel(config), "val_accuracy")
        >>> tuner.search()
    """

    def __init__(
        self,
        config: RunConfig,
        space: Mapping[str, Mapping[str, Any]] | str | Path | None = None,
        data: TrainingData | None = None,
    ) -> None:
        super().__init__()
        tables = read_toml(space).get("space", {}) if isinstance(space, str | Path) else space
        self._space = Space.checked(config, tables)
        self.data = data or prepare(config)

    def config_for(self, hp: keras_tuner.HyperParameters) -> RunConfig:
        """Returns the config of a trial, which `train` takes."""
        return self._space.config_at(self._space.sample(hp))

    @temporary_gradients()
    def build(self, hp: keras_tuner.HyperParameters) -> keras.Model:
        """Returns a trial's model, compiled."""
        try:
            return new_model(self.config_for(hp), self.data)
        except InputError as error:  # Values that are valid alone may clash.
            raise keras_tuner.errors.FailedTrialError(str(error)) from None

    @temporary_gradients()
    def fit(
        self,
        hp: keras_tuner.HyperParameters,
        model: keras.Model,
        *,
        epochs: int | None = None,
        initial_epoch: int = 0,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Trains on the batches that `train` would see. Other arguments go to `model.fit`.

        Args:
            epochs: In place of the config's length. An epoch is the steps between two scores on
                dev: `eval_every`, or one pass. The schedule is stretched if it would end sooner.
        """
        config, pairs = self.config_for(hp), self.data.train
        epoch_steps = pairs.steps_per_epoch(config.batch_size)
        planned = count_steps(config, epoch_steps)
        interval = min(config.eval_every or epoch_steps, planned)
        first, last = initial_epoch * interval, planned if epochs is None else epochs * interval
        with model.distribute_strategy.scope():
            if last > planned:
                compile_model(model, config.replace(max_steps=last), epoch_steps)
            model.optimizer.iterations.assign(first)
        own = [_Guard(last - first)]
        if config.patience:
            own.append(
                keras.callbacks.EarlyStopping("val_accuracy", patience=config.patience, mode="max")
            )
        return model.fit(
            pairs.from_step(first, config.batch_size, config.seed),
            validation_data=self.data.dev.by_length(),
            steps_per_epoch=interval,
            epochs=math.ceil(last / interval),
            initial_epoch=initial_epoch,
            callbacks=[*own, *callbacks],
            **{"class_weight": class_weights(config, self.data), "shuffle": False, **kwargs},
        )


class _Guard(keras.callbacks.Callback):
    """Stops after a number of steps, and fails a trial that diverges.

    A model of NaNs still has an accuracy, so KerasTuner alone would count it as completed.
    """

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.steps_left = steps

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._check(logs["loss"])
        self.steps_left -= 1
        if self.steps_left <= 0:
            self.model.stop_training = True

    def on_test_end(self, logs: Any = None) -> None:
        self._check(logs["loss"])

    def _check(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise keras_tuner.errors.FailedTrialError("diverged: the loss is not finite")
