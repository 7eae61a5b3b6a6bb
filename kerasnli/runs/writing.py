"""Writing a model and its preprocessor as a run folder."""

import logging
from pathlib import Path

from kerasnli.files import atomic_path
from kerasnli.models.base import PairTask
from kerasnli.storage import manifest, weights
from kerasnli.storage.arrays import write_arrays
from kerasnli.storage.manifest import Manifest

logger = logging.getLogger(__name__)


def write_description(model: PairTask, folder: Path, fingerprints: dict[str, str]) -> None:
    """Writes all of a run folder that training does not change. `run.json` comes last."""
    config = model.stored_config()
    if config.trees != model.config.trees:
        logger.warning("saving trees = %s, as the preprocessor has them", config.trees)
    model.save_assets(str(folder))
    with atomic_path(folder / manifest.CONFIG) as partial:
        partial.write_text(config.to_toml(), encoding="utf-8")
    pin = model.backbone and model.backbone.checkpoint.pin
    Manifest.write(folder, config, model.vector_width, fingerprints, pin)


def write_weights(model: PairTask, folder: Path, compact: bool = False) -> None:
    """Replaces a run folder's weights."""
    arrays = weights.read_values(weights.named_variables(model))
    arrays = weights.compacted(arrays) if compact else arrays
    write_arrays(folder / manifest.WEIGHTS, arrays, Manifest.read(folder).mark, compact)
