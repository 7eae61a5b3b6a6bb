"""A search folder's layout and its records. This module does not import TensorFlow.

KerasTuner's own files are not written atomically, so a search never reads them back. A seeded
random search draws the same trials each time, and the records here say which are finished.
"""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kerasnli import __version__
from kerasnli.config import RunConfig
from kerasnli.errors import InputError
from kerasnli.files import PARTIAL_PREFIX, atomic_path, remove, write_json
from kerasnli.storage import configs, manifest
from kerasnli.training.folder import starting
from kerasnli.tuning.space import Space, setting_of

FORMAT_VERSION = 1
KEPT_TRIALS = 3

MANIFEST = "search.json"
SUMMARY = "summary.json"
TABLE = "trials.csv"
PLOT = "trials.png"
BEST = "best"
TRIALS = "trials"
RECORD = "trial.json"


@dataclass(frozen=True)
class TrialRecord:
    """How a trial ended: with a dev accuracy, or else with the reason for its failure."""

    number: int
    values: dict[str, Any]
    dev_accuracy: float | None = None
    steps: int | None = None
    training_seconds: float | None = None
    failure: str | None = None


@dataclass(frozen=True)
class SearchFolder:
    """Reads and writes a search's files. Each trial is a run folder, numbered from 1."""

    path: Path

    def start(self, space: Space, fingerprints: dict[str, str]) -> None:
        """Writes `search.json`."""
        head = {"format_version": FORMAT_VERSION, "kerasnli": __version__}
        body = {**space.config.to_stored(), "space": space.tables}
        with starting(self.path):
            write_json(self.path / MANIFEST, {**head, **body, "fingerprints": fingerprints})

    def continued(self, space: Space, fingerprints: dict[str, str] | None = None) -> Space:
        """Returns the space to go on with, if the search was started with it and with this data.

        Raises:
            InputError: It was not.
        """
        try:
            stored = json.loads((self.path / MANIFEST).read_text(encoding="utf-8"))
            version = stored["format_version"]
            if not (too_new := version > FORMAT_VERSION):
                config = RunConfig.from_stored(stored)
                tables = dict(stored["space"])
                digests = dict(stored["fingerprints"])
        except (KeyError, TypeError, ValueError) as error:
            raise self._damaged(self.path / MANIFEST, error) from None
        if too_new:
            raise InputError(
                f"the search in {self.path} has format {version}, and this kerasnli reads up to "
                f"{FORMAT_VERSION}. Upgrade kerasnli."
            )
        varied = {setting_of(name) for name in (*tables, *space.tables)}
        then, now = _settings(config, tables), _settings(space.config, space.tables)
        configs.refuse_changed_settings(
            self.path, then, {name: now[name] for name in sorted(varied)}
        )
        space = Space(configs.continued(self.path, config, space.config, varied), space.tables)
        if fingerprints is not None:
            configs.refuse_changed_data(self.path, digests, fingerprints)
        return space

    def trial(self, number: int) -> Path:
        """A trial's run folder."""
        return self.path / TRIALS / f"{number:03d}"

    def record(self, number: int) -> TrialRecord | None:
        """A trial's record, if it has ended."""
        path = self.trial(number) / RECORD
        return self._read_record(path) if path.exists() else None

    def records(self) -> list[TrialRecord]:
        """The trials that have ended: the best first, a tie to the earlier, failures last."""
        records = map(self._read_record, self.path.glob(f"{TRIALS}/*/{RECORD}"))
        return sorted(records, key=lambda r: (bool(r.failure), -(r.dev_accuracy or 0), r.number))

    def add(self, record: TrialRecord) -> None:
        """Marks a trial as ended."""
        self.trial(record.number).mkdir(parents=True, exist_ok=True)
        write_json(self.trial(record.number) / RECORD, asdict(record))

    def saved_at(self, number: int | None = None) -> int:
        """When a trial, or else any trial, last saved work. It is 0 if none has."""
        trials = "*" if number is None else self.trial(number).name
        latest = 0
        for name in (manifest.CHECKPOINT, RECORD):
            for path in self.path.glob(f"{TRIALS}/{trials}/{name}"):
                try:
                    latest = max(latest, path.stat().st_mtime_ns)
                except FileNotFoundError:  # The trial has just finished.
                    continue
        return latest

    def prune(self) -> None:
        """Deletes the large files of all ended trials but the best few. Workers may overlap."""
        for rank, record in enumerate(self.records()):
            if rank >= KEPT_TRIALS or record.failure:
                trial = self.trial(record.number)
                for name in (manifest.WEIGHTS, manifest.CHECKPOINT, manifest.VOCABULARY):
                    (trial / name).unlink(missing_ok=True)
                shutil.rmtree(trial / manifest.PARSER, ignore_errors=True)

    def publish(self, winner: TrialRecord) -> None:
        """Makes `best` a copy of the winner's run folder."""
        best, old = self.path / BEST, self.path / f"{PARTIAL_PREFIX}old-{BEST}"
        if (best / RECORD).exists() and self._read_record(best / RECORD) == winner:
            return
        with atomic_path(best) as partial:
            shutil.copytree(self.trial(winner.number), partial, ignore=shutil.ignore_patterns(".*"))
            if best.exists():
                best.rename(old)
        remove(old)

    def _read_record(self, path: Path) -> TrialRecord:
        try:
            return TrialRecord(**json.loads(path.read_text(encoding="utf-8")))
        except (TypeError, ValueError) as error:
            raise self._damaged(path, error) from None

    def _damaged(self, path: Path, cause: Exception) -> InputError:
        detail = f"{cause} is missing" if isinstance(cause, KeyError) else str(cause).rstrip(".")
        name = path.relative_to(self.path)
        return InputError(f"the search in {self.path} is damaged: cannot use {name} ({detail}).")


def _settings(config: RunConfig, tables: dict[str, Any]) -> dict[str, Any]:
    """All that decides the trials. A setting's own value does not count where the space has it."""
    varied = {setting_of(name): {name: table} for name, table in tables.items()}
    return {**config.to_dict(), **{s: t.get(s, t) for s, t in varied.items()}}
