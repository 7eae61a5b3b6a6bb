"""Copies a run, with its logits scaled so that it is as sure as it is right. No label changes.

python -m pipelines.models.calibrate RUN OUT DEV...

A run can be too sure on one kind of text and too unsure on another, so the worst DEV file decides.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

import kerasnli
from kerasnli.analysis.metrics import calibration
from kerasnli.outputs import output_folder
from kerasnli.runs.writing import write_weights
from kerasnli.storage import weights

TEMPERATURES = [hundredths / 100 for hundredths in range(50, 201)]


def error(probabilities: np.ndarray, labels: np.ndarray, temperature: float) -> float:
    """The expected calibration error once the logits are divided by a temperature."""
    softened = probabilities ** (1 / temperature)
    softened /= softened.sum(axis=1, keepdims=True)
    return float(calibration(labels, softened, softened.argmax(axis=1))["ece"])


def main(source: str, out: str, *devs: str) -> None:
    kerasnli.tune_process()
    run = kerasnli.load(source)
    encoded = [run.preprocessor.encode(kerasnli.read_pairs(dev)) for dev in devs]
    scored = [(run.probabilities(pairs), pairs.corpus.labels) for pairs in encoded]
    temperature = min(TEMPERATURES, key=lambda t: max(error(*dev, t) for dev in scored))
    print(f"temperature {temperature}")
    for name, variable in weights.named_variables(run.model).items():
        if f"classifier.denses.{run.config.mlp_layers}." in name:
            variable.assign(variable / temperature)
    with output_folder(Path(out)) as partial:
        shutil.copytree(source, partial, dirs_exist_ok=True)
        write_weights(run.model, partial)


if __name__ == "__main__":
    main(*sys.argv[1:])
