"""Any preset as a KerasTuner `HyperModel`."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import keras_tuner

from kerasnli.config import RunConfig, read_toml
from kerasnli.errors import DivergedError, InputError
from kerasnli.models.optimizers import compile_model
from kerasnli.training.course import Course, check_finite
from kerasnli.training.preparation import TrainingData, prepare
from kerasnli.tuning.memory import temporary_gradients
from kerasnli.tuning.space import Space


class HyperModel(keras_tuner.HyperModel):
    """A config with its data, for any KerasTuner tuner. The objective is "val_accuracy".

    `search()` needs no arguments. A trial whose loss is not finite fails. Each trial seeds the
    global random generators with the config's seed, plus one for each further execution.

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
        self.data = prepare(config) if data is None else data.suited_to(config)
        self._fitted: list[keras_tuner.HyperParameters] = []  # The latest trial, for each fit.

    def config_for(self, hp: keras_tuner.HyperParameters) -> RunConfig:
        """Returns the config of a trial, which `train` takes."""
        return self._space.config_at(self._space.sample(hp))

    @temporary_gradients()
    def build(self, hp: keras_tuner.HyperParameters) -> keras.Model:
        """Returns a trial's model, compiled."""
        try:
            config = self.config_for(hp)
            seed = (config.seed + sum(trial is hp for trial in self._fitted)) % 2**31
            return Course(config.replace(seed=seed), self.data).new_model()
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
        config = self.config_for(hp).replace(seed=model.config.seed)
        self._fitted = [*(trial for trial in self._fitted if trial is hp), hp]
        course = Course(config, self.data)
        course.keep_states(model)
        first = initial_epoch * course.interval
        last = course.steps if epochs is None else epochs * course.interval
        with model.distribute_strategy.scope():
            if last > course.steps:
                compile_model(model, config.replace(max_steps=last), course.epoch_steps)
            model.optimizer.iterations.assign(first)
        try:
            return model.fit(
                validation_data=course.dev.by_length(),
                steps_per_epoch=course.interval,
                epochs=math.ceil(last / course.interval),
                initial_epoch=initial_epoch,
                callbacks=[_Guard(course, first, last), *callbacks],
                **{**course.fit_arguments(first), **kwargs},
            )
        except DivergedError:
            raise keras_tuner.errors.FailedTrialError("diverged: the loss is not finite") from None


class _Guard(keras.callbacks.Callback):
    """Ends a `fit` where `train` would end: at a step, out of patience, or on diverging."""

    def __init__(self, course: Course, step: int, last: int) -> None:
        super().__init__()
        self.course, self.step, self.last = course, step, last
        self.accuracies: list[float] = []

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.step += 1
        check_finite(logs["loss"], self.step)
        self.model.stop_training |= self.step >= self.last

    def on_test_end(self, logs: Any = None) -> None:
        check_finite(logs["loss"], self.step)
        self.accuracies.append(logs["accuracy"])
        self.model.stop_training |= self.course.out_of_patience(self.accuracies)
