"""Times training with each batch split among the cores, against the usual way.

python -m benchmarks.shards DEV

A shard is a logical CPU under `MirroredStrategy`, with its own packing and loop. Batch norm sums
over the shards, and there is one optimizer step.
"""

import dataclasses
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import kerasnli
from benchmarks.contest import THREADS, contest
from benchmarks.tables import spread

PAIRS, ROUNDS = 1024, 3
# The number of shards, and of threads inside an op.
WAYS = {"usual": (1, THREADS), "shards": (THREADS, THREADS), "one-thread shards": (THREADS, 1)}


def _trainer(dev: str, shards: int, threads: int) -> Callable[[str], None]:
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(
        cpu, [tf.config.LogicalDeviceConfiguration()] * shards
    )
    from kerasnli.training.devices import choose_strategy

    strategy, pairs = choose_strategy("all" if shards > 1 else None), kerasnli.read_pairs(dev)
    pairs = dataclasses.replace(pairs, pairs=pairs.pairs[:PAIRS])

    @functools.cache
    def ready(name: str) -> tuple[Any, Any]:
        config = kerasnli.make_config(name, vectors="none", vector_width=300, train_vectors=False)
        data = kerasnli.prepare(config, pairs, pairs)
        with strategy.scope():
            model = kerasnli.build_model(config, data.vectors)
            kerasnli.compile_model(model, config, steps_per_epoch=1000)
        return model, data.train.shuffled(128)

    def fit(name: str) -> None:
        model, batches = ready(name)
        model.fit(batches, verbose=0, shuffle=False)

    return fit


def main(dev: str) -> None:
    with contest({way: (_trainer, dev, *sizes) for way, sizes in WAYS.items()}) as turns:
        for name in ("spinn", "tree-att"):
            rounds = [turns(name) for _ in range(ROUNDS + 1)][1:]
            seconds = {way: np.array([each[way].seconds for each in rounds]) for way in WAYS}
            for way in list(WAYS)[1:]:
                print(f"{name}, {way}: {spread(seconds['usual'] / seconds[way], '.2f')} as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
