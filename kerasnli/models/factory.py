"""From a config to a model with its first weights."""

import logging
import random

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.models.ensemble import Ensemble
from kerasnli.models.pair_model import model_class
from kerasnli.models.task import PairTask
from kerasnli.storage import manifest, weights
from kerasnli.storage.configs import refuse_other_shape

logger = logging.getLogger(__name__)


def build_model(config: RunConfig, vectors: np.ndarray) -> PairTask:
    """Builds a config's model, not compiled, around word vectors [vocabulary, width].

    The config's seed decides its first weights and its dropout masks. With `init_from`, it starts
    from that run's weights, and the vectors must be those that `prepare` gave for this config.
    """
    model = seeded_model(config, *vectors.shape)
    model.embedding.set_weights([vectors])
    if config.init_from:
        _inherit(model, config.init_from)
    return model


def seeded_model(config: RunConfig, vocabulary_size: int, vector_width: int) -> PairTask:
    """A config's model with random weights. It needs no other run, whatever `init_from` says."""
    kind = Ensemble if config.members > 1 else model_class(config.preset.stored_as)
    state = random.getstate()
    random.seed(config.seed)  # Keras's initializers and dropout layers draw their seeds from it.
    try:
        return kind(config, vocabulary_size, vector_width)
    finally:
        random.setstate(state)


def _inherit(model: PairTask, source: str) -> None:
    folder = manifest.locate(source)
    if not folder.exists():  # As for a loaded run's config, whose weights the caller has.
        logger.warning("init_from: there is no run at %s, so the weights start at random", folder)
        return
    description = manifest.Manifest.read(folder)
    refuse_other_shape(description.config, model.config.to_dict())
    arrays = weights.expanded(description.read_weights(folder))
    weights.assign(weights.named_variables(model), arrays, folder / manifest.WEIGHTS)
