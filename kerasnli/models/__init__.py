"""The presets' Keras models. Importing this package registers them for `.keras` files."""

from kerasnli.config.presets import PRESETS
from kerasnli.models import optimizers  # noqa: F401  (A compiled model's file names them.)
from kerasnli.models.factory import build_model
from kerasnli.models.pair_model import model_class

__all__ = ["build_model"]

for _preset in PRESETS.values():
    model_class(_preset.stored_as)
