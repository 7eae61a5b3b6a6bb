"""Peak memory and growth. Each probe has a process of its own, since a peak never falls."""

import dataclasses
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import kerasnli


def measure(train: Path, dev: Path) -> dict[str, Any]:
    """Runs every probe once."""
    return {
        "tree-att": _alone(_attention_at_batch_512, train, dev),
        "length": [_alone(_longer_sentences, dev, times) for times in (1, 10)],
        "long pair": {
            name: [_alone(_one_long_pair, dev, name, tokens) for tokens in (10, 500)]
            for name in ("tree-att", "tree-align")
        },
        "pairs": [_alone(_more_pairs, train, times) for times in (1, 10)],
    }


def _alone(probe: Callable, *arguments: Any) -> Any:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=kerasnli.tune_process) as pool:
        return pool.submit(probe, *arguments).result()


def _peak_bytes() -> int:
    """The process's largest resident size so far (Linux), plus the GPU's peak if there is one."""
    import tensorflow as tf

    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    has_gpu = bool(tf.config.get_visible_devices("GPU"))
    on_gpu = tf.config.experimental.get_memory_info("GPU:0")["peak"] if has_gpu else 0
    return 1024 * int(status["VmHWM"].split()[0]) + on_gpu


def _attention_at_batch_512(train: Path, dev: Path) -> int:
    """The whole process's peak, over the three batches of an epoch with the longest premises."""
    import tensorflow as tf

    from benchmarks import workload

    data = kerasnli.prepare(kerasnli.make_config(train=train, dev=dev, vectors="none"))
    model = workload.new_model("tree-att", len(data.vectors), batch_size=512)
    epoch = data.train.from_step(0, 512, seed=0).take(data.train.steps_per_epoch(512))
    widths = sorted(inputs["premise_ids"].shape[1] for inputs, _ in epoch)
    longest = epoch.filter(lambda inputs, _: tf.shape(inputs["premise_ids"])[1] >= widths[-3:][0])
    model.fit(longest, steps_per_epoch=len(widths[-3:]), verbose=0, shuffle=False)
    return _peak_bytes()


def _longer_sentences(dev: Path, times: int) -> int:
    """What a `spinn` step adds to the peak of one on two pairs."""
    from benchmarks import workload
    from kerasnli.readers.pairs import PairSet

    pairs = workload.for_growth(dev)
    config = kerasnli.make_config("spinn", vectors="none")
    data = kerasnli.prepare(config, workload.repeated(pairs, times), PairSet(pairs.pairs[:2]))
    model = workload.new_model("spinn", len(data.vectors), share_premises=False)
    model.fit(data.dev.shuffled(), epochs=2, verbose=0, shuffle=False)
    before = _peak_bytes()
    model.fit(data.train.shuffled(), verbose=0, shuffle=False)
    return _peak_bytes() - before


def _one_long_pair(dev: Path, name: str, tokens: int) -> int:
    """The whole process's peak over two epochs of 255 pairs and one with `tokens` on each side."""
    from benchmarks import workload
    from kerasnli.readers.pairs import Pair, PairSet

    pairs = workload.sample(kerasnli.read_pairs(dev), 255).pairs
    words = " ".join(pair.hypothesis for pair in pairs).split()
    words = [word for word in words if word.isalpha()]
    pairs.append(Pair(" ".join(words[:tokens]), " ".join(words[-tokens:]), 0))
    data = kerasnli.prepare(kerasnli.make_config(name, vectors="none"), *[PairSet(pairs)] * 2)
    model = workload.new_model(name, len(data.vectors))
    model.fit(data.train.shuffled(), epochs=2, verbose=0, shuffle=False)
    return _peak_bytes()


def _more_pairs(train: Path, times: int) -> dict[str, float]:
    """From pairs in memory through one epoch of batches, with no sentence repeated across copies.

    Trees are right-branching. The parser's time, which is the same for each sentence however
    many there are, would hide everything else.
    """
    from kerasnli.data.corpus import build_corpus
    from kerasnli.data.pipeline import EncodedPairs
    from kerasnli.readers.pairs import PairSet
    from kerasnli.text.tree_source import TreeSource
    from kerasnli.text.vocabulary import Vocabulary

    def one_epoch(pairs: PairSet) -> int:
        corpus = build_corpus(pairs, trees)
        batches = EncodedPairs(corpus, Vocabulary(list(corpus.count_words()))).shuffled()
        return sum(len(labels) for _, labels in batches)

    trees, read = TreeSource("right"), kerasnli.read_pairs(train).pairs
    copies = [
        dataclasses.replace(p, premise=f"{n} {p.premise}", hypothesis=f"{n} {p.hypothesis}")
        for n in range(times)
        for p in read
    ]
    one_epoch(PairSet(read[:100]))  # Tracing is not the pipeline's cost for each pair.
    start = time.perf_counter()
    count = one_epoch(PairSet(copies))
    return {"pairs": count, "seconds": time.perf_counter() - start, "bytes": _peak_bytes()}
