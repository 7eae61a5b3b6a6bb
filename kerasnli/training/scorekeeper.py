"""Scoring a run on dev as it trains, and keeping its history and its best weights."""

import logging
from pathlib import Path

import tensorflow as tf

from kerasnli.constants import UNKNOWN_ID
from kerasnli.files import write_json
from kerasnli.runs.run import Run
from kerasnli.runs.writing import write_weights
from kerasnli.storage import manifest
from kerasnli.training.checkpoint import Progress, save_checkpoint
from kerasnli.training.course import Course, check_finite

logger = logging.getLogger(__name__)

_START_BATCHES = 16  # Of training pairs, for the starting model's loss and accuracy on them.


class Scorekeeper:
    """Adds a row to `progress` for each score, and writes what follows from it to the folder."""

    def __init__(self, run: Run, course: Course, progress: Progress, folder: Path) -> None:
        self._run, self._course, self._progress, self._folder = run, course, progress, folder
        self._dev = course.dev.by_length()

    def score(self) -> None:
        """Scores dev, beside the means of the training steps since the last score."""
        self._record(self._run.model.get_metrics_result())

    def score_start(self) -> None:
        """Scores a model that is to be fine-tuned as its source would: new words are unknown."""
        model, vocabulary = self._run.model, self._run.preprocessor.vocabulary
        self._save_first_checkpoint()
        if vocabulary.added:
            (own,), old = model.embedding.get_weights(), len(vocabulary.words) - vocabulary.added
            vectors, unknown = own.copy(), vocabulary.as_unknown(vocabulary.words[old:])
            vectors[UNKNOWN_ID + 1 + old :][: vocabulary.added] = own[unknown]
            model.embedding.set_weights([vectors])
        steps = min(_START_BATCHES, self._course.epoch_steps)
        self._record(
            model.evaluate(self._course.batches(0), steps=steps, verbose=0, return_dict=True)
        )
        if vocabulary.added:
            model.embedding.set_weights([own])

    def _save_first_checkpoint(self) -> None:
        # So that a kill never leaves weights of which nothing says how good they are.
        if not (self._folder / manifest.CHECKPOINT).exists():
            save_checkpoint(self._folder, self._run.model, self._progress)

    def _record(self, on_train: dict[str, float]) -> None:
        model, progress = self._run.model, self._progress
        measures = {name: float(value) for name, value in on_train.items()}
        self._save_first_checkpoint()
        on_dev = model.evaluate(self._dev, verbose=0, return_dict=True)
        model.reset_metrics()
        check_finite(on_dev["loss"], progress.step)
        measures.update({f"dev_{name}": float(value) for name, value in on_dev.items()})
        epoch = round(progress.step / self._course.epoch_steps, 3)
        row = {"step": progress.step, "epoch": epoch, **measures}
        progress.history.append({**row, "seconds": round(progress.seconds, 1)})
        if progress.best is progress.history[-1]:
            write_weights(model, self._folder)
        write_json(self._folder / manifest.HISTORY, progress.history)

        writer = tf.summary.create_file_writer(str(self._folder / manifest.LOGS))
        with writer.as_default(step=progress.step):
            for name, value in measures.items():
                tf.summary.scalar(name, value)
        writer.close()
        logger.info(
            "step %(step)d (epoch %(epoch)g): loss %(loss).3f, accuracy %(accuracy).3f, "
            "dev accuracy %(dev_accuracy).4f",
            row,
        )
