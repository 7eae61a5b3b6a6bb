"""Times this code against another checkout's, in turns, and compares the shipped models' answers.

python -m benchmarks.against OTHER_CHECKOUT DEV
"""

import argparse
import dataclasses
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

PAIRS = 2048
COLD = ["-m", "kerasnli", "predict", "A dog runs on the beach.", "An animal is outside."]


def main() -> None:
    from benchmarks.tables import spread

    parser = argparse.ArgumentParser(prog="python -m benchmarks.against", description=__doc__)
    parser.add_argument("other", type=Path, help="such as `git worktree add` makes of a release")
    parser.add_argument("dev", type=Path, help="SNLI's dev file")
    parser.add_argument("--models", nargs="+", default=["spinn", "tree-att", "tree-align"])
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    checkouts = [Path(__file__).parents[1], args.other.resolve()]
    with ExitStack() as stack:
        workers = [
            stack.enter_context(_start(checkout, [__file__, str(args.dev.resolve())]))
            for checkout in checkouts
        ]

        def ask(job: str) -> list[Any]:
            answers = []
            for worker in workers:  # One after the other, so that each has the machine.
                print(job, file=worker.stdin, flush=True)
                answers.append(json.loads(worker.stdout.readline()))
            return answers

        gap = np.abs(np.subtract(*ask("shipped"))).max()
        print(f"The shipped model's probabilities on dev differ by at most {gap:.1e}.")
        for name in args.models:
            ours, theirs = np.transpose([ask(name) for _ in range(args.rounds + 1)][1:])
            print(f"Training `{name}`, times as fast: {spread(theirs / ours, '.2f')}", flush=True)
    ours, theirs = np.transpose([list(map(_cold_predict, checkouts)) for _ in range(args.rounds)])
    print(f"A cold `predict`, share of the time: {spread(ours / theirs, '.2f')}")


def _start(checkout: Path, arguments: list[str]) -> Any:
    environment = {**os.environ, "PYTHONPATH": str(checkout)}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-P", *arguments], env=environment, **pipes)


def _cold_predict(checkout: Path) -> float:
    start = time.perf_counter()
    with _start(checkout, COLD) as process:
        if not process.communicate()[0]:
            raise RuntimeError(f"predict failed in {checkout}")
    return time.perf_counter() - start


def _work(dev: str) -> None:
    """Answers each line of input. It uses only the public API, which every release has."""
    import kerasnli

    kerasnli.tune_process()
    pairs, fits = kerasnli.read_pairs(dev), {}
    sample = dataclasses.replace(pairs, pairs=pairs.pairs[:PAIRS])
    for job in map(str.strip, sys.stdin):
        if job == "shipped":
            sides = ([getattr(p, side) for p in pairs.pairs] for side in ("premise", "hypothesis"))
            answer: Any = [list(p.probabilities.values()) for p in kerasnli.load().predict(*sides)]
        else:
            if job not in fits:
                config = kerasnli.make_config(
                    job, vectors="none", vector_width=300, train_vectors=False
                )
                data = kerasnli.prepare(config, sample, sample)
                fits[job] = kerasnli.build_model(config, data.vectors), data.train.shuffled(128)
                kerasnli.compile_model(fits[job][0], config, steps_per_epoch=1000)
            model, batches = fits[job]
            start = time.perf_counter()
            model.fit(batches, verbose=0, shuffle=False)
            answer = time.perf_counter() - start
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    if __spec__ is None:  # Started by its path, as a worker, with either checkout on the path.
        _work(sys.argv[1])
    else:
        main()
