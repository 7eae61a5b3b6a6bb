"""Small configs and corpora that many tests share."""

import functools
import json
import subprocess
import sys

import numpy as np

from kerasnli import make_config
from kerasnli.cli.demo import write_pairs
from kerasnli.data.demo_corpus import make_corpus
from kerasnli.data.pairs import Pair, PairSet

TINY = {"vectors": "none", "vector_width": 12, "units": 8, "mlp_units": 16, "batch_size": 16}


def tiny_config(model, recipe="fast", **settings):
    tracker = {} if model == "tree" else {"tracker_units": 3}
    return make_config(model, recipe, **{**TINY, **tracker, **settings})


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
