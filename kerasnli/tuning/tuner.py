"""KerasTuner's random search, with each trial a resumable run."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras_tuner
import tensorflow as tf
from keras_tuner.engine.trial import Trial, TrialStatus

from kerasnli.config import RunConfig
from kerasnli.errors import DivergedError, InputError
from kerasnli.tuning.folder import SearchFolder, TrialRecord
from kerasnli.tuning.memory import released
from kerasnli.tuning.results import format_value
from kerasnli.tuning.space import Space

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


def trial_number(trial: Trial) -> int:
    """The number that a user sees. KerasTuner counts from 0."""
    return int(trial.trial_id) + 1


class ResumableSearch(keras_tuner.RandomSearch):
    """Draws the same trials on every start, and trains those that the folder has no record of.

    Args:
        train: Trains a config in a run folder, or continues it, and returns its summary.
        scratch: A new folder for KerasTuner's own files.
    """

    def __init__(
        self,
        space: Space,
        folder: SearchFolder,
        trials: int,
        train: Callable[[RunConfig, Path], dict[str, Any]],
        scratch: Path,
    ) -> None:
        self.space, self.folder, self.trials, self.train = space, folder, trials, train
        self._idle = False
        hyperparameters = keras_tuner.HyperParameters()
        space.sample(hyperparameters)
        super().__init__(
            objective=keras_tuner.Objective("val_accuracy", "max"),
            max_trials=trials,
            # KerasTuner takes 0 for no seed, and draws overlapping values from nearby seeds.
            seed=1 + (space.config.seed << 32),
            hyperparameters=hyperparameters,
            max_consecutive_failed_trials=trials + 1,
            directory=str(scratch),
        )

    def run(self) -> None:
        """Runs trials until none is left. An error that is not one trial's own ends the search."""
        try:
            self.search(verbose=0)
        except keras_tuner.errors.FatalError as error:
            raise (error.__cause__ or error) from None

    def pre_create_trial(self) -> None:
        if self._idle:  # KerasTuner would ask the chief again without a pause.
            time.sleep(_POLL_SECONDS)
        self._idle = True

    def run_trial(self, trial: Trial, **_: Any) -> float:
        self._idle = False
        number = trial_number(trial)
        try:
            record = self.folder.record(number)
            if record is None:
                with released():
                    record = self._train(number, self.space.sample(trial.hyperparameters))
                self.folder.add(record)
                self.folder.prune()
                outcome = record.failure or f"dev accuracy {record.dev_accuracy:.4f}"
                logger.info(
                    "trial %d %s: %s", number, "failed" if record.failure else "done", outcome
                )
        except Exception as error:  # KerasTuner would blame a full disk on the trial, and go on.
            raise keras_tuner.errors.FatalError(str(error)) from error
        trial.message = record.failure
        return record.dev_accuracy or 0.0

    def on_trial_end(self, trial: Trial) -> None:
        if trial.message:  # Raising FailedTrialError would print a traceback.
            trial.status = TrialStatus.FAILED
        super().on_trial_end(trial)

    def _train(self, number: int, values: dict[str, Any]) -> TrialRecord:
        shown = ", ".join(f"{name} {format_value(value)}" for name, value in values.items())
        logger.info("trial %d of %d: %s", number, self.trials, shown)
        try:
            config = self.space.config_at(values)
        except InputError as error:  # Values that are valid alone may clash.
            return TrialRecord(number, values, failure=str(error))
        try:
            summary = self.train(config, self.folder.trial(number))
        except DivergedError:
            return TrialRecord(number, values, failure="diverged")
        except tf.errors.ResourceExhaustedError as error:
            if "OOM" not in error.message:  # TensorFlow reports a full disk with this class too.
                raise
            return TrialRecord(number, values, failure="out of memory")
        return TrialRecord(
            number,
            values,
            summary["best_dev_accuracy"],
            summary["steps"],
            summary["training_seconds"],
        )
