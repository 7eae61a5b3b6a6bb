"""The presets' Keras models. Importing this package registers them for `.keras` files."""

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.models import optimizers  # noqa: F401  (A compiled model's file names them.)
from kerasnli.models.catalogue import model_class
from kerasnli.models.ensemble import Ensemble
from kerasnli.models.pair_model import PairModel
from kerasnli.presets import PRESETS

for _preset in PRESETS:
    model_class(_preset)


def build_model(config: RunConfig, vectors: np.ndarray) -> PairModel:
    """Builds a config's model, not compiled, around word vectors [vocabulary, width]."""
    kind = Ensemble if config.members > 1 else model_class(config.model)
    model = kind(config, *vectors.shape)
    model.build()
    model.embedding.set_weights([vectors])
    return model
