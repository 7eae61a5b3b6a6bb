"""From a config to a model with its first weights."""

import logging
import random
from pathlib import Path

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.config.reading import label_key
from kerasnli.errors import InputError
from kerasnli.models.base import PairTask
from kerasnli.models.ensemble import Ensemble
from kerasnli.models.pair_model import model_class
from kerasnli.storage import manifest, weights
from kerasnli.storage.configs import refuse_other_shape, with_inherited_shape

logger = logging.getLogger(__name__)


def build_model(config: RunConfig, vectors: np.ndarray) -> PairTask:
    """Builds a config's model, not compiled, around word vectors [vocabulary, width].

    The config's seed decides its first weights and its dropout masks. With `init_from`, it starts
    from that run's weights, and the vectors must be those that `prepare` gave for this config.
    """
    config = with_inherited_shape(config)
    model = seeded_model(config, *vectors.shape)
    if not config.leaves:  # Those come with the batch, and `vectors` has only their width.
        model.embedding.set_weights([vectors])
    if config.init_from:
        _inherit(model, manifest.locate(config.init_from))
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


def _inherit(model: PairTask, folder: Path) -> None:
    """Gives a model a run's weights. New words and new labels keep those that they have."""
    if not folder.exists():  # As for a loaded run's config, whose weights the caller has.
        logger.warning("init_from: there is no run at %s, so the weights start at random", folder)
        return
    source, config = manifest.Manifest.read(folder), model.config
    refuse_other_shape(source.config, config.to_dict())
    arrays = weights.expanded(source.read_weights(folder))
    variables = weights.named_variables(model)

    if not config.leaves:
        known, vectors = arrays[manifest.VECTORS], variables[manifest.VECTORS].numpy()
        arrays[manifest.VECTORS] = _with_new_words(known, vectors, config.hashed_words, folder)

    if config.labels != source.config.labels:
        logger.info("the labels are new, and so is the head's last layer")
        theirs = list(map(label_key, source.config.labels))
        for name in variables:
            if f"classifier.denses.{config.mlp_layers}." in name:
                fresh = variables[name].numpy()
                for column, label in enumerate(map(label_key, config.labels)):
                    if label in theirs:
                        fresh[..., column] = arrays[name][..., theirs.index(label)]
                arrays[name] = fresh
    weights.assign(variables, arrays, folder / manifest.WEIGHTS)


def _with_new_words(
    known: np.ndarray, vectors: np.ndarray, hashed: int, folder: Path
) -> np.ndarray:
    if len(vectors) < len(known) or vectors.shape[1] != known.shape[1]:
        raise InputError(
            f"the run to fine-tune has word vectors of shape {known.shape}, and these have "
            f"{vectors.shape}. Use the vectors that `prepare` gives for this config."
        )
    old = len(known) - hashed
    joined = np.insert(known, old, vectors[old : len(vectors) - hashed], axis=0)
    if not np.allclose(joined, vectors):
        logger.warning("init_from: the word vectors of %s replace those given", folder)
    return joined
