"""Throughput and latency. Every case runs once in each round, so that all share the noise."""

import functools
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

import kerasnli
from benchmarks import workload
from benchmarks.flops import TREE_MODELS, MatrixProduct, flops_per_pair
from benchmarks.padded import PaddedSPINN
from benchmarks.workload import BATCH, WIDTH
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.preprocessor import Preprocessor
from kerasnli.engine.inplace import has_gpu
from kerasnli.models.base import PairTask
from kerasnli.models.policy import has_bfloat16
from kerasnli.text.tree_source import TreeSource

LATENCY_CALLS = 20


class Case(NamedTuple):
    """A piece of work, how many pairs it covers, and their FLOPs each where those are counted."""

    work: Callable[[], Any]
    pairs: int
    flops: float | None = None


class Suite:
    """Builds and warms up the cases, and times them in rounds."""

    def __init__(self, train: Path, dev: Path, pairs: int, models: list[str]) -> None:
        self.cases: dict[str, Case] = {}
        self.first_step: dict[str, float] = {}
        config = kerasnli.make_config("spinn", train=train, dev=dev, vectors="none")
        self.data = kerasnli.prepare(config)
        self.words, encode = len(self.data.vectors), self.data.preprocessor.encode
        self.sample = encode(workload.sample(self.data.dev.corpus.pairs, pairs))
        for name in models:
            self._add_preset(name)
        if "spinn" in models:
            self._add_spinn_cases(encode(workload.sample(self.data.train.corpus.pairs, pairs)), dev)

    def measure(self, rounds: int) -> dict[str, Any]:
        """Returns pairs/s for each case and round, and each round's best matrix product."""
        product = MatrixProduct()
        rates: dict[str, list[float]] = {name: [] for name in self.cases}
        peaks = []
        for number in range(rounds):
            print(f"round {number + 1} of {rounds}", file=sys.stderr)
            peaks.append(0.0)
            for name, case in self.cases.items():
                peaks[-1] = max(peaks[-1], product.rate())
                start = time.perf_counter()
                case.work()
                rates[name].append(case.pairs / (time.perf_counter() - start))
        flops = {name: case.flops for name, case in self.cases.items() if case.flops}
        return {
            "rates": rates,
            "peaks": peaks,
            "flops": flops,
            "first_step": self.first_step,
            "xla": has_gpu(),
        }

    def _add_preset(self, name: str) -> None:
        print(f"setting up {name}", file=sys.stderr)
        start = time.perf_counter()
        model = workload.new_model(name, self.words, share_premises=False)
        self._add_training(f"train {name}", model, self.sample)
        self.first_step[name] = time.perf_counter() - start
        trees = TreeSource(model.config.tree_mode)
        run = kerasnli.Run(model, Preprocessor(self.data.preprocessor.vocabulary, trees))
        self._add_inference(f"infer {name}", run, self.sample)

        with tempfile.TemporaryDirectory() as folder:
            export = tf.saved_model.load(str(run.export(folder)))
        shown = self.sample.corpus.pairs.pairs[:LATENCY_CALLS]

        def serve_one_by_one() -> None:
            for pair in shown:
                texts = {
                    side: tf.constant([getattr(pair, side)]) for side in ("premise", "hypothesis")
                }
                export.signatures["serving_default"](**texts)["label"].numpy()

        serve_one_by_one()
        self.cases[f"serve {name}"] = Case(serve_one_by_one, len(shown))

    def _add_spinn_cases(self, train_sample: EncodedPairs, dev: Path) -> None:
        print("setting up the yardsticks", file=sys.stderr)
        new = functools.partial(workload.new_model, "spinn", self.words)
        self._add_training("train paper", new("paper"), self.sample)

        padded = new(kind=PaddedSPINN)
        self._add_training("train padded bucketed", padded, self.sample)
        rows = np.random.default_rng(0).permutation(len(self.sample))[: 4 * BATCH]
        mixed = tf.data.Dataset.from_tensor_slices(rows).batch(BATCH).map(self.sample.load)
        options = self.sample.shuffled().options()
        self._add_fit("train padded", padded, mixed.with_options(options), len(rows))

        models = {"shared": new(), "unshared": new(share_premises=False)}
        for name, model in models.items():
            self._add_training(f"train {name}", model, train_sample)
        # Sharing must not change what is predicted.
        models["shared"].set_weights(models["unshared"].get_weights())
        runs = {name: kerasnli.Run(m, self.data.preprocessor) for name, m in models.items()}
        shared, unshared = (run.probabilities(self.sample) for run in runs.values())
        np.testing.assert_allclose(shared, unshared, atol=1e-5)
        for name, run in runs.items():
            self._add_inference(f"dev {name}", run, self.data.dev)

        others: dict[str, dict] = {"other path": {"xla": not models["shared"].xla}}
        if has_bfloat16():
            others["bfloat16"] = {"precision": "bfloat16"}
        for name, settings in others.items():
            model = new(share_premises=False, **settings)
            self._add_training(f"train {name}", model, self.sample)
            run = kerasnli.Run(model, self.data.preprocessor)
            self._add_inference(f"infer {name}", run, self.sample)

        for times in (1, 10):
            longer = self.data.preprocessor.encode(
                workload.repeated(workload.for_growth(dev), times)
            )
            steps = longer.from_step(0, BATCH, 0).take(10 // times)
            steps = steps.apply(tf.data.experimental.assert_cardinality(10 // times))
            self._add_fit(f"length x{times}", models["unshared"], steps, BATCH * 10 // times)

    def _add_training(self, name: str, model: PairTask, pairs: EncodedPairs) -> None:
        batches = pairs.shuffled(model.config.batch_size)
        self._add_fit(name, model, batches, len(pairs), _flops(model, pairs, training=True))

    def _add_fit(
        self,
        name: str,
        model: PairTask,
        data: tf.data.Dataset,
        pairs: int,
        flops: float | None = None,
    ) -> None:
        # XLA compiles for each length, so it has to meet them all before the clock runs.
        model.fit(data, steps_per_epoch=None if model.xla else 1, verbose=0, shuffle=False)
        self.cases[name] = Case(lambda: model.fit(data, verbose=0, shuffle=False), pairs, flops)

    def _add_inference(self, name: str, run: Any, pairs: EncodedPairs) -> None:
        run.predict("A dog runs.", "A dog moves.")
        if run.model.xla:
            run.probabilities(pairs)
        flops = _flops(run.model, pairs, training=False)
        self.cases[name] = Case(lambda: run.probabilities(pairs), len(pairs), flops)


def _flops(model: PairTask, pairs: EncodedPairs, training: bool) -> float | None:
    if model.config.model not in TREE_MODELS:
        return None
    return flops_per_pair(model.config, pairs.corpus, WIDTH, training)
