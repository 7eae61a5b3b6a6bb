"""Settings, read options and presets. Nothing here imports TensorFlow."""

from kerasnli.config.labels import LabelSet
from kerasnli.config.reading import ReadOptions
from kerasnli.config.run_config import SETTINGS, RunConfig, names_with, read_toml
from kerasnli.config.setting import Role

__all__ = ["SETTINGS", "LabelSet", "ReadOptions", "Role", "RunConfig", "names_with", "read_toml"]
