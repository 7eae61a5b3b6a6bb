"""Runs the papers' whole experiment: downloads, trains their ten models, and writes the tables.

After a stop, the same command goes on. Flags that it does not know go to each `kerasnli train`.
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from kerasnli import cli
from pipelines import record, table

RECIPES = Path(__file__).with_name("full")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m pipelines.reproduce", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--out", required=True, type=Path, help="gets runs, records and tables.md")
    parser.add_argument("--models", nargs="+", choices=table.PAPERS, default=list(table.PAPERS))
    parser.add_argument("--snli", type=Path, help="a downloaded snli_1.0.zip, or its folder")
    args, flags = parser.parse_known_args(arguments)
    flags += ["--snli", str(args.snli)] if args.snli else []
    records, scoring = args.out / "results", None
    for name in args.models:
        run = args.out / "runs" / name
        if status := cli.main(["train", str(RECIPES / f"{name}.toml"), *flags, "--out", str(run)]):
            return status
        from kerasnli.corpora.snli import load_snli  # Only now, since `train` sets the process up.

        dev, test = scoring = scoring or load_snli(["validation", "test"], source=args.snli)
        records.mkdir(exist_ok=True)
        if not (records / f"{name}.json").exists():  # Test is scored once.
            record.write_record(run, dev, test, records / f"{name}.json")
        with (args.out / "tables.md").open("w") as file, redirect_stdout(file):
            table.print_tables(dev.pairs, records)
    print(args.out / "tables.md")
    return 0


if __name__ == "__main__":
    sys.exit(main())
