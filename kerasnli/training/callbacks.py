"""The callback that watches each training step."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
from tqdm import tqdm

from kerasnli.errors import Interrupted
from kerasnli.training.checkpoint import Progress, save_checkpoint
from kerasnli.training.course import check_finite

_BAR = "{desc} {percentage:3.0f}% |{bar:10}| {rate_noinv_fmt}, {remaining} left{postfix}"


class StepMonitor(keras.callbacks.Callback):
    """Counts steps, shows progress, takes checkpoints, and stops on a signal or a NaN."""

    def __init__(
        self, folder: Path, progress: Progress, steps: int, batch_size: int, every_seconds: float
    ) -> None:
        super().__init__()
        self.folder, self.progress, self.every_seconds = folder, progress, every_seconds
        self.batch_size = batch_size
        self.bar = tqdm(
            total=steps * batch_size,
            initial=progress.step * batch_size,
            desc="training",
            unit=" pairs",
            bar_format=_BAR,
            mininterval=0.5 if sys.stderr.isatty() else 30,
            smoothing=0.1,
        )
        self._signal: int | None = None
        self._saved_at = self._clock = time.monotonic()
        self._running_metrics: list[Any] = []

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """Holds back a first SIGINT or SIGTERM until the step is done and saved."""

        def note(number: int, _frame: Any) -> None:
            self._signal = number
            signal.signal(number, previous[number])  # A second one acts at once.

        on_main = threading.current_thread() is threading.main_thread()
        numbers: tuple[int, ...] = (signal.SIGINT, signal.SIGTERM) if on_main else ()
        previous: dict[int, Any] = {n: signal.getsignal(n) or signal.SIG_DFL for n in numbers}
        try:
            for number in numbers:
                signal.signal(number, note)
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
            self.bar.close()

    def carry_metrics(self) -> None:
        """Has the next `fit` go on from the present means of loss and accuracy, not from zero."""
        self._running_metrics = [variable.numpy() for variable in self.model.metrics_variables]

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        for variable, value in zip(
            self.model.metrics_variables, self._running_metrics, strict=False
        ):
            variable.assign(value)
        self._clock = time.monotonic()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        now = time.monotonic()
        self.progress.step += 1
        self.progress.seconds += now - self._clock
        self._clock = now
        check_finite(logs["loss"], self.progress.step)
        note = (
            f"step {self.progress.step}, loss {logs['loss']:.3f}, accuracy {logs['accuracy']:.1%}"
        )
        self.bar.set_postfix_str(note, refresh=False)
        self.bar.update(self.batch_size)
        self.checkpoint_if_due()

    def checkpoint_if_due(self) -> None:
        """Saves if it is time or a signal came, and stops after a signal."""
        stop = self._signal
        if stop is not None or time.monotonic() - self._saved_at >= self.every_seconds:
            save_checkpoint(self.folder, self.model, self.progress)
            self._saved_at = time.monotonic()
        if stop is not None:
            raise Interrupted(stop, f"stopped at step {self.progress.step}")
