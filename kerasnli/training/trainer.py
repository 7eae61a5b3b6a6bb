"""Training a run to its end, from its start or from where it stopped."""

import logging
import math
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.files import remove, write_json
from kerasnli.models import build_model
from kerasnli.models.optimizers import compile_model, count_steps
from kerasnli.runs.run import Run
from kerasnli.storage import manifest
from kerasnli.storage.configs import continued, refuse_changed_data
from kerasnli.storage.manifest import Manifest
from kerasnli.training import folder as folders
from kerasnli.training.checkpoint import Progress, restore_checkpoint
from kerasnli.training.devices import choose_strategy
from kerasnli.training.preparation import TrainingData, prepare
from kerasnli.training.supervisor import Supervisor, diverged

logger = logging.getLogger(__name__)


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
    with folders.claim(out, manifest.MANIFEST) as started:
        if started:
            stored = Manifest.read(out)
            config = continued(out, stored.config, config)
        strategy = choose_strategy(devices)
        data = data or prepare(config)
        fingerprints = data.fingerprints()
        if started:
            refuse_changed_data(out, stored.fingerprints, fingerprints)
        if (out / manifest.SUMMARY).exists():
            manifest.check_files(out)
            logger.info("%s is already trained", out)
        else:
            with strategy.scope():
                run = Run(new_model(config, data), data.preprocessor)
            if not started:
                with folders.starting(out):
                    remove(out / manifest.PARSER)
                    run.write_description(out, fingerprints)
            _fit(run, data, out, 60 * checkpoint_minutes)
        remove(out / manifest.CHECKPOINT)
        return manifest.read_json(out, manifest.SUMMARY)


def new_model(config: RunConfig, data: TrainingData) -> keras.Model:
    """Seeds the generators, and returns the config's model, compiled and ready for a checkpoint."""
    keras.utils.set_random_seed(config.seed)
    model = build_model(config, data.vectors)
    compile_model(model, config, data.train.steps_per_epoch(config.batch_size))
    return model


def class_weights(config: RunConfig, data: TrainingData) -> dict[int, float] | None:
    """The `class_weight` argument of `fit` that the config asks for."""
    if not config.balance_classes:
        return None
    counts = np.bincount(data.train.corpus.labels, minlength=len(config.labels))
    return dict(enumerate((counts.mean() / np.maximum(counts, 1)).tolist()))


def _fit(run: Run, data: TrainingData, out: Path, checkpoint_seconds: float) -> None:
    config, model = run.config, run.model
    epoch_steps = data.train.steps_per_epoch(config.batch_size)
    steps, interval = count_steps(config, epoch_steps), config.eval_every or epoch_steps
    parameters = model.count_trainable()
    logger.info("%s: %s trainable parameters, %s steps", config.model, f"{parameters:,}", steps)
    progress = restore_checkpoint(out, model)
    if progress.step:
        logger.info("continuing from step %d", progress.step)

    supervisor = Supervisor(out, progress, steps, config.batch_size, checkpoint_seconds)
    supervisor.set_model(model)
    dev = data.dev.by_length()
    with supervisor.in_charge():
        # One `fit` and one score for each stretch. A restart may find a stretch's steps all done.
        scored = progress.history[-1]["step"] if progress.history else 0
        while scored < steps and not progress.out_of_patience(config.patience):
            scored = min(scored + interval, steps)
            if progress.step < scored:
                supervisor.carry_metrics()
                model.fit(
                    data.train.from_step(progress.step, config.batch_size, config.seed),
                    steps_per_epoch=scored - progress.step,
                    class_weight=class_weights(config, data),
                    callbacks=[supervisor],
                    shuffle=False,
                    verbose=0,
                )
            _score(run, dev, progress, epoch_steps, out)
            supervisor.checkpoint_if_due()

    if progress.step < steps:
        logger.info("stopped early: no gain on dev in %d scores", config.patience)
    summary = {
        "model": config.model,
        "parameters": parameters,
        "steps": progress.step,
        "stopped_early": progress.step < steps,
        "best_step": progress.best["step"],
        "best_dev_accuracy": progress.best["dev_accuracy"],
        "train_accuracy": progress.best["accuracy"],
        "train_pairs": len(data.train),
        "train_skipped": data.train.corpus.pairs.skipped,
        "training_seconds": round(progress.seconds, 1),
    }
    write_json(out / manifest.HISTORY, progress.history)
    write_json(out / manifest.SUMMARY, summary)


def _score(run: Run, dev: tf.data.Dataset, progress: Progress, epoch_steps: int, out: Path) -> None:
    """Scores dev, records the result, and keeps the weights if they are the best so far."""
    measures = {name: float(value) for name, value in run.model.get_metrics_result().items()}
    on_dev = run.model.evaluate(dev, verbose=0, return_dict=True)
    run.model.reset_metrics()
    if not math.isfinite(on_dev["loss"]):
        raise diverged(progress.step)
    measures.update({f"dev_{name}": float(value) for name, value in on_dev.items()})
    row = {"step": progress.step, "epoch": round(progress.step / epoch_steps, 3), **measures}
    progress.history.append({**row, "seconds": round(progress.seconds, 1)})
    if progress.best is progress.history[-1]:
        run.write_weights(out)
    write_json(out / manifest.HISTORY, progress.history)

    writer = tf.summary.create_file_writer(str(out / manifest.LOGS))
    with writer.as_default(step=progress.step):
        for name, value in measures.items():
            tf.summary.scalar(name, value)
    writer.close()
    logger.info(
        "step %(step)d (epoch %(epoch)g): loss %(loss).3f, accuracy %(accuracy).3f, "
        "dev accuracy %(dev_accuracy).4f",
        row,
    )
