"""Writes whole compiled training steps, for `replay.py` to run where there is no TensorFlow."""

import re
from pathlib import Path

import numpy as np
import tensorflow as tf

import kerasnli
from benchmarks import workload
from benchmarks.padded import PaddedSPINN
from benchmarks.replay import sample
from kerasnli.models.base import PairTask

MODELS = ("spinn", "tree-att", "tree-align")
_WARM_STEPS = 3  # Adam's first update is each gradient's sign, which rounding can flip.


def write_all(dev: Path, folder: Path) -> None:
    """Writes each of `MODELS` and the padded loop, on a batch of dev's middle length."""
    data = kerasnli.prepare(kerasnli.make_config("spinn", train=dev, dev=dev, vectors="none"))
    batches = data.dev.scoring_rows(workload.BATCH)
    batch, words = data.dev.load(batches[len(batches) // 2]), len(data.vectors)
    for name in MODELS:
        write_step(workload.new_model(name, words, xla=True), batch, folder / name)
    padded = workload.new_model("spinn", words, kind=PaddedSPINN, xla=True)
    write_step(padded, batch, folder / "padded")


def write_step(model: PairTask, batch: tuple, folder: Path) -> None:
    """Writes `step.mlir`, and in `values.npz` its inputs and the outputs that TensorFlow gets.

    The inputs are the batch and then the variables. The outputs are the metrics and then the
    variables that change. Each row of `carried` is such an output's number, and its input's.
    To keep the file small, each variable is filled with a sample of itself, over and over, and
    only a sample of each output is kept.
    """
    step, data = model.compiled_steps.train, (model.rounded(batch[0]), batch[1])
    for _ in range(_WARM_STEPS):
        step(data)
    every = [*model.variables, *model.optimizer.variables, *model.metrics_variables]
    for variable in every:
        variable.assign(np.resize(sample(variable.numpy()), variable.shape))
    by_handle = {variable.value.handle.ref(): variable for variable in every}
    handles = step.get_concrete_function(data).captured_inputs

    def state() -> list[np.ndarray]:
        variables = [by_handle[handle.ref()] for handle in handles]
        return [value.numpy() for value in (*tf.nest.flatten(data), *variables)]

    program = step.experimental_get_compiler_ir(data)
    header = program(stage="hlo").partition("\n")[0]
    carried = np.array(re.findall(r"\{(\d+)\}: \((\d+),", header), int)
    text, inputs = program(stage="stablehlo"), state()
    metrics, after = [value.numpy() for value in tf.nest.flatten(step(data))], state()
    outputs = metrics + [after[number] for _, number in carried]

    folder.mkdir(parents=True, exist_ok=True)
    # StableHLO has no copy, and JAX 0.11 refuses MHLO's. A conversion to the same type is one.
    (folder / "step.mlir").write_text(text.replace("mhlo.copy", "stablehlo.convert"))
    arrays = {f"input_{n}": x for n, x in enumerate(inputs)}
    arrays |= {f"output_{n}": sample(np.asarray(x)) for n, x in enumerate(outputs)}
    np.savez_compressed(folder / "values.npz", carried=carried, **arrays)  # type: ignore[arg-type]
    print(folder)
