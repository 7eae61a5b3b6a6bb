"""Times this code against another checkout's, in turns, and compares their answers.

python -m benchmarks.against OTHER_CHECKOUT DEV

Each answers with its own copy of `--run`.
"""

import argparse
import dataclasses
import functools
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

PAIRS, PREDICTED, SERVED_PAIRS, CLAIMS = 2048, 1024, 40, 10
JOBS = [
    "answers",
    "predict",
    "one",
    "spinn",
    "linear-att",
    "tree-att",
    "tree-align",
    "serve",
    "cold",
]
COLD = ["-m", "kerasnli", "predict", "A dog runs on the beach.", "An animal is outside."]


def main() -> None:
    from benchmarks.tables import spread

    parser = argparse.ArgumentParser(prog="python -m benchmarks.against", description=__doc__)
    parser.add_argument("other", type=Path, help="such as `git worktree add` makes of a release")
    parser.add_argument("dev", type=Path, help="labelled pairs, such as SNLI's dev file")
    parser.add_argument("--jobs", nargs="+", default=JOBS, help="presets to train, or the others")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--run", default="shipped", help="or large")
    parser.add_argument("--claims", type=Path, help='the folder of dev claims, for the job "check"')
    args = parser.parse_args()
    checkouts = [Path(__file__).parents[1], args.other.resolve()]
    run = args.run
    with ExitStack() as stack:
        workers = [
            stack.enter_context(
                _start(checkout, [__file__, str(args.dev.resolve()), run, str(args.claims)])
            )
            for checkout in checkouts
        ]

        def ask(job: str) -> list[Any]:
            answers = []
            for worker in workers:  # One after the other, so that each has the machine.
                print(job, file=worker.stdin, flush=True)
                answers.append(json.loads(worker.stdout.readline()))
            return answers

        def ask_cold(_: str) -> list[Any]:
            return [_cold_predict(checkout, run) for checkout in checkouts]

        for job in args.jobs:
            if job == "answers":
                gap = np.abs(np.subtract(*ask(job))).max()
                print(f"The probabilities on dev differ by at most {gap:.1e}.")
                continue
            timed = ask_cold if job == "cold" else ask
            ours, theirs = np.transpose([timed(job) for _ in range(args.rounds + 1)][1:])
            seconds = f"{np.median(ours):.2f} s against {np.median(theirs):.2f} s"
            print(f"{job}: {spread(theirs / ours, '.2f')} times as fast, {seconds}", flush=True)


def _start(checkout: Path, arguments: list[str]) -> Any:
    environment = {**os.environ, "PYTHONPATH": str(checkout)}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-P", *arguments], env=environment, **pipes)


def _cold_predict(checkout: Path, run: str) -> float:
    start = time.perf_counter()
    with _start(checkout, [*COLD, "--run", run]) as process:
        if not process.communicate()[0]:
            raise RuntimeError(f"predict failed in {checkout}")
    return time.perf_counter() - start


def _work(dev: str, run: str, claims: str) -> None:
    """Answers each line of input. It uses only the public API, which every release has."""
    import kerasnli

    kerasnli.tune_process()
    pairs = kerasnli.read_pairs(dev)
    ready: dict[str, Callable[[], Any]] = {}
    sides = [[getattr(p, side) for p in pairs.pairs] for side in ("premise", "hypothesis")]
    loaded = functools.cache(lambda: kerasnli.load(run))
    singles = list(zip(*sides, strict=True))[: 3 * SERVED_PAIRS : 3]
    makers: dict[str, Callable[[], Any]] = {
        "predict": lambda: partial(loaded().predict, *(side[:PREDICTED] for side in sides)),
        "one": lambda: lambda: [loaded().predict(*pair) for pair in singles],
        "check": lambda: _checking(loaded(), Path(claims)),
        "serve": lambda: _serving(loaded(), singles),
    }
    for job in map(str.strip, sys.stdin):
        if job == "answers":
            found = loaded().predict(*sides)
            answer: Any = [list(p.probabilities.values()) for p in found]
        else:
            if job not in ready:
                ready[job] = makers[job]() if job in makers else _training(job, pairs)
            start = time.perf_counter()
            ready[job]()
            answer = time.perf_counter() - start
        print(json.dumps(answer), flush=True)


def _training(name: str, pairs: Any) -> Callable[[], Any]:
    import kerasnli

    sample = dataclasses.replace(pairs, pairs=pairs.pairs[:PAIRS])
    config = kerasnli.make_config(name, vectors="none", vector_width=300, train_vectors=False)
    data = kerasnli.prepare(config, sample, sample)
    model, batches = kerasnli.build_model(config, data.vectors), data.train.shuffled(128)
    kerasnli.compile_model(model, config, steps_per_epoch=1000)
    return lambda: model.fit(batches, verbose=0, shuffle=False)


def _checking(run: Any, folder: Path) -> Callable[[], Any]:
    """Checks some claims of each set, one a call. They are short enough for every release."""
    rows = []
    for name in ("wice", "expertqa", "summedits", "vitaminc", "ragtruth"):
        with gzip.open(folder / f"dev_{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            short = [row for row in map(json.loads, lines) if len(row["claim"]) < 400]
        rows += random.Random(0).sample(short, CLAIMS)
    return lambda: [run.check(row["passage"], [row["claim"]]) for row in rows]


def _serving(run: Any, pairs: list[tuple[str, str]]) -> Callable[[], Any]:
    """Sends raw text through the run's export, one pair a call."""
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as folder:
        export = tf.saved_model.load(str(run.export(folder)))
    requests = [{"premise": tf.constant([p]), "hypothesis": tf.constant([h])} for p, h in pairs]
    return lambda: [export.signatures["serving_default"](**r)["label"].numpy() for r in requests]


if __name__ == "__main__":
    if __spec__ is None:  # Started by its path, as a worker, with either checkout on the path.
        _work(*sys.argv[1:])
    else:
        main()
