"""Times runs on raw text against the checkpoint of `large`, in `transformers` and in ONNX Runtime.

python -m benchmarks.large PAIRS

Ours include the parser and the head, where they have those. It needs `torch` and `transformers`,
and uses `onnxruntime` if that is installed. Only the first run is timed in bfloat16 too.
"""

import argparse
import random
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import kerasnli
from benchmarks.contest import THREADS, Turn, contest
from benchmarks.tables import spread
from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.storage.hub import Checkpoint, find_checkpoint

BATCH = 32  # The yardsticks'.
Texts = list[tuple[str, str]]
Labeller = Callable[[Texts], list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large", description=__doc__)
    parser.add_argument("file", type=Path, help="labelled pairs")
    parser.add_argument("--runs", nargs="+", default=["large", "shipped"])
    parser.add_argument("--pairs", type=int, default=1024, help="in one timing")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--onnx", type=Path, help="the checkpoint as ONNX (default: the hub's)")
    args = parser.parse_args()
    pairs = kerasnli.read_pairs(args.file).pairs
    pairs = random.Random(0).sample(pairs, min(args.pairs, len(pairs)))
    texts = [(pair.premise, pair.hypothesis) for pair in pairs]

    checkpoint, cpu = find_checkpoint(DEFAULT_LEAVES), Path("/proc/cpuinfo").read_text()
    precisions = ["float32", *(["bfloat16"] if "bf16" in cpu else [])]
    contenders: dict[tuple[str, str], tuple] = {}
    for precision in precisions:
        contenders["transformers", precision] = (_in_pytorch, checkpoint, precision)
        for run in args.runs if precision == "float32" else args.runs[:1]:
            contenders[run, precision] = (_in_kerasnli, run, precision)
    if find_spec("onnxruntime") and (onnx := args.onnx or _published_onnx(checkpoint)):
        contenders["ONNX Runtime", "float32"] = (_in_onnx_runtime, checkpoint, onnx)

    with contest(contenders) as turns:
        turns(texts[:BATCH])
        rounds = [turns(texts) for _ in range(args.rounds)]
    _report(rounds, np.array([kerasnli.LABELS[pair.label or 0] for pair in pairs]))


def _report(rounds: list[dict[tuple, Turn]], truth: np.ndarray) -> None:
    rates = {n: np.array([len(truth) / each[n].seconds for each in rounds]) for n in rounds[0]}
    print(f"{len(truth):,} pairs, {THREADS} threads, {len(rounds)} rounds.\n")
    columns = "Precision | Right | Entailed or not | Pairs/s | Times `transformers` | Peak memory"
    print(f"| | {columns} |\n|---|---|---|---|---|---|---|")
    for name, (_, labels, peak) in rounds[-1].items():
        right = "" if "not_entailment" in labels else f"{100 * np.mean(labels == truth):.1f}"
        two_way = np.mean((np.array(labels) == "entailment") == (truth == "entailment"))
        ratio = spread(rates[name] / rates["transformers", name[1]], ".2f")
        cells = [right, f"{100 * two_way:.1f}", spread(rates[name], ".0f"), ratio]
        print(f"| `{name[0]}` | {' | '.join([name[1], *cells])} | {peak / 1e9:.2f} GB |")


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
