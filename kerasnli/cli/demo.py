"""`kerasnli demo`"""

import argparse
import json
from pathlib import Path

from kerasnli.constants import LABELS
from kerasnli.files import atomic_path
from kerasnli.readers.pairs import PairSet
from kerasnli.runtime import import_tensorflow_quietly
from kerasnli.storage.configs import make_config

HELP = "train, score and export a small tree model on a synthetic corpus, offline"

SETTINGS = {
    "vectors": "none",
    "vector_width": 32,
    "units": 32,
    "tracker_units": 8,
    "mlp_units": 64,
    "mlp_layers": 1,
    "learning_rate": 5e-3,
    "batch_size": 64,
    "epochs": 6,
}
_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default="runs/demo", metavar="DIR", help="(default: runs/demo)"
    )


def run(args: argparse.Namespace) -> None:
    import_tensorflow_quietly()
    import tensorflow as tf

    from kerasnli.analysis.evaluation import evaluate
    from kerasnli.analysis.metrics import format_score
    from kerasnli.corpora.demo_corpus import make_corpus
    from kerasnli.runs.loading import load
    from kerasnli.training.trainer import train

    corpus = dict(zip(("train", "dev"), make_corpus(), strict=True))
    files = {name: args.out / f"synthetic-{name}.jsonl" for name in corpus}
    for name, pairs in corpus.items():
        write_pairs(pairs, files[name])
    print(f"A synthetic corpus, made by a small grammar, is in {args.out}.", flush=True)

    config = make_config("tree-att", **files, **SETTINGS)  # type: ignore[arg-type]
    train(config, args.out / "run")
    trained = load(args.out / "run")
    print(
        f"\ntree-att on the synthetic dev pairs:\n{format_score(evaluate(trained, files['dev']))}"
    )

    export = trained.export(args.out / "export")
    print(f"\nThe export in {export}, loaded again and given raw text:")
    shown = corpus["dev"].pairs[:_SHOWN]
    served = tf.saved_model.load(str(export))
    answers = served.signatures["serving_default"](
        premise=tf.constant([pair.premise for pair in shown]),
        hypothesis=tf.constant([pair.hypothesis for pair in shown]),
    )
    for pair, label, shares in zip(shown, answers["label"], answers["probabilities"], strict=True):
        verdict = f"{label.numpy().decode()} {shares.numpy().max():.2f}"
        print(f"  {verdict:<20}{pair.premise}  =>  {pair.hypothesis}")


def write_pairs(pairs: PairSet, path: Path) -> None:
    """Writes labelled pairs with their parses as JSON Lines, under SNLI's keys."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        for pair in pairs.pairs:
            row = {
                "gold_label": "-" if pair.label is None else LABELS[pair.label],
                "sentence1": pair.premise,
                "sentence2": pair.hypothesis,
                "sentence1_binary_parse": pair.premise_parse,
                "sentence2_binary_parse": pair.hypothesis_parse,
            }
            print(json.dumps(row), file=file)
