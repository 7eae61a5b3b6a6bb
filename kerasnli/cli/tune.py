"""`kerasnli tune`"""

import argparse
import os
from pathlib import Path

from kerasnli.analysis.metrics import TWO_WAY_NOTE
from kerasnli.cli import options
from kerasnli.config import read_toml
from kerasnli.errors import InputError
from kerasnli.runtime import import_tensorflow_quietly
from kerasnli.tuning.space import Space, setting_of

HELP = "search for settings with KerasTuner, or continue a search that was stopped"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "space",
        nargs="?",
        metavar="SPACE.toml",
        help="settings, and [space.NAME] tables in place of the paper's space; flags override both",
    )
    group = parser.add_argument_group("the search")
    group.add_argument("--trials", type=int, default=12, metavar="N", help="in all (default: 12)")
    group.add_argument("--test", metavar="FILE", help="pairs to score the winner on")
    group.add_argument(
        "--workers", type=int, metavar="N", help="run trials in N processes, one GPU each"
    )
    hosts = group.add_mutually_exclusive_group()
    hosts.add_argument(
        "--listen",
        metavar="HOST:PORT",
        help="let workers of other hosts, which share --out, join",
    )
    hosts.add_argument("--join", metavar="HOST:PORT", help="work for the chief that listens there")
    options.add_training_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from kerasnli.tuning import records, results
    from kerasnli.tuning.protocol import Address

    workers = _count_workers(args)
    if args.trials < 1:
        raise InputError(f"--trials must be at least 1, not {args.trials}.")
    if "KERASTUNER_ORACLE_IP" in os.environ:
        raise InputError("unset KERASTUNER_ORACLE_IP. Use --workers, --listen and --join instead.")
    listen, chief = (None if a is None else Address.parse(a) for a in (args.listen, args.join))
    space, out = _read_space(args), records.SearchFolder(Path(args.out))
    if chief is not None:
        import_tensorflow_quietly()
        from kerasnli.tuning.search import join

        join(records.Job(space, out, args.trials, args.checkpoint_minutes), chief, workers or 1)
        return

    with out.claimed(space, args.trials) as space:
        import_tensorflow_quietly()
        from kerasnli.tuning.search import search

        job = records.Job(space, out, args.trials, args.checkpoint_minutes, args.devices)
        summary = search(job, test=args.test, workers=workers, listen=listen)
    print(results.format_table(out.records()), end="\n\n")
    print(
        "trials: {trials_done} done, {trials_failed} failed, {trials_asked} asked for".format(
            **summary
        )
    )
    best = f"trial {summary['best_trial']}, dev accuracy {summary['best_dev_accuracy']:.2%}"
    if args.test is not None:
        best += f", test accuracy {summary['test_accuracy']:.2%}"
    print(f"{out.path / records.BEST}: {best}")
    if summary.get("test_two_way"):
        print(TWO_WAY_NOTE)


def _read_space(args: argparse.Namespace) -> Space:
    settings = read_toml(args.space) if args.space else {}
    tables = settings.pop("space", None)
    for name in tables if isinstance(tables, dict) else ():
        if setting_of(name) in settings:
            raise InputError(
                f"{args.space} both sets {setting_of(name)} and has [space.{name}]. Keep one."
            )
    config, given = options.config_from(args, settings)
    flags = [name for name in config.to_dict() if getattr(args, name) is not None]
    return Space.checked(config, tables, flags, given)


def _count_workers(args: argparse.Namespace) -> int | None:
    if args.workers is None and args.listen is None and args.join is None:
        return None
    if args.devices is not None:
        raise InputError(
            "--devices does not go with workers, which get one GPU each. "
            "Choose their GPUs with CUDA_VISIBLE_DEVICES."
        )
    workers = 1 if args.workers is None else args.workers
    if workers < (0 if args.listen else 1):
        raise InputError(f"--workers must be at least 1, or 0 with --listen, not {workers}.")
    return workers
