"""`kerasnli train`"""

import argparse
from pathlib import Path

from kerasnli.cli import options
from kerasnli.config import read_toml
from kerasnli.runtime import import_tensorflow_quietly
from kerasnli.storage.claims import check_claimable
from kerasnli.storage.manifest import MANIFEST

HELP = "train a model, or continue a run that was stopped"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", metavar="CONFIG.toml", help="flags override it")
    options.add_training_arguments(parser)


def run(args: argparse.Namespace) -> None:
    config, given = options.config_from(args, read_toml(args.config) if args.config else {})
    config.warn_of_unused(given)
    check_claimable(Path(args.out), MANIFEST)
    import_tensorflow_quietly()
    from kerasnli.training.trainer import train

    summary = train(
        config, args.out, devices=args.devices, checkpoint_minutes=args.checkpoint_minutes
    )
    print(
        f"{args.out}: best dev accuracy {summary['best_dev_accuracy']:.2%}, "
        f"at step {summary['best_step']} of {summary['steps']}"
    )
