"""Small configs and corpora that many tests share."""

import contextlib
import functools
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from kerasnli import make_config
from kerasnli.cli.demo import write_pairs
from kerasnli.corpora.demo_corpus import make_corpus
from kerasnli.readers.pairs import Pair, PairSet
from tests.backbones.tiny import shared_checkpoint

TINY = {"vectors": "none", "vector_width": 12, "units": 8, "mlp_units": 16, "batch_size": 16}


def tiny_config(model, recipe="fast", **settings):
    preset, sizes = make_config(model), {**TINY, "tracker_units": 3}
    if preset.preset.has_backbone:
        sizes["leaves"] = shared_checkpoint()
    else:
        preset = make_config(model, vectors="none")
    used = {
        name: size for name, size in sizes.items() if preset.uses(name) and getattr(preset, name)
    }
    return make_config(model, recipe, **{**used, **settings})


@contextlib.contextmanager
def interrupted_at(step):
    """Sends SIGINT during that step of a `train` in the block, and expects it to stop there."""
    from kerasnli.training.callbacks import StepMonitor

    def before(self, batch, logs=None):
        if self.progress.step + 1 == step:
            signal.raise_signal(signal.SIGINT)

    with (
        pytest.MonkeyPatch.context() as patch,
        pytest.raises(KeyboardInterrupt, match=f"step {step}"),
    ):
        patch.setattr(StepMonitor, "on_train_batch_begin", before)
        yield


def slow(*values):
    """Parameters that `make test` leaves out."""
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def flags(**settings):
    return [text for k, v in settings.items() for text in (f"--{k.replace('_', '-')}", str(v))]


@functools.cache
def corpus(train_size=96, dev_size=30):
    return make_corpus(train_size, dev_size)


def write_corpus(folder):
    """Writes a small synthetic corpus, and returns the settings that name its files."""
    files = {name: str(folder / f"{name}.jsonl") for name in ("train", "dev")}
    for pairs, name in zip(corpus(), files, strict=True):
        write_pairs(pairs, folder / f"{name}.jsonl")
    return files


def encoded(run, premises, hypotheses):
    return run.preprocessor.encode(PairSet(list(map(Pair, premises, hypotheses))))


def as_array(predictions):
    return np.array([list(prediction.probabilities.values()) for prediction in predictions])


def run_script(script, request):
    """Runs a script in a fresh process, with JSON on standard input and output."""
    done = subprocess.run(
        [sys.executable, str(script)],
        input=json.dumps(request),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])
