"""The pairs and models that are measured."""

import dataclasses
import platform
import re
from pathlib import Path
from typing import Any

import numpy as np

import kerasnli
from kerasnli.config.presets import PRESETS
from kerasnli.models.base import PairTask
from kerasnli.readers.pairs import Pair, PairSet

BATCH = 128
WIDTH = 300  # Of the word vectors.


def cpu_name() -> str:
    """The processor, on which each share of the ceiling depends."""
    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", about.read_text()) if about.exists() else None
    return named[1] if named else platform.machine()


def sample(pairs: PairSet, count: int) -> PairSet:
    """Draws whole groups of one premise, the same ones each time, until there are `count` pairs."""
    groups: dict[str, list[Pair]] = {}
    for pair in pairs.pairs:
        groups.setdefault(pair.premise, []).append(pair)
    listed = list(groups.values())
    order = np.random.default_rng(0).permutation(len(listed))
    return PairSet([pair for index in order for pair in listed[index]][:count], pairs.source)


def repeated(pairs: PairSet, times: int) -> PairSet:
    """Makes each sentence `times` as long, by joining copies of its tree from the left."""

    def longer(parse: str | None) -> str:
        return "( " * (times - 1) + f"{parse}" + f" {parse} )" * (times - 1)

    return PairSet(
        [
            dataclasses.replace(
                p,
                premise_parse=longer(p.premise_parse),
                hypothesis_parse=longer(p.hypothesis_parse),
            )
            for p in pairs.pairs
        ]
    )


def for_growth(dev: Path) -> PairSet:
    """One batch of parsed pairs that stay within the token limit at ten times their length."""
    pairs = kerasnli.read_pairs(dev)
    short = [p for p in pairs.pairs if max(len(s.split()) for s in (p.premise, p.hypothesis)) < 30]
    return sample(PairSet(short), BATCH)


def new_model(
    name: str,
    words: int,
    recipe: str = "fast",
    kind: type[PairTask] | None = None,
    **settings: Any,
) -> PairTask:
    """A compiled preset at its paper's size. Word vectors are random, which costs the same."""
    config = kerasnli.make_config(name, recipe, **settings)
    width = 100 if str(PRESETS[name].settings.get("vectors")).endswith(".100d") else WIDTH
    vectors = np.random.default_rng(0).normal(0, 0.35, (words, width)).astype(np.float32)
    if kind is None:
        model = kerasnli.build_model(config, vectors)
    else:
        model = kind(config, words, width)
        model.embedding.set_weights([vectors])
    kerasnli.compile_model(model, config, steps_per_epoch=1000)
    return model
