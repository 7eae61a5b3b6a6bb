"""Keeps what outlives a run's weights: its config, history, scores and predicted labels.

python pipelines/record.py RUN DEV TEST results/NAME.json
"""

import json
import sys
from pathlib import Path
from typing import Any

import kerasnli
from kerasnli.analysis.metrics import score
from kerasnli.files import atomic_path
from kerasnli.readers.pairs import PairSet
from kerasnli.storage import manifest


def write_record(folder: str | Path, dev: PairSet, test: PairSet, out: Path) -> None:
    """Scores a finished run, and writes its record."""
    run = kerasnli.load(folder)
    if run.labels != kerasnli.LABELS:
        sys.exit(f"a record needs a run with the labels {','.join(kerasnli.LABELS)}.")
    config = run.config.to_dict()
    config.update(
        {key: Path(config[key]).name for key in ("train", "dev", "vectors") if config[key]}
    )
    record: dict[str, Any] = {
        "config": config,
        "summary": manifest.read_json(Path(folder), manifest.SUMMARY),
        "history": manifest.read_history(Path(folder)),
    }
    jobs = [("dev", run, dev), ("test", run, test)]
    if run.preprocessor.trees.takes_given:
        jobs.append(("dev_with_our_parses", kerasnli.load(folder, trees="parser"), dev))
    for name, scorer, given in jobs:
        pairs = scorer.preprocessor.encode(given)
        predicted = scorer.probabilities(pairs).argmax(axis=1)
        # One letter, e, n or c, for each labelled pair of the file, in its order.
        letters = "".join(kerasnli.LABELS[label][0] for label in predicted)
        record[name] = {**score(pairs.corpus.labels, predicted), "predicted": letters}
        print(f"{name}: {record[name]['accuracy']:.2%}")
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
    with atomic_path(out) as partial:
        partial.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main(folder: str, dev: str, test: str, out: str) -> None:
    kerasnli.tune_process()
    write_record(folder, kerasnli.read_pairs(dev), kerasnli.read_pairs(test), Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
