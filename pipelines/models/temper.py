"""Copies a checker, moved part of the way back to its checkpoint, and calibrated.

python -m pipelines.models.temper RUN OUT SHARE TEMPERATURE LEAN

SHARE of what it learnt is kept, which wins back accuracy on pairs at little cost on claims. LEAN
is then added to the logit of entailment, and the logits are divided by TEMPERATURE.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

import kerasnli
from kerasnli.outputs import output_folder
from kerasnli.runs.writing import write_weights
from kerasnli.storage import weights


def main(source: str, out: str, share: float, temperature: float, lean: float) -> None:
    model = kerasnli.load(source, precision="float32").model
    variables = weights.named_variables(model)
    for adapter in (variable for name, variable in variables.items() if name.endswith(".up")):
        adapter.assign(share * adapter)

    hidden, last = model.classifier.denses
    (into, start), (kernel, bias) = hidden.get_weights(), last.get_weights()
    kernel, bias = share * kernel / temperature, (share * bias + [lean, 0, 0]) / temperature
    # The head adds the checkpoint's log-probabilities, its last inputs, to its own output as they
    # are. So the three units that matter least pass them on, to take the temperature's part off.
    spare = np.argsort(np.linalg.norm(into, axis=0) * np.linalg.norm(kernel, axis=1))[:3]
    into[:, spare], start[spare] = -np.eye(len(into), 3, 3 - len(into)), 0
    kernel[spare] = (1 - 1 / temperature) * np.eye(3)
    hidden.set_weights([into, start])
    last.set_weights([kernel, bias])
    with output_folder(Path(out)) as partial:
        shutil.copytree(source, partial, dirs_exist_ok=True)
        write_weights(model, partial)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(float, sys.argv[3:]))
