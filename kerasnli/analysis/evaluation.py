"""Applying runs to labelled pairs."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from tqdm import tqdm

from kerasnli.analysis import metrics
from kerasnli.analysis.outcomes import Outcomes
from kerasnli.analysis.read_options import reading_for
from kerasnli.config import LabelSet, ReadOptions
from kerasnli.config.reading import InheritedOptions
from kerasnli.constants import TWO_WAY
from kerasnli.corpora.sources import read_source
from kerasnli.errors import InputError
from kerasnli.readers.pairs import PairSet
from kerasnli.runs.explanation import Explanation
from kerasnli.runs.run import Run
from kerasnli.tasks.checking import check_each
from kerasnli.tasks.predictor import entailment_index

logger = logging.getLogger(__name__)

_DEFAULT_OPTIONS = ReadOptions()


def evaluate(run: Run, source: Any, options: ReadOptions = _DEFAULT_OPTIONS) -> dict[str, Any]:
    """Scores a run on whatever `read_source` reads."""
    pairs, predicted = _predict(run, _read({"the run": run}, source, options), options)
    score = {**metrics.score(_labels(pairs), predicted, pairs.labels), **_account([run], pairs)}
    if pairs.pairs[0].passages:
        recalls = [each["recall"] for each in score["per_class"].values() if each["support"]]
        score["balanced_accuracy"] = float(np.mean(recalls))
    return score


def compare_runs(runs: Mapping[str, Run], source: Any, options: ReadOptions) -> dict[str, Any]:
    """Scores runs on the pairs that all of them can take, and tests each against the first."""
    from kerasnli.analysis.comparison import compare

    pairs = _read(runs, source, options)
    predicted = {}
    for name, run in runs.items():
        pairs, labels = _predict(run, pairs, options)  # Fewer pairs, if this run skipped some.
        predicted[name] = dict(zip(map(id, pairs.pairs), labels, strict=True))
    aligned = {n: np.array([p[id(pair)] for pair in pairs.pairs]) for n, p in predicted.items()}
    return {**compare(_labels(pairs), aligned), **_account(list(runs.values()), pairs)}


def gather_outcomes(run: Run, source: Any, options: ReadOptions, history: list[dict]) -> Outcomes:
    """Collects all that a report shows."""
    given = _read({"the run": run}, source, options)
    if any(pair.passages for pair in given.pairs):
        raise InputError(
            f"{given.source} holds claims, which evaluate and compare score. A report needs pairs."
        )
    encoded = run.encode_pairs(given, skip_bad_rows=options.skip_bad_rows)
    corpus, pairs = encoded.corpus, encoded.corpus.pairs.pairs
    answers = run.answers(encoded, features=True)
    place = _places(run, given)

    def explain(rows: Sequence[int]) -> list[Explanation]:  # Every pair's would not fit in memory.
        chosen = dataclasses.replace(given, pairs=[pairs[row] for row in rows])
        return run.explanations(run.preprocessor.encode(chosen)) if len(rows) else []

    return Outcomes(
        title=run.config.model,
        source=given.source,
        premises=[pair.premise for pair in pairs],
        hypotheses=[pair.hypothesis for pair in pairs],
        premise_tokens=[corpus.sentences.tree(index).tokens for index in corpus.premise],
        hypothesis_tokens=[corpus.sentences.tree(index).tokens for index in corpus.hypothesis],
        labels=corpus.labels,
        probabilities=answers.probabilities @ np.eye(len(given.labels))[place],
        features=answers.features,
        history=history,
        skipped=corpus.pairs.skipped,
        explain=explain if run.config.preset.explains else None,
        names=given.labels,
        collapsed=(
            place[answers.probabilities.argmax(axis=1)]
            if run.labels.collapses_to(given.labels)
            else None
        ),
        unknown_words=[encoded.unknown_words(row) for row in range(len(encoded))],
    )


def _read(runs: Mapping[str, Run], source: Any, options: ReadOptions) -> PairSet:
    reading = reading_for({name: run.config for name, run in runs.items()}, options)
    if isinstance(reading, InheritedOptions):
        logger.info("labels are read as in training: %s", reading.label_map or reading.label_order)
    try:
        pairs = read_source(source, reading, two_way=True)
    except InputError:
        # The usual three in another order take a two-way file too, but no guess at numbers.
        if reading.labels is None or not LabelSet(reading.labels).collapses_to(TWO_WAY):
            raise
        usual = None
        with suppress(InputError):
            usual = read_source(source, dataclasses.replace(reading, labels=None), two_way=True)
        if usual is None or usual.labels != TWO_WAY:
            raise
        pairs = usual
    if any(pair.is_open for pair in pairs.pairs):  # Some say only "unsupported", and so all do.
        entailed = entailment_index(LabelSet(pairs.labels))
        rows = [
            dataclasses.replace(pair, label=int(pair.label != entailed)) for pair in pairs.pairs
        ]
        pairs = dataclasses.replace(pairs, pairs=rows, labels=TWO_WAY)
    for run in runs.values():
        _places(run, pairs)  # Refuses a run before any is applied.
    return pairs


def _predict(run: Run, pairs: PairSet, options: ReadOptions) -> tuple[PairSet, np.ndarray]:
    """Returns the pairs that a run can take, and its answers as indices into their labels."""
    if claims := [(pair.passages, pair.hypothesis) for pair in pairs.pairs if pair.passages]:
        if len(claims) < len(pairs):
            raise InputError(f"{pairs.source} has both pairs and claims. Score each kind apart.")
        checked = tqdm(
            check_each(run, claims), total=len(claims), unit=" claims", delay=5, disable=None
        )
        return pairs, _places(run, pairs)[[run.labels.index(each.label) for each in checked]]
    encoded = run.encode_pairs(pairs, skip_bad_rows=options.skip_bad_rows)
    likeliest = run.probabilities(encoded).argmax(axis=1)
    return encoded.corpus.pairs, _places(run, pairs)[likeliest]


def _places(run: Run, pairs: PairSet) -> np.ndarray:
    if (places := run.labels.places_in(pairs.labels)) is None:
        raise InputError(
            f"a run with the labels {run.labels} cannot be scored on pairs with the labels "
            f"{LabelSet(pairs.labels)}. If some mean the same, rename the pairs' with --label-map."
        )
    return places


def _labels(pairs: PairSet) -> np.ndarray:
    return np.array([pair.label for pair in pairs.pairs])


def _account(runs: Sequence[Run], pairs: PairSet) -> dict[str, Any]:
    two_way = any(run.labels.collapses_to(pairs.labels) for run in runs)
    return {"skipped": pairs.skipped} | ({"two_way": True} if two_way else {})
