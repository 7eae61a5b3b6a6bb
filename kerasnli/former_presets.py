"""What the presets used to be, so that the command that started a run still continues it."""

import logging
from typing import Any

from kerasnli.config import RunConfig
from kerasnli.presets import make_config

logger = logging.getLogger(__name__)

_PLAIN_START = {"curved_start": False, "balance_classes": False}
# For each change to a preset's `fast` recipe, the values that it replaced. Only ever add to this.
_FORMER: list[tuple[str, dict[str, Any]]] = [
    ("bow", {**_PLAIN_START, "learning_rate": 2.5e-3}),
    ("lstm-100", {**_PLAIN_START, "embedding_dropout": 0.04}),
    ("lstm-att", {**_PLAIN_START, "embedding_dropout": 0.04}),
    ("tree-align", {"members": 1, "embedding_dropout": 0.1, "mlp_dropout": 0.2}),
    ("lstm-att", {"aligned_start": False, "mlp_dropout": 0.04}),
    ("match-lstm", {"aligned_start": False}),
    ("linear-att", {"aligned_start": False}),
    ("tree-att", {"aligned_start": False}),
]


def as_started(config: RunConfig, stored: RunConfig) -> RunConfig:
    """Takes back the settings that differ from a stored config only because a preset changed."""
    if config.recipe != "fast":
        return config
    today = make_config(config.model)
    kept = {
        name: value
        for model, values in _FORMER
        for name, value in values.items()
        if model == config.model
        and getattr(stored, name) == value
        and getattr(config, name) == getattr(today, name) != value
    }
    for name, value in kept.items():
        logger.info("%s stays %s, as it was at the start", name, value)
    return config.replace(**kept)
