"""Finding what a user calls a run: a run folder, a `.keras` file or a checkpoint."""

import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from kerasnli.config import RunConfig
from kerasnli.config.presets import CHECKPOINT_MODEL
from kerasnli.constants import FORMAT_VERSION, LARGE_TREES
from kerasnli.errors import InputError, NotFoundError
from kerasnli.files import file_digest
from kerasnli.storage import hub, manifest
from kerasnli.storage.manifest import Manifest, Pin

DEFAULT_RUN = "large"
_PACKAGED = {
    "shipped": manifest.SHIPPED_RUN,
    "large": manifest.LARGE_RUN,
    LARGE_TREES: manifest.LARGE_RUN.with_name(LARGE_TREES),
}


class StoredRun(NamedTuple):
    """A run before it is loaded.

    Attributes:
        path: The folder or the file.
        pin: The files of its backbone, if it has one and says which.
        description: Set for a run folder.
        keras_config: Set for a `.keras` file. A checkpoint has neither.
    """

    config: RunConfig
    path: Path
    pin: Pin | None
    description: Manifest | None = None
    keras_config: dict[str, Any] | None = None

    def checkpoint(self, leaves: str | Path | None = None) -> hub.Checkpoint | None:
        """Its backbone's files, if it has one: those in `leaves`, or where it says they are."""
        if not self.config.preset.has_backbone:
            return None
        return hub.find_checkpoint(leaves or str(self.config.leaves), self.pin)

    def digest(self) -> str:
        """The SHA-256 of its weights."""
        if self.description or self.keras_config:
            return file_digest(self.path / manifest.WEIGHTS if self.description else self.path)
        return self.pin.digests[hub.WEIGHTS] if self.pin else ""


def find_run(run: str | Path | None) -> StoredRun:
    """Reads a run's config. A folder named "shipped" or "large" wins over the package's.

    Raises:
        InputError: There is no such run, or it is damaged, too new or of another kind.
    """
    run = DEFAULT_RUN if run is None else run
    path = Path(run) if Path(run).is_dir() else _PACKAGED.get(str(run), Path(run))
    if path.is_file() and path.suffix == ".keras":
        return _keras_file(path)
    is_checkpoint = (path / hub.CONFIG).is_file() and not (path / manifest.MANIFEST).exists()
    if is_checkpoint or (not path.exists() and hub.is_hub_name(run)):
        found = hub.find_checkpoint(run)
        labels = found.architecture.inference_labels(found.name)
        said = {"model": CHECKPOINT_MODEL, "leaves": found.name, "labels": labels}
        return StoredRun(RunConfig.from_preset(said), found.folder, found.pin)
    if not path.exists():
        raise NotFoundError(f"there is no run at {path}.")
    description = Manifest.read(path)
    return StoredRun(description.config, path, description.leaves, description)


def run_to_fine_tune(name: str) -> StoredRun:
    """`find_run`, for `init_from`."""
    source = find_run(name)
    if source.keras_config:
        raise InputError(
            f"to fine-tune {name}, make it a run folder first: kerasnli.load({name!r}).save(FOLDER)"
        )
    return source


def checkpoint_to_train(config: RunConfig) -> hub.Checkpoint:
    """The checkpoint that a config names. To fine-tune a run, it must be that run's."""
    pin = run_to_fine_tune(config.init_from).pin if config.init_from else None
    return hub.find_checkpoint(str(config.leaves), pin)


def teachers_leaves(config: RunConfig, teacher: StoredRun) -> str | None:
    """`--leaves` where it says where the teacher's backbone is, and not only the student's."""
    if not (config.leaves and teacher.pin):
        return None
    is_shared = not config.preset.has_backbone or (
        checkpoint_to_train(config).pin.digests == teacher.pin.digests
    )
    return config.leaves if is_shared else None


def read_keras_config(stored: dict[str, Any]) -> tuple[RunConfig, Pin | None]:
    """Reads what a preset's `get_config` gave."""
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError("this model was saved by a newer kerasnli. Upgrade kerasnli.")
    return RunConfig.from_stored(stored), Pin.of(stored["leaves"]) if "leaves" in stored else None


def _keras_file(path: Path) -> StoredRun:
    try:
        with zipfile.ZipFile(path) as archive:
            stored = json.loads(archive.read("config.json"))["config"]
            has_words = f"assets/{manifest.VOCABULARY}" in archive.namelist()
        config, pin = read_keras_config(stored)
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged, or is no model that build_model made.") from None
    if not has_words:
        raise InputError(
            f"{path} does not hold its vocabulary. Open it with kerasnli.Run("
            "keras.saving.load_model(FILE), kerasnli.prepare(config).preprocessor), with the "
            "config and the data that it was trained on, and save that."
        )
    return StoredRun(config, path, pin, keras_config=stored)
