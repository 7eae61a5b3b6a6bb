"""Checks and times the steps that `python -m benchmarks --stablehlo DIR` wrote, with JAX alone.

python benchmarks/replay.py DIR
"""

import argparse
import itertools
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

# An output may be off by this share of how far the step moved it, and by rounding besides.
SHARE, ROUNDING = 0.05, 1e-6
_SAMPLED = 4099  # A prime, so that the rows of a matrix that is filled with a sample all differ.


def sample(values: np.ndarray) -> np.ndarray:
    """Entries from all over an array, or all of a small one."""
    return values.ravel()[np.linspace(0, values.size - 1, min(values.size, _SAMPLED)).astype(int)]


def excess(found: np.ndarray, expected: np.ndarray, before: Any) -> float:
    """An output's error, as a multiple of what is allowed."""
    error, moved = (np.sqrt(np.mean((expected - x).astype(float) ** 2)) for x in (found, before))
    return float(np.nan_to_num(error / (SHARE * moved + ROUNDING), nan=np.inf))


def replay(folder: Path, steps: int) -> bool:
    """Prints one step's figures, and returns whether its outputs are those expected."""
    import jax
    import jax.extend

    jax.config.update("jax_enable_x64", True)  # The step counter and the seeds are int64.
    values, backend = np.load(folder / "values.npz"), jax.extend.backend.get_backend()

    def numbered(prefix: str) -> list[np.ndarray]:
        names = (f"{prefix}_{n}" for n in itertools.count())
        return [values[name] for name in itertools.takewhile(values.__contains__, names)]

    start, device = time.perf_counter(), backend.local_devices()[0]
    program = backend.compile_and_load((folder / "step.mlir").read_text(), [device])
    compiling = time.perf_counter() - start

    given, source = numbered("input"), dict(values["carried"].tolist())
    inputs = [jax.device_put(value.copy()) for value in given]

    def step() -> list[Any]:
        """A step uses up the buffers of its weights, so the next starts from those it leaves."""
        outputs = program.execute(inputs)
        for output, place in source.items():
            inputs[place] = outputs[output]
        return outputs

    worst = max(
        excess(sample(np.array(found)), expected, sample(given[source[n]]) if n in source else 0)
        for n, (found, expected) in enumerate(zip(step(), numbered("output"), strict=True))
    )
    start = time.perf_counter()
    for _ in range(steps):
        outputs = step()
    jax.block_until_ready(outputs)
    seconds = (time.perf_counter() - start) / steps
    print(
        f"{folder.name} on {device.device_kind}: compiled in {compiling:.1f} s, "
        f"{1e3 * seconds:.1f} ms a step, {len(given[0]) / seconds:,.0f} pairs/s, "
        f"largest error {worst:.2g} of the allowed"
    )
    return worst <= 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=20, help="how many are timed")
    args = parser.parse_args()
    folders = sorted(path.parent for path in args.folder.glob("*/step.mlir"))
    if not folders or args.steps < 1:
        parser.error(f"it needs 1 or more --steps, and a step.mlir in a folder of {args.folder}")
    if wrong := [folder.name for folder in folders if not replay(folder, args.steps)]:
        sys.exit(f"The outputs of {', '.join(wrong)} are not those that TensorFlow got.")


if __name__ == "__main__":
    main()
