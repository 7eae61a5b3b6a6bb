"""The presets' Keras models. Importing this package registers them for `.keras` files."""

import importlib

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.models import optimizers  # noqa: F401  (A compiled model's file names them.)
from kerasnli.models.pair_model import PairModel
from kerasnli.presets import PRESETS, get_preset


def _import_class(path: str) -> type[PairModel]:
    module, name = path.split(".")
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)


_CLASSES = {preset.model_class: _import_class(preset.model_class) for preset in PRESETS.values()}


def build_model(config: RunConfig, vectors: np.ndarray) -> PairModel:
    """Builds a config's model, not compiled, around word vectors [vocabulary, width]."""
    model = _CLASSES[get_preset(config.model).model_class](config, *vectors.shape)
    model.build()
    model.embedding.set_weights([vectors])
    return model
