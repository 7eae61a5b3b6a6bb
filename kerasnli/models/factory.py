"""From a config to a model with its first weights."""

import logging
import random
from pathlib import Path

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.errors import InputError, NotFoundError
from kerasnli.models.base import PairTask, make_backbone
from kerasnli.models.ensemble import Ensemble
from kerasnli.models.pair_model import model_class
from kerasnli.storage import manifest, weights
from kerasnli.storage.arrays import Arrays
from kerasnli.storage.configs import refuse_int8, refuse_other_shape
from kerasnli.storage.hub import Checkpoint, find_checkpoint
from kerasnli.storage.stored_run import StoredRun, run_to_fine_tune

logger = logging.getLogger(__name__)


def build_model(config: RunConfig, vectors: np.ndarray) -> PairTask:
    """Builds a config's model, not compiled, around word vectors [vocabulary, width].

    The config's seed decides its first weights and its dropout masks. With `init_from`, it starts
    from that run's weights, and the vectors must be those that `prepare` gave for this config.
    """
    refuse_int8(config)
    source, arrays, checkpoint = _source(config), {}, None
    if source and source.description:
        refuse_other_shape(source.config, config.to_dict())
        arrays = weights.expanded(source.description.read_weights(source.path))
    if config.preset.has_backbone:
        checkpoint = find_checkpoint(str(config.leaves), source.pin if source else None)
    rank = max(config.lora_rank, weights.adapter_rank(arrays))
    if 0 < config.said.get("lora_rank", 0) < rank:
        raise InputError(
            f"lora_rank is {config.lora_rank}, but the run to fine-tune has adapters of rank "
            f"{rank}. Give that or more, or 0 to freeze them."
        )
    preprocessor = getattr(vectors, "preprocessor", None)
    if preprocessor and config.hashed_words != (hashed := preprocessor.vocabulary.hashed):
        config = config.with_values({"hashed_words": hashed})  # The data is another config's.
    model = seeded_model(config, vectors.shape[0], vectors.shape[1], checkpoint, rank)
    model.preprocessor = preprocessor
    if model.embedding:
        model.embedding.set_weights([np.asarray(vectors)])
    if source and arrays:
        _inherit(model, source, arrays)
    if model.backbone and not config.lora_rank:
        model.backbone.merge_adapters()
    return model


def seeded_model(
    config: RunConfig,
    vocabulary_size: int,
    vector_width: int,
    checkpoint: Checkpoint | None = None,
    rank: int = 0,
) -> PairTask:
    """A config's model with random weights, over a checkpoint's backbone with adapters of a rank.

    It needs no other run, whatever `init_from` says.
    """
    kind = Ensemble if config.members > 1 else model_class(config.preset.stored_as)
    state = random.getstate()
    try:
        random.seed(config.seed)  # Keras's initializers and dropout draw their seeds from it.
        backbone = make_backbone(config, checkpoint, rank) if checkpoint else None
        random.seed(config.seed)  # So the head starts the same with any rank.
        width = backbone.output_dim if backbone else vector_width
        return kind(config, vocabulary_size, width, backbone)
    finally:
        random.setstate(state)


def in_precision(config: RunConfig, precision: str) -> RunConfig:
    """A trained run's config, for scoring in a precision."""
    if precision != "int8":
        return config.with_values({"precision": precision})
    if not config.preset.has_backbone:
        raise InputError(f'int8 is for a run with a backbone, and "{config.model}" has none.')
    if config.xla:
        raise InputError("int8 compiles the backbone in its own way. Leave out --xla.")
    return config.with_values({"precision": precision, "xla": False})


def finish_for_scoring(model: PairTask) -> None:
    """Makes a backbone as fast as it can be, once it has its weights. It learns no more."""
    if model.backbone and model.backbone.rank:
        model.backbone.merge_adapters()
    if model.config.precision == "int8":
        model.backbone.use_int8()


def _source(config: RunConfig) -> StoredRun | None:
    try:
        return run_to_fine_tune(config.init_from) if config.init_from else None
    except NotFoundError:  # As for a loaded run's config, whose weights the caller has.
        logger.warning(
            "init_from: there is no run at %s, so the weights start at random", config.init_from
        )
        return None


def _inherit(model: PairTask, source: StoredRun, arrays: Arrays) -> None:
    """Gives a model a run's weights. New words, labels and ranks keep those that they have."""
    config, variables = model.config, weights.named_variables(model)
    if model.embedding:
        known, vectors = arrays[manifest.VECTORS], variables[manifest.VECTORS].numpy()
        arrays[manifest.VECTORS] = _with_new_words(known, vectors, config.hashed_words, source.path)

    is_relabelled = config.labels != source.config.labels
    if is_relabelled:
        logger.info("the labels are new, and so is the head's last layer")
    for name, variable in variables.items():
        if name.startswith(weights.ADAPTERS):
            fresh, old = variable.numpy(), arrays.get(name, np.zeros((0, 0)))
            fresh[: old.shape[0], : old.shape[1]] = old
            arrays[name] = fresh
        elif is_relabelled and f"classifier.denses.{config.mlp_layers}." in name:
            fresh = variable.numpy()
            for column, place in enumerate(map(source.config.labels.find, config.labels)):
                if place is not None:
                    fresh[..., column] = arrays[name][..., place]
            arrays[name] = fresh
    weights.assign(variables, arrays, source.path / manifest.WEIGHTS)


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
