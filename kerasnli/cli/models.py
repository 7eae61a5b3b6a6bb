"""`kerasnli models`"""

import argparse
from types import SimpleNamespace

from kerasnli.config.presets import PRESETS
from kerasnli.runtime import import_tensorflow_quietly
from kerasnli.storage.configs import make_config

HELP = "list the presets"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command takes none."""


def run(args: argparse.Namespace) -> None:
    import_tensorflow_quietly()
    import numpy as np

    from kerasnli.models import build_model
    from kerasnli.models.pair_model import model_class

    print(f"{'model':<13}{'parameters':>10}  {'what':<34}source")
    for name, preset in PRESETS.items():
        config = make_config(name).with_values({"train_vectors": False})
        if preset.has_backbone:  # Of the default checkpoint, only the width counts here.
            stand_in = SimpleNamespace(output_dim=1152)
            model = model_class(preset.stored_as)(config, 2, 1152, stand_in)
        else:
            width = 100 if config.vectors.endswith(".100d") else 300
            model = build_model(config, np.zeros((2, width), np.float32))
        count = model.count_trainable()
        print(f"{name:<13}{count:>10,}  {preset.summary:<34}{preset.source}", flush=True)
    print("\nParameters are the trainable ones with the default vectors, leaves aside.")
