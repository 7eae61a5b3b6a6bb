"""Drawing a search's trials with KerasTuner, and running each as a resumable run."""

import logging
from collections.abc import Iterator

import keras_tuner

from kerasnli.errors import DivergedError, InputError, is_out_of_memory
from kerasnli.training.preparation import TrainingData
from kerasnli.training.trainer import train
from kerasnli.tuning.memory import released
from kerasnli.tuning.records import Job, TrialRecord
from kerasnli.tuning.results import format_value
from kerasnli.tuning.space import Space, Trial

logger = logging.getLogger(__name__)


def draw(space: Space, count: int) -> Iterator[Trial]:
    """Yields the first trials of a random search: `count`, or all that the space has.

    The same space gives the same trials, so a stopped search needs no state of KerasTuner's.
    """
    hp = keras_tuner.HyperParameters()
    space.sample(hp)
    # KerasTuner takes 0 for no seed, and draws overlapping values from nearby seeds.
    oracle = keras_tuner.oracles.RandomSearchOracle(
        "val_accuracy", seed=1 + (space.config.seed << 32), hyperparameters=hp.copy()
    )
    # Repeats are passed over here: the oracle's `create_trial` gives up after 20 in a row.
    drawn: set[tuple] = set()
    while len(drawn) < min(count, space.size):
        hp.values = oracle.populate_space(str(len(drawn)))["values"]
        values = space.sample(hp)
        if (point := tuple(values.values())) not in drawn:
            drawn.add(point)
            yield Trial(len(drawn), values)


def run_trial(job: Job, trial: Trial, data: TrainingData) -> None:
    """Trains or continues a trial that has not yet ended, and records how it ends.

    An error that is not the trial's own, such as a full disk, is raised and leaves no record.
    """
    if job.folder.has_ended(trial.number):
        return
    shown = ", ".join(f"{name} {format_value(value)}" for name, value in trial.values.items())
    logger.info("trial %d of %d: %s", trial.number, job.trials, shown)
    with released():
        record = _train(job, trial, data)
    job.folder.add(record)
    job.folder.prune()
    if record.failure:
        logger.info("trial %d failed: %s", trial.number, record.failure)
    else:
        logger.info("trial %d done: dev accuracy %.4f", trial.number, record.dev_accuracy)


def _train(job: Job, trial: Trial, data: TrainingData) -> TrialRecord:
    try:
        config, out = job.space.config_at(trial.values), job.folder.trial(trial.number)
    except InputError as error:  # Values that are valid alone may clash.
        return TrialRecord(*trial, failure=str(error))
    try:
        summary = train(
            config, out, data, devices=job.devices, checkpoint_minutes=job.checkpoint_minutes
        )
    except DivergedError:
        return TrialRecord(*trial, failure="diverged")
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        return TrialRecord(*trial, failure="out of memory")
    outcome = summary["best_dev_accuracy"], summary["steps"], summary["training_seconds"]
    return TrialRecord(*trial, *outcome)
