"""From a preset's name to its class."""

import importlib

from kerasnli.models.pair_model import PairModel
from kerasnli.presets import get_preset


def model_class(preset: str) -> type[PairModel]:
    """Imports a preset's class, which also registers it with Keras."""
    module, name = get_preset(preset).model_class.split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)
