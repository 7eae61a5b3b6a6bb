"""Measures speed and memory, and prints the tables of docs/performance.md."""

import argparse
import json
from pathlib import Path

import kerasnli
from benchmarks import memory, tables
from kerasnli.config.presets import PRESETS

MODELS = [name for name, preset in PRESETS.items() if not preset.has_backbone]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--train", type=Path, help="SNLI training pairs")
    parser.add_argument("--dev", required=True, type=Path, help="SNLI's dev file, with its parses")
    parser.add_argument("--rounds", type=int, default=3, help="how often each case is timed")
    parser.add_argument("--pairs", type=int, default=2048, help="in one timing")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--no-memory", action="store_true", help="leave out the memory probes")
    parser.add_argument("--json", type=Path, help="also write the measurements to this file")
    parser.add_argument(
        "--stablehlo", type=Path, metavar="DIR", help="only write compiled steps, for replay.py"
    )
    args = parser.parse_args()
    if not (args.train or args.stablehlo):
        parser.error("give --train, or --stablehlo")

    kerasnli.tune_process()  # The command line's settings, for the yardsticks as for us.
    import tensorflow as tf

    from benchmarks import stablehlo, workload
    from benchmarks.speed import Suite

    if args.stablehlo:
        return stablehlo.write_all(args.dev, args.stablehlo)
    results = {"speed": Suite(args.train, args.dev, args.pairs, args.models).measure(args.rounds)}
    device = tf.zeros([1]).device.rpartition("device:")[2]
    print(f"TensorFlow {tf.__version__} on {device}, {workload.cpu_name()}.")
    print(tables.speed_tables(results["speed"]) + "\n")
    if not args.no_memory:
        results["memory"] = memory.measure(args.train, args.dev)
        print(tables.memory_table(results["memory"]))
    if args.json:
        args.json.write_text(json.dumps(results) + "\n")


if __name__ == "__main__":
    main()
