"""Applying runs to labelled pairs, for `kerasnli.analysis`."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kerasnli.analysis import metrics
from kerasnli.analysis.evidence import Evidence
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.reader import ReadOptions
from kerasnli.data.sources import read_source
from kerasnli.runs.explanation import Explanation
from kerasnli.runs.run import Run

_DEFAULT_OPTIONS = ReadOptions()


def evaluate(run: Run, source: Any, options: ReadOptions = _DEFAULT_OPTIONS) -> dict[str, Any]:
    """Scores a run on whatever `read_source` reads."""
    pairs = _encode(run, source, options)
    score = metrics.score(pairs.corpus.labels, run.probabilities(pairs).argmax(axis=1), run.labels)
    return {**score, "skipped": pairs.corpus.pairs.skipped}


def compare_runs(runs: Mapping[str, Run], source: Any, options: ReadOptions) -> dict[str, Any]:
    """Scores runs on the pairs that all of them can take, and tests each against the first."""
    from kerasnli.analysis.comparison import compare

    pairs = read_source(source, options)
    predicted = {}
    for name, run in runs.items():
        encoded = _encode(run, pairs, options)
        pairs = encoded.corpus.pairs  # Fewer, if this run skipped some.
        labels = run.probabilities(encoded).argmax(axis=1)
        predicted[name] = dict(zip(map(id, pairs.pairs), labels, strict=True))
    aligned = {n: np.array([p[id(pair)] for pair in pairs.pairs]) for n, p in predicted.items()}
    return {**compare(encoded.corpus.labels, aligned), "skipped": pairs.skipped}


def gather_evidence(run: Run, source: Any, options: ReadOptions, history: list[dict]) -> Evidence:
    """Collects all that a report shows."""
    encoded = _encode(run, source, options)
    corpus = encoded.corpus
    pairs = corpus.pairs.pairs

    def explain(rows: Sequence[int]) -> list[Explanation]:
        chosen = dataclasses.replace(corpus.pairs, pairs=[pairs[row] for row in rows])
        return run.explanations(run.preprocessor.encode(chosen)) if len(rows) else []

    return Evidence(
        title=run.config.model,
        source=corpus.pairs.source,
        premises=[pair.premise for pair in pairs],
        hypotheses=[pair.hypothesis for pair in pairs],
        premise_tokens=[corpus.sentences.tree(index).tokens for index in corpus.premise],
        hypothesis_tokens=[corpus.sentences.tree(index).tokens for index in corpus.hypothesis],
        labels=corpus.labels,
        probabilities=run.probabilities(encoded),
        features=run.features(encoded),
        history=history,
        skipped=corpus.pairs.skipped,
        explain=explain if run.model.explains else None,
        names=run.labels,
    )


def _encode(run: Run, source: Any, options: ReadOptions) -> EncodedPairs:
    return run.preprocessor.encode(
        read_source(source, options), skip_bad_rows=options.skip_bad_rows
    )
