"""A run folder's layout, and the `run.json` that ties its files together. No TensorFlow here."""

import hashlib
import json
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kerasnli import __version__
from kerasnli.config import RunConfig
from kerasnli.config.run_config import PARSED
from kerasnli.constants import FORMAT_VERSION, UNKNOWN_ID
from kerasnli.errors import InputError, NotFoundError
from kerasnli.files import file_digest, write_json
from kerasnli.storage.arrays import Arrays, read_arrays

SHIPPED_RUN = Path(__file__).parents[1] / "assets" / "model"
LARGE_RUN = SHIPPED_RUN.with_name("large")

MANIFEST = "run.json"
CONFIG = "config.toml"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.npz"
PARSER = "parser"
HISTORY = "history.json"
SUMMARY = "summary.json"
CHECKPOINT = "checkpoint.npz"
LOGS = "logs"

VECTORS = "embedding.embeddings"  # The word vectors' name among the weights.

_HISTORY_NUMBERS = ("step", "epoch", "loss", "accuracy", "dev_loss", "dev_accuracy", "seconds")
_SUMMARY_NUMBERS = ("steps", "best_step", "best_dev_accuracy", "training_seconds")


class Pin(NamedTuple):
    """Which files a run's backbone is read from, since they are not in its folder."""

    digests: dict[str, str]  # Each file's SHA-256, by its name.
    revision: str | None  # The hub's commit, if they came from there.

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Pin":
        """The reverse of `_asdict`."""
        return cls(dict(stored["digests"]), stored["revision"])


@dataclass(frozen=True)
class Manifest:
    """What a run is, fixed when it starts.

    Attributes:
        fingerprints: Digests of the data that it is trained on, by name.
        digests: Of the vocabulary's and the parser's files. The earliest runs have none.
        run_id: Random, so that no two runs have the same `mark`.
        leaves: Set if the run has a backbone.
    """

    config: RunConfig
    vector_width: int
    fingerprints: dict[str, str] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    run_id: str = ""
    leaves: Pin | None = None

    @property
    def mark(self) -> str:
        """The digest that this run's weights and checkpoint carry, or "" if they carry none."""
        digests = self.digests | (self.leaves.digests if self.leaves else {})
        tied = json.dumps([self.run_id, self.config.labels, digests], sort_keys=True)
        return hashlib.sha256(tied.encode()).hexdigest() if self.run_id else ""

    @classmethod
    def write(
        cls,
        folder: Path,
        config: RunConfig,
        vector_width: int,
        fingerprints: dict[str, str],
        leaves: Pin | None = None,
    ) -> "Manifest":
        """Writes `run.json`, for a folder that already has its vocabulary and its parser."""
        files = [folder / VOCABULARY, *sorted(folder.glob(f"{PARSER}/*"))]
        digests = {path.relative_to(folder).as_posix(): file_digest(path) for path in files}
        made = cls(config, vector_width, fingerprints, digests, uuid.uuid4().hex, leaves)
        head = {"format_version": FORMAT_VERSION, "kerasnli": __version__, "labels": config.labels}
        own = {**vars(made), "leaves": leaves and leaves._asdict()}
        own = {name: value for name, value in own.items() if value is not None}
        write_json(folder / MANIFEST, {**head, **own, "config": config.to_stored()})
        return made

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Reads `run.json`, and refuses a folder that is no run, damaged, or too new."""
        if not folder.exists():
            raise NotFoundError(f"there is no run at {folder}.")
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}.")
        stored = read_json(folder, MANIFEST)
        try:
            version = stored["format_version"]
            if version <= FORMAT_VERSION:
                config, width = RunConfig.from_stored(stored), stored["vector_width"]
                if tuple(stored["labels"]) != config.labels:
                    raise ValueError(f"its labels are {stored['labels']}")
                if type(width) is not int or width < 1:
                    raise ValueError(f"its vector_width is {width!r}")
                digests, run_id = dict(stored.get("digests", {})), str(stored.get("run_id", ""))
                pin = stored["leaves"] if config.preset.has_backbone else None
                leaves = None if pin is None else Pin.of(pin)
                return cls(config, width, dict(stored["fingerprints"]), digests, run_id, leaves)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(folder, MANIFEST, error) from None
        raise InputError(
            f"the run in {folder} has format {version}, and this kerasnli reads up to "
            f"{FORMAT_VERSION}. Upgrade kerasnli."
        )

    def read_words(self, folder: Path) -> list[str]:
        """Reads the vocabulary, once it is sure that this and the parser are the run's own."""
        words = read_json(folder, VOCABULARY)
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise damaged(folder, VOCABULARY, "not a list of words")
        if not self.digests and self.config.tree_mode in PARSED and not (folder / PARSER).is_dir():
            raise damaged(folder, PARSER, "it is missing")
        for name, digest in self.digests.items():
            # A run may go without its parser, if that is the package's.
            is_ours = name.startswith(PARSER) and not (folder / PARSER).exists()
            path = (SHIPPED_RUN.parent if is_ours else folder) / name
            if not path.is_file() or (is_ours and file_digest(path) != digest):
                raise damaged(folder, name, "it is missing")
            if not is_ours and file_digest(path) != digest:
                raise damaged(folder, name, "it was changed, or belongs to another run")
        return words

    def read_weights(self, folder: Path, name: str = WEIGHTS) -> Arrays:
        """Reads the weights or the checkpoint, if they are whole, finite and the run's own."""
        if name == WEIGHTS and not any((folder / n).exists() for n in (name, HISTORY, SUMMARY)):
            raise InputError(f"the run in {folder} has no weights: it has not been scored on dev.")
        rows = UNKNOWN_ID + 1 + len(self.read_words(folder)) + self.config.hashed_words
        shape = (rows, self.vector_width)
        try:
            arrays, mark = read_arrays(folder / name)
            for key, array in arrays.items():
                if array.dtype.kind == "f" and not np.isfinite(array).all():
                    raise ValueError(f"{key} holds a number that is not finite")
            if not self.leaves and arrays[VECTORS].shape != shape:
                raise ValueError(f"{VECTORS} has the shape {arrays[VECTORS].shape}, not {shape}")
            if mark != self.mark:
                raise ValueError(f"it was changed, or belongs to another run than {MANIFEST}")
        except (KeyError, ValueError) as error:
            raise damaged(folder, name, error) from None
        return arrays


def check_files(folder: Path) -> None:
    """Raises InputError unless a finished run's files are all there, and belong together."""
    Manifest.read(folder).read_weights(folder)
    read_summary(folder)
    read_history(folder)


def read_history(folder: Path) -> list[dict[str, Any]]:
    """One row for each score on dev. A run that `train` did not write has none."""
    rows = read_json(folder, HISTORY) if (folder / HISTORY).exists() else []
    if not isinstance(rows, list) or not all(_has(row, _HISTORY_NUMBERS) for row in rows):
        raise damaged(folder, HISTORY, f"not a list of rows of {', '.join(_HISTORY_NUMBERS)}")
    return rows


def read_summary(folder: Path) -> dict[str, Any]:
    """What a finished run ended with."""
    summary = read_json(folder, SUMMARY)
    if not _has(summary, _SUMMARY_NUMBERS):
        raise damaged(folder, SUMMARY, f"not a table of {', '.join(_SUMMARY_NUMBERS)}")
    return summary


def read_json(folder: Path, name: str, kind: str = "run") -> Any:
    """Reads one of the JSON files of a run, or of another kind of folder."""
    try:
        return json.loads((folder / name).read_text(encoding="utf-8"))
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(folder, name, getattr(error, "strerror", None) or error, kind) from None


def damaged(folder: Path, name: str, cause: Exception | str, kind: str = "run") -> InputError:
    """The error for a file that cannot be used, in a run or another kind of folder."""
    detail = f"{cause} is missing" if isinstance(cause, KeyError) else str(cause).rstrip(".")
    return InputError(f"the {kind} in {folder} is damaged: cannot use {name} ({detail}).")


def _has(table: Any, numbers: tuple[str, ...]) -> bool:
    return isinstance(table, dict) and all(type(table.get(n)) in (int, float) for n in numbers)
