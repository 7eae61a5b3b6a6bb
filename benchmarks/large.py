"""Times runs on raw text against the checkpoint of `large`, in `transformers` and in ONNX Runtime.

python -m benchmarks.large PAIRS

It needs `torch`, `transformers`, `onnx` and `onnxruntime`. Only the first run is timed in each
precision.
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import kerasnli
from benchmarks.contest import THREADS, Turn, contest
from benchmarks.tables import spread
from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.storage.hub import Checkpoint, find_checkpoint

BATCH = 32  # The yardsticks'.
SINGLES, ONNX = 40, "ONNX Runtime"
Texts = list[tuple[str, str]]
Labeller = Callable[[Texts], list[str]]
Job = Callable[[Texts, bool], list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large", description=__doc__)
    parser.add_argument("file", type=Path, help="labelled pairs")
    parser.add_argument("--runs", nargs="+", default=["large", "shipped"])
    parser.add_argument("--pairs", type=int, default=1024, help="in one timing")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    pairs = kerasnli.read_pairs(args.file).pairs
    pairs = random.Random(0).sample(pairs, min(args.pairs, len(pairs)))
    texts = [(pair.premise, pair.hypothesis) for pair in pairs]

    checkpoint, cpu = find_checkpoint(DEFAULT_LEAVES), Path("/proc/cpuinfo").read_text()
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1, get_context("spawn")) as exporter:
            files = exporter.submit(_as_onnx, checkpoint, Path(folder)).result()
        contenders: dict[tuple[str, str], tuple] = {
            ("transformers", "float32"): (_in_pytorch, checkpoint, "float32"),
            **{(ONNX, name): (_in_onnx_runtime, checkpoint, path) for name, path in files.items()},
        }
        for precision in ("int8", *["bfloat16"] * ("bf16" in cpu)):
            contenders[args.runs[0], precision] = (_in_kerasnli, args.runs[0], precision)
        contenders |= {(run, "float32"): (_in_kerasnli, run, "float32") for run in args.runs}
        with contest(contenders) as turns:
            jobs = (texts[:SINGLES], True), (texts, False)
            turns(texts[:SINGLES], True)  # Tracing and compiling are not timed.
            turns(texts[: len(texts) // 4], False)
            singly, bulk = ([turns(*job) for _ in range(args.rounds)] for job in jobs)
    _report(singly, bulk, np.array([kerasnli.LABELS[pair.label or 0] for pair in pairs]))


def _report(
    singly: list[dict[tuple, Turn]], bulk: list[dict[tuple, Turn]], truth: np.ndarray
) -> None:
    rates = {n: np.array([len(truth) / each[n].seconds for each in bulk]) for n in bulk[0]}
    waits = {n: np.array([1e3 * each[n].seconds / SINGLES for each in singly]) for n in bulk[0]}
    print(f"{len(truth):,} pairs, {THREADS} threads, {len(bulk)} rounds.\n")
    columns = ["Precision", "Right", "Entailed or not", "Pairs/s", "Times ONNX's int8"]
    columns += ["One pair, ms", "Times ONNX's float32", "Peak memory"]
    print(f"| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, (_, labels, peak) in bulk[-1].items():
        right = "" if "not_entailment" in labels else f"{100 * np.mean(labels == truth):.1f}"
        two_way = np.mean((np.array(labels) == "entailment") == (truth == "entailment"))
        cells = [name[1], right, f"{100 * two_way:.1f}", spread(rates[name], ".0f")]
        cells += [spread(rates[name] / rates[ONNX, "int8"], ".2f"), spread(waits[name], ".0f")]
        cells += [spread(waits[ONNX, "float32"] / waits[name], ".2f"), f"{peak / 1e9:.2f} GB"]
        print(f"| {name[0]} | {' | '.join(cells)} |")


def _singly_or_not(label: Labeller) -> Job:
    return lambda pairs, singly: [label([pair])[0] for pair in pairs] if singly else label(pairs)


def _in_kerasnli(name: str, precision: str) -> Job:
    run = kerasnli.load(name, precision=precision)
    return _singly_or_not(lambda pairs: [p.label for p in run.predict(*zip(*pairs, strict=True))])


def _in_pytorch(checkpoint: Checkpoint, precision: str) -> Job:
    import torch
    from transformers import AutoModelForSequenceClassification

    torch.set_num_threads(THREADS)
    dtype = getattr(torch, precision)
    model = AutoModelForSequenceClassification.from_pretrained(checkpoint.folder, dtype=dtype)

    @torch.inference_mode()
    def logits(batch: dict[str, np.ndarray]) -> np.ndarray:
        return model(**{name: torch.from_numpy(x) for name, x in batch.items()}).logits.float()

    return _in_sorted_batches(checkpoint, logits)


def _in_onnx_runtime(checkpoint: Checkpoint, path: Path) -> Job:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(path, options)
    names = [given.name for given in session.get_inputs()]
    return _in_sorted_batches(checkpoint, lambda b: session.run(None, {n: b[n] for n in names})[0])


def _in_sorted_batches(checkpoint: Checkpoint, logits: Callable) -> Job:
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

    return _singly_or_not(label)


def _as_onnx(checkpoint: Checkpoint, folder: Path) -> dict[str, Path]:
    """Exports the checkpoint, and gives a copy of that dynamic int8 products."""
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(checkpoint.folder).eval()
    files = {name: folder / f"{name}.onnx" for name in ("float32", "int8")}
    names, ones = ["input_ids", "attention_mask"], torch.ones(2, 9, dtype=torch.long)
    axes = dict.fromkeys(names, {0: "batch", 1: "length"})
    torch.onnx.export(
        model, (ones, ones), files["float32"], input_names=names, dynamic_axes=axes, dynamo=False
    )
    quantize_dynamic(files["float32"], files["int8"], op_types_to_quantize=["MatMul"])
    return files


if __name__ == "__main__":
    main()
