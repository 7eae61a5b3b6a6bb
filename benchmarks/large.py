"""Times runs on raw text against the checkpoint of `large`, in `transformers` and in ONNX Runtime.

python -m benchmarks.large PAIRS

Each contender has a process of its own, with a thread for each core, and they take turns. Ours
includes the parser and the head. It needs `torch` and `transformers`, and uses `onnxruntime` if
that is installed. Only the first run is timed in bfloat16 too.
"""

import argparse
import multiprocessing
import os
import random
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import kerasnli
from benchmarks.tables import spread
from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.storage.hub import Checkpoint, find_checkpoint

BATCH = 32  # The yardsticks'.
THREADS = len(os.sched_getaffinity(0))
Texts = list[tuple[str, str]]
Labeller = Callable[[Texts], list[str]]

_labeller: list[Labeller] = []  # A worker's own.


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large", description=__doc__)
    parser.add_argument("file", type=Path, help="pairs; only their text is used")
    parser.add_argument("--runs", nargs="+", default=["large", "shipped"])
    parser.add_argument("--pairs", type=int, default=1024, help="in one timing")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--onnx", type=Path, help="the checkpoint as ONNX (default: the hub's)")
    args = parser.parse_args()
    pairs = [(pair.premise, pair.hypothesis) for pair in kerasnli.read_pairs(args.file).pairs]
    pairs = random.Random(0).sample(pairs, min(args.pairs, len(pairs)))

    checkpoint, cpu = find_checkpoint(DEFAULT_LEAVES), Path("/proc/cpuinfo").read_text()
    precisions = ["float32", *(["bfloat16"] if "bf16" in cpu else [])]
    contenders: dict[tuple[str, str], tuple] = {}
    for precision in precisions:
        contenders["transformers", precision] = (_in_pytorch, checkpoint, precision)
        for run in args.runs if precision == "float32" else args.runs[:1]:
            contenders[run, precision] = (_in_kerasnli, run, precision)
    if find_spec("onnxruntime") and (onnx := args.onnx or _published_onnx(checkpoint)):
        contenders["ONNX Runtime", "float32"] = (_in_onnx_runtime, checkpoint, onnx)

    with ExitStack() as stack:
        context, workers = multiprocessing.get_context("spawn"), {}
        for name, recipe in contenders.items():
            workers[name] = stack.enter_context(ProcessPoolExecutor(1, context, _start, recipe))
            workers[name].submit(_timed, pairs[:BATCH]).result()
        rounds = [
            {name: worker.submit(_timed, pairs).result() for name, worker in workers.items()}
            for _ in range(args.rounds)
        ]
    _report(rounds, len(pairs))


def _report(rounds: list[dict], pairs: int) -> None:
    rates = {name: np.array([pairs / each[name][0] for each in rounds]) for name in rounds[0]}
    print(f"{pairs:,} pairs, {THREADS} threads, {len(rounds)} rounds.\n")
    print("| | Precision | Pairs/s | Times `transformers` | Same label as it | Peak memory |")
    print("|---|---|---|---|---|---|")
    for name, (_, labels, peak) in rounds[-1].items():
        yardstick = "transformers", name[1]
        same = np.mean(np.array(labels) == rounds[-1][yardstick][1])
        ratio = spread(rates[name] / rates[yardstick], ".2f")
        cells = [*name, spread(rates[name], ".0f"), ratio, f"{same:.1%}", f"{peak / 1e9:.2f} GB"]
        print(f"| {' | '.join(cells)} |")


def _start(make: Callable[..., Labeller], *arguments: Any) -> None:
    kerasnli.tune_process()  # Its settings of malloc serve the yardsticks too.
    _labeller.append(make(*arguments))


def _timed(pairs: Texts) -> tuple[float, list[str], int]:
    start = time.perf_counter()
    labels = _labeller[0](pairs)
    seconds = time.perf_counter() - start
    return seconds, labels, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _in_kerasnli(name: str, precision: str) -> Labeller:
    run = kerasnli.load(name, precision=precision)
    return lambda pairs: [answer.label for answer in run.predict(*zip(*pairs, strict=True))]


def _in_pytorch(checkpoint: Checkpoint, precision: str) -> Labeller:
    import torch
    from transformers import AutoModelForSequenceClassification

    torch.set_num_threads(THREADS)
    dtype = getattr(torch, precision)
    model = AutoModelForSequenceClassification.from_pretrained(checkpoint.folder, dtype=dtype)

    @torch.inference_mode()
    def logits(batch: dict[str, np.ndarray]) -> np.ndarray:
        return model(**{name: torch.from_numpy(x) for name, x in batch.items()}).logits.float()

    return _in_sorted_batches(checkpoint, logits)


def _in_onnx_runtime(checkpoint: Checkpoint, path: Path) -> Labeller:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(path, options)
    names = [given.name for given in session.get_inputs()]
    return _in_sorted_batches(checkpoint, lambda b: session.run(None, {n: b[n] for n in names})[0])


def _in_sorted_batches(checkpoint: Checkpoint, logits: Callable) -> Labeller:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(checkpoint.name, revision=checkpoint.pin.revision)

    def label(pairs: Texts) -> list[str]:
        encoded = tokenizer(*map(list, zip(*pairs, strict=True)))
        order = np.argsort([len(ids) for ids in encoded["input_ids"]])
        best = np.zeros(len(pairs), int)
        for rows in np.split(order, range(BATCH, len(pairs), BATCH)):
            batch = {name: [values[row] for row in rows] for name, values in encoded.items()}
            best[rows] = np.asarray(logits(tokenizer.pad(batch, return_tensors="np"))).argmax(1)
        return [checkpoint.architecture.labels[index] for index in best]

    return label


def _published_onnx(checkpoint: Checkpoint) -> Path | None:
    import huggingface_hub as hub

    try:
        revision = checkpoint.pin.revision
        return Path(hub.hf_hub_download(checkpoint.name, "onnx/model.onnx", revision=revision))
    except hub.errors.EntryNotFoundError:
        print("No row for ONNX Runtime: onnx/model.onnx could not be had. Pass --onnx FILE.")
        return None


if __name__ == "__main__":
    main()
