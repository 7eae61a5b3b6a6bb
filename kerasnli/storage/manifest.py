"""A run folder's layout and its `run.json`. This module does not import TensorFlow."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kerasnli import __version__
from kerasnli.config import RunConfig
from kerasnli.constants import LABELS
from kerasnli.errors import InputError
from kerasnli.files import write_json

FORMAT_VERSION = 1
SHIPPED_RUN = Path(__file__).parents[1] / "assets" / "model"

MANIFEST = "run.json"
CONFIG = "config.toml"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.npz"
PARSER = "parser"
HISTORY = "history.json"
SUMMARY = "summary.json"
CHECKPOINT = "checkpoint.npz"
LOGS = "logs"


@dataclass(frozen=True)
class Manifest:
    """What a run is, fixed when it starts.

    Attributes:
        fingerprints: Digests of the data that it is trained on, by name.
    """

    config: RunConfig
    vector_width: int
    fingerprints: dict[str, str] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        """Writes `run.json`."""
        head = {"format_version": FORMAT_VERSION, "kerasnli": __version__, "labels": LABELS}
        write_json(folder / MANIFEST, {**head, **vars(self), **self.config.to_stored()})

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Reads `run.json`, and refuses a folder that is no run, damaged, or too new."""
        if not folder.exists():
            raise InputError(f"there is no run at {folder}.")
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}.")
        stored = read_json(folder, MANIFEST)
        try:
            version = stored["format_version"]
            if version <= FORMAT_VERSION:
                if tuple(stored["labels"]) != LABELS:
                    raise ValueError(f"its labels are {stored['labels']}")
                config = RunConfig.from_stored(stored)
                return cls(config, int(stored["vector_width"]), dict(stored["fingerprints"]))
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(folder, MANIFEST, error) from None
        raise InputError(
            f"the run in {folder} has format {version}, and this kerasnli reads up to "
            f"{FORMAT_VERSION}. Upgrade kerasnli."
        )


def locate(run: str | Path | None) -> Path:
    """The folder of a run, or of the model that ships in the package."""
    return SHIPPED_RUN if run is None else Path(run)


def read_history(run: str | Path | None) -> list[dict[str, Any]]:
    """One row for each score on dev. A run that `train` did not write has none."""
    folder = locate(run)
    return read_json(folder, HISTORY) if (folder / HISTORY).exists() else []


def read_json(folder: Path, name: str) -> Any:
    """Reads one of a run's JSON files."""
    try:
        return json.loads((folder / name).read_text(encoding="utf-8"))
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(folder, name, error) from None


def damaged(folder: Path, name: str, cause: Exception) -> InputError:
    """The error for a run's file that cannot be used."""
    detail = f"{cause} is missing" if isinstance(cause, KeyError) else str(cause).rstrip(".")
    return InputError(f"the run in {folder} is damaged: cannot use {name} ({detail}).")
