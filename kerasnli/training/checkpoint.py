"""All that a run needs to go on as if it had never stopped, in one atomic file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from kerasnli.errors import InputError
from kerasnli.storage import manifest, weights
from kerasnli.storage.arrays import write_arrays
from kerasnli.storage.manifest import Manifest


@dataclass
class Progress:
    """How far a run has come. Its step is also its place in the data and in the schedule.

    Attributes:
        seconds: Spent in training steps, over all restarts.
        history: One row for each score on dev.
    """

    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)

    @property
    def best(self) -> dict[str, Any]:
        """The first row with the highest dev accuracy."""
        return max(self.history, key=lambda row: row["dev_accuracy"])

    @property
    def accuracies(self) -> list[float]:
        """Each score's dev accuracy."""
        return [row["dev_accuracy"] for row in self.history]


def save_checkpoint(folder: Path, model: keras.Model, progress: Progress) -> None:
    """Replaces the checkpoint. If the write fails, the old one stays whole."""
    arrays = weights.read_values(_state(model))
    arrays["progress"] = np.array(json.dumps(asdict(progress)))
    write_arrays(folder / manifest.CHECKPOINT, arrays, Manifest.read(folder).mark)


def restore_checkpoint(folder: Path, model: keras.Model) -> Progress:
    """Puts the checkpoint, if there is one, into a compiled model with a built optimizer.

    The history may reach further than the step. Its scores stand, and so do their best weights:
    only the steps are taken again.
    """
    description, progress = Manifest.read(folder), Progress()
    if (folder / manifest.CHECKPOINT).exists():
        arrays = description.read_weights(folder, manifest.CHECKPOINT)
        weights.assign(_state(model), arrays, folder / manifest.CHECKPOINT)
        try:
            progress = Progress(**json.loads(str(arrays["progress"])))
        except (KeyError, TypeError, ValueError) as error:
            raise manifest.damaged(folder, manifest.CHECKPOINT, error) from None
    elif (folder / manifest.WEIGHTS).exists() and not (folder / manifest.HISTORY).exists():
        raise InputError(
            f"{folder} holds weights, but no record of their training to go on from. To train "
            f"them further, give --init-from {folder} and another --out."
        )
    progress.history = max(progress.history, manifest.read_history(folder), key=len)
    if progress.history:
        description.read_weights(folder)
    return progress


def _state(model: keras.Model) -> dict[str, keras.Variable]:
    return {
        **weights.named_variables(model, seeds=True),
        **{f"optimizer.{n}": variable for n, variable in enumerate(model.optimizer.variables)},
        **{f"metrics.{n}": variable for n, variable in enumerate(model.metrics_variables)},
    }
