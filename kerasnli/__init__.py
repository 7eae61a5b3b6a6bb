"""Natural language inference with fast, deployable TreeLSTMs.

The public API is the names below and `kerasnli.layers`. They are imported on first use, so
that importing this package does not import TensorFlow.
"""

import importlib
from typing import Any

__version__ = "0.3.0"

_HOMES = {
    "HyperModel": "tuning.hypermodel",
    "InputError": "errors",
    "LABELS": "constants",
    "ReadOptions": "config",
    "Run": "runs.run",
    "RunConfig": "config",
    "build_model": "models",
    "compile_model": "models.optimizers",
    "load": "runs.loading",
    "make_config": "storage.configs",
    "prepare": "training.preparation",
    "read_pairs": "readers.pair_files",
    "train": "training.trainer",
    "tune_process": "runtime",
}
__all__ = [*_HOMES, "layers"]


def __getattr__(name: str) -> Any:
    if name == "layers":
        return importlib.import_module(f"{__name__}.layers")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
