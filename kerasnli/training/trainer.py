"""Training a run to its end, from its start or from where it stopped."""

import logging
from itertools import chain
from pathlib import Path
from typing import Any

from kerasnli.config import RunConfig
from kerasnli.files import remove, write_json
from kerasnli.runs.run import Run
from kerasnli.runs.writing import write_description
from kerasnli.storage import claims, manifest
from kerasnli.storage.manifest import Manifest
from kerasnli.storage.resuming import continued, refuse_changed_data
from kerasnli.training.callbacks import StepMonitor
from kerasnli.training.checkpoint import Progress, restore_checkpoint
from kerasnli.training.course import Course
from kerasnli.training.devices import choose_strategy
from kerasnli.training.preparation import TrainingData, prepare
from kerasnli.training.scorekeeper import Scorekeeper

logger = logging.getLogger(__name__)

# Among a run's fingerprints if long pairs get smaller batches. A run of format 1 may lack it.
_BOUNDED = {"batches of long pairs": "bounded"}


def train(
    config: RunConfig,
    out: str | Path,
    data: TrainingData | None = None,
    *,
    devices: str | None = None,
    checkpoint_minutes: float = 3.0,
) -> dict[str, Any]:
    """Trains a run in the folder `out`, or continues the one there, and returns its summary.

    It seeds the global random generators of Python, NumPy and TensorFlow.

    Args:
        data: From `prepare`, if the config's data is already prepared.
        devices: "all", or a list such as "GPU:0,GPU:1", to train under `MirroredStrategy`.
        checkpoint_minutes: The most work that a kill can cost.

    Raises:
        InputError: `out` holds something else, or another process is using it.
        DivergedError: The loss stopped being finite.
        KeyboardInterrupt: SIGINT or SIGTERM came. A checkpoint was taken first.
    """
    out = Path(out)
    with claims.claim(out, manifest.MANIFEST) as started:
        stored = Manifest.read(out) if started else None
        if stored:
            config = continued(out, stored.config, config)
            stored.read_words(out)
        strategy = choose_strategy(devices)
        data = prepare(config) if data is None else data.suited_to(config)
        bounded = not stored or _BOUNDED.keys() <= stored.fingerprints.keys()
        course, fingerprints = Course(config, data, bounded), data.fingerprints()
        if bounded and course.pairs.has_long_batches(config.batch_size):
            fingerprints |= _BOUNDED
        if stored:
            refuse_changed_data(out, stored.fingerprints, fingerprints)

        if (out / manifest.SUMMARY).exists():
            manifest.check_files(out)
            logger.info("%s is already trained", out)
        else:
            with strategy.scope():
                run = Run(course.new_model(), data.preprocessor)
            if not stored:
                with claims.starting(out):
                    remove(out / manifest.PARSER)
                    write_description(run.model, out, fingerprints)
            progress = _fit(run, course, out, 60 * checkpoint_minutes)
            write_json(out / manifest.HISTORY, progress.history)
            write_json(out / manifest.SUMMARY, _summary(run, course, progress))
        remove(out / manifest.CHECKPOINT)
        return manifest.read_summary(out)


def _fit(run: Run, course: Course, out: Path, every_seconds: float) -> Progress:
    config, model = run.config, run.model
    counts = f"{model.count_trainable():,} trainable parameters, {course.steps} steps"
    logger.info("%s: %s", config.model, counts)
    progress = restore_checkpoint(out, model)
    scored = {row["step"] for row in progress.history}
    if course.steps in scored or course.out_of_patience(progress.accuracies):
        return progress
    if progress.step:
        logger.info("continuing from step %d", progress.step)

    course.keep_states(model)
    scorekeeper = Scorekeeper(run, course, progress, out)
    if (config.init_from or model.backbone) and not progress.step and not scored:
        scorekeeper.score_start()
    monitor = StepMonitor(out, progress, course.steps, config.batch_size, every_seconds)
    monitor.set_model(model)
    with monitor.in_charge():
        # One `fit` and one score for each stretch. A restart may find either of them done.
        for stop in chain(range(course.interval, course.steps, course.interval), [course.steps]):
            if progress.step < stop:
                monitor.carry_metrics()
                model.fit(
                    **course.fit_arguments(progress.step),
                    steps_per_epoch=stop - progress.step,
                    callbacks=[monitor],
                    verbose=0,
                )
            if stop not in scored:
                scorekeeper.score()
                monitor.checkpoint_if_due()
                if course.out_of_patience(progress.accuracies):
                    logger.info("stopped early: no gain on dev in %d scores", config.patience)
                    break
            elif stop == progress.step:
                model.reset_metrics()
    if not progress.best["step"]:
        logger.warning(
            "training never beat the starting model on dev, so the run keeps that as its best. "
            "More pairs, more --epochs or another --learning-rate may help."
        )
    return progress


def _summary(run: Run, course: Course, progress: Progress) -> dict[str, Any]:
    last = progress.history[-1]
    return {
        "model": run.config.model,
        "parameters": run.model.count_trainable(),
        "steps": last["step"],
        "stopped_early": last["step"] < course.steps,
        "best_step": progress.best["step"],
        "best_dev_accuracy": progress.best["dev_accuracy"],
        "train_accuracy": progress.best["accuracy"],
        "train_pairs": len(course.pairs),
        "train_skipped": course.pairs.corpus.pairs.skipped,
        "training_seconds": last["seconds"],
    }
