"""Blends two stages of a checker, moves that partly back to its checkpoint, and calibrates.

python -m pipelines.models.temper FIRST SECOND OUT FIRST_SHARE KEPT TEMPERATURE GAP LEAN LEAN LEAN

The weights are averaged, with FIRST_SHARE for the first stage. KEPT is the share of what they
learnt that stays, which wins back accuracy on pairs at little cost on claims. The gap between the
logits of neutral and contradiction is multiplied by GAP: below 1, doubt that is spread over both
counts for more against entailment. A LEAN is then added to each label's logit, and the logits are
divided by TEMPERATURE.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np

import kerasnli
from kerasnli.outputs import output_folder
from kerasnli.runs.writing import write_weights
from kerasnli.storage import weights


def blend(first: str, second: str, first_share: float, kept: float) -> Any:
    models = [kerasnli.load(run, precision="float32").model for run in (first, second)]
    earlier, later = map(weights.named_variables, models)
    for name, variable in later.items():
        mean = first_share * earlier[name] + (1 - first_share) * variable
        variable.assign(kept * mean if name.endswith(".up") else mean)
    return models[1]


def calibrate(model: Any, kept: float, temperature: float, gap: float, leans: list[float]) -> None:
    own, other = (1 + gap) / 2, (1 - gap) / 2
    mixing = np.array([[1, 0, 0], [0, own, other], [0, other, own]]) / temperature
    hidden, last = model.classifier.denses
    (into, start), (kernel, bias) = hidden.get_weights(), last.get_weights()
    kernel, bias = kept * kernel @ mixing, kept * bias @ mixing + np.divide(leans, temperature)
    # The head adds the checkpoint's log-probabilities, its last inputs, to its own output as they
    # are. So the three units that matter least pass them on, to mix those too.
    spare = np.argsort(np.linalg.norm(into, axis=0) * np.linalg.norm(kernel, axis=1))[:3]
    into[:, spare], start[spare] = -np.eye(len(into), 3, 3 - len(into)), 0
    kernel[spare] = np.eye(3) - mixing
    hidden.set_weights([into, start])
    last.set_weights([kernel, bias])


def main(first: str, second: str, out: str, *numbers: str) -> None:
    first_share, kept, temperature, gap, *leans = map(float, numbers)
    model = blend(first, second, first_share, kept)
    calibrate(model, kept, temperature, gap, leans)
    with output_folder(Path(out)) as partial:
        shutil.copytree(second, partial, dirs_exist_ok=True)
        write_weights(model, partial)


if __name__ == "__main__":
    main(*sys.argv[1:])
