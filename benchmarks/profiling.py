"""Shows where the time goes: in a training step, one served pair, a cold start, or compiling.

python -m benchmarks.profiling train spinn DEV | serve | start | xla spinn TRAIN
"""

import argparse
import collections
import importlib
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kerasnli

PAIR = ("A man in a red coat is walking his dog along the beach.", "Somebody is outside today.")
SHOWN = 14  # Kinds of op.
# These only wait for the ops inside them.
_CONTAINERS = ("While", "StatelessWhile", "StatefulPartitionedCall", "PartitionedCall")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.profiling", description=__doc__)
    jobs = parser.add_subparsers(dest="job", required=True)
    train = jobs.add_parser("train", help="the ops of a training step")
    train.add_argument("model")
    train.add_argument("dev", type=Path, help="SNLI's dev file")
    train.add_argument("--precision", default="float32")
    serve = jobs.add_parser("serve", help="the ops of one served pair")
    serve.add_argument("--export", type=Path, help="a SavedModel (default: the shipped model's)")
    jobs.add_parser("start", help="the stages of a cold `predict`")
    xla = jobs.add_parser("xla", help="the share of compiling in a run of three epochs")
    xla.add_argument("model")
    xla.add_argument("train", type=Path, help="SNLI training pairs")
    args = parser.parse_args()
    kerasnli.tune_process()
    if args.job == "start":
        _start()
    elif args.job == "xla":
        _compiling(args.model, args.train)
    elif args.job == "serve":
        _show_ops(_serving(args.export), calls=20)
    else:
        _show_ops(_training(args.model, args.dev, args.precision), calls=8)


def _training(name: str, dev: Path, precision: str) -> Callable[[], Any]:
    from benchmarks import workload

    pairs = workload.sample(kerasnli.read_pairs(dev), 8 * workload.BATCH)
    data = kerasnli.prepare(kerasnli.make_config("spinn", vectors="none"), pairs, pairs)
    model = workload.new_model(name, len(data.vectors), precision=precision, xla=False)
    model.make_train_function()
    batches = iter(data.train.from_step(0, workload.BATCH, seed=0).take(8).repeat())
    return lambda: model.train_function(batches)["loss"].numpy()


def _serving(export: Path | None) -> Callable[[], Any]:
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as folder:
        loaded = tf.saved_model.load(str(export or kerasnli.load("shipped").export(folder)))
    texts = {"premise": tf.constant([PAIR[0]]), "hypothesis": tf.constant([PAIR[1]])}
    return lambda: loaded.signatures["serving_default"](**texts)["label"].numpy()


def _show_ops(work: Callable[[], Any], calls: int) -> None:
    import tensorflow as tf
    from tensorflow.tsl.profiler.protobuf import xplane_pb2

    def repeat() -> float:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        return 1e3 * (time.perf_counter() - start) / calls

    repeat()
    wall = repeat()
    with tempfile.TemporaryDirectory() as folder:
        options = tf.profiler.experimental.ProfilerOptions(host_tracer_level=3)
        with tf.profiler.experimental.Profile(folder, options):
            repeat()
        (trace,) = Path(folder).rglob("*.xplane.pb")
        space = xplane_pb2.XSpace.FromString(trace.read_bytes())
    spent: dict[str, float] = collections.defaultdict(float)
    for plane in space.planes:
        for event in (event for line in plane.lines for event in line.events):
            kind = plane.event_metadata[event.metadata_id].display_name  # Only an op has one.
            if kind and kind not in _CONTAINERS:
                spent[kind] += event.duration_ps / 1e9 / calls
    total = sum(spent.values())
    print(f"{wall:.1f} ms a call, {total:.1f} ms in the ops that are slow enough to be traced")
    for kind in sorted(spent, key=lambda kind: -spent[kind])[:SHOWN]:
        print(f"{spent[kind] / total:4.0%} {spent[kind]:7.2f} ms {kind}")


def _compiling(name: str, train: Path) -> None:
    """Times two steps of each shape, and lets the second stand for all its other steps."""
    from benchmarks import workload

    pairs = kerasnli.read_pairs(train)
    config = kerasnli.make_config("spinn", vectors="none", trees="balanced")
    data = kerasnli.prepare(config, pairs, workload.sample(pairs, workload.BATCH))
    model = workload.new_model(name, len(data.vectors), xla=True)

    def timed(batch: tuple) -> float:
        start = time.perf_counter()
        model.train_on_batch(*batch)
        return time.perf_counter() - start

    step_time: dict[tuple, float] = {}
    compiling = running = 0.0
    for batch in data.train.shuffled(workload.BATCH):
        shape = tuple(model.rounded(batch[0])["premise_ids"].shape)
        if shape not in step_time:
            first, step_time[shape] = timed(batch), timed(batch)
            compiling += first - step_time[shape]
        running += 3 * step_time[shape]
    share = compiling / (compiling + running)
    print(f"{len(step_time)} shapes take {compiling:.0f} s to compile, {share:.1%} of three epochs")


def _start() -> None:
    from kerasnli.runtime import import_tensorflow_quietly, untraced_if_brief

    def timed(stage: str, work: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = work()
        print(f"{time.perf_counter() - start:5.2f} s {stage}")
        return result

    timed("importing TensorFlow and Keras", import_tensorflow_quietly)
    timed("importing kerasnli", lambda: importlib.import_module("kerasnli.runs.loading"))
    run = timed("reading and building the model and its parser", lambda: kerasnli.load("shipped"))
    with untraced_if_brief(*PAIR):
        timed("tokenizing, parsing and scoring one pair", lambda: run.predict(*PAIR))


if __name__ == "__main__":
    main()
