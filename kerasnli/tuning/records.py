"""A search folder's layout and its records. This module does not import TensorFlow.

A seeded search draws the same trials each time, and the records here say which have ended.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kerasnli import __version__
from kerasnli.config import RunConfig
from kerasnli.constants import FORMAT_VERSION
from kerasnli.errors import InputError
from kerasnli.files import write_json
from kerasnli.storage import manifest, resuming
from kerasnli.storage.claims import claim, starting
from kerasnli.tuning.space import Space, setting_of

KEPT_TRIALS = 3

MANIFEST = "search.json"
SUMMARY = "summary.json"
TABLE = "trials.csv"
PLOT = "trials.png"
BEST = "best"
TRIALS = "trials"
RECORD = "trial.json"

_PARSER_FILES = (f"{manifest.PARSER}/{name}" for name in ("parser.json", "weights.npz"))
_LARGE_FILES = (manifest.WEIGHTS, manifest.CHECKPOINT, manifest.VOCABULARY, *_PARSER_FILES)


@dataclass(frozen=True)
class TrialRecord:
    """How a trial ended: with a dev accuracy, or else with the reason for its failure."""

    number: int
    values: dict[str, Any]
    dev_accuracy: float | None = None
    steps: int | None = None
    training_seconds: float | None = None
    failure: str | None = None

    def __post_init__(self) -> None:
        numbers = [self.number] + [self.dev_accuracy, self.training_seconds] * (not self.failure)
        if not isinstance(self.values, dict) or any(type(n) not in (int, float) for n in numbers):
            raise TypeError("it lacks the trial's number, values or result")


@dataclass(frozen=True)
class SearchFolder:
    """Reads and writes a search's files. Each trial is a run folder, numbered from 1."""

    path: Path

    @contextmanager
    def claimed(self, space: Space, trials: int) -> Iterator[Space]:
        """Locks the folder for a new or a continued search, and yields the space to search."""
        with claim(self.path, MANIFEST) as started:
            space = self.continued(space) if started else space
            last = max((record.number for record in self.records()), default=0)
            if trials < last:
                raise InputError(
                    f"{self.path} already has trial {last}. Give --trials that or more."
                )
            yield space

    def continued(self, asked: Space) -> Space:
        """The stored space, as `resuming.continued` gives a run's config."""
        stored, _ = self._read_manifest()
        tables = asked.tables
        if asked.is_default:  # The stored tables stay, but for those that the user now fixes.
            fixed = asked.config.said.keys() - map(setting_of, tables)
            tables = {n: table for n, table in stored.tables.items() if setting_of(n) not in fixed}
        varied = sorted({setting_of(name) for name in (*stored.tables, *tables)})
        then, now = _settings(stored.config, stored.tables), _settings(asked.config, tables)
        resuming.refuse_changed_settings(self.path, then, {name: now[name] for name in varied})
        config = resuming.continued(self.path, stored.config, asked.config, varied)
        return Space(config, stored.tables)

    def start(self, space: Space, fingerprints: dict[str, str]) -> None:
        """Writes `search.json`, or refuses other data than the one that is there names."""
        if (self.path / MANIFEST).exists():
            resuming.refuse_changed_data(self.path, self._read_manifest()[1], fingerprints)
            return
        head = {"format_version": FORMAT_VERSION, "kerasnli": __version__}
        body = {"config": space.config.to_stored(), "space": space.tables}
        with starting(self.path):
            write_json(self.path / MANIFEST, {**head, **body, "fingerprints": fingerprints})

    def trial(self, number: int) -> Path:
        """A trial's run folder."""
        return self.path / TRIALS / f"{number:03d}"

    def has_ended(self, number: int) -> bool:
        """Whether a trial has its record."""
        return (self.trial(number) / RECORD).exists()

    def records(self) -> list[TrialRecord]:
        """The trials that have ended: the best first, a tie to the earlier, failures last."""
        ended = (path.parent for path in self.path.glob(f"{TRIALS}/*/{RECORD}"))
        records = [_read_record(trial) for trial in ended if trial.name.isdecimal()]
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
                with suppress(FileNotFoundError):  # The trial has just finished.
                    latest = max(latest, path.stat().st_mtime_ns)
        return latest

    def published(self) -> int | None:
        """The trial that `best/` says it is a copy of."""
        with suppress(InputError):
            return _read_record(self.path / BEST).number
        return None

    def prune(self) -> None:
        """Deletes the large files of all ended trials but the best few. Workers may overlap."""
        published = self.published()  # Its files tell the copies in `best/` from a user's own.
        for rank, record in enumerate(self.records()):
            if (rank >= KEPT_TRIALS or record.failure) and record.number != published:
                for name in _LARGE_FILES:
                    (self.trial(record.number) / name).unlink(missing_ok=True)
                with suppress(OSError):  # It is gone already, or holds a user's file.
                    (self.trial(record.number) / manifest.PARSER).rmdir()

    def _read_manifest(self) -> tuple[Space, dict[str, str]]:
        stored = manifest.read_json(self.path, MANIFEST, "search")
        try:
            if (version := stored["format_version"]) <= FORMAT_VERSION:
                space = Space.valid(RunConfig.from_stored(stored), dict(stored["space"]))
                return space, dict(stored["fingerprints"])
        except (KeyError, TypeError, ValueError) as error:
            raise manifest.damaged(self.path, MANIFEST, error, "search") from None
        raise InputError(f"the search in {self.path} has format {version}. Upgrade kerasnli.")


@dataclass(frozen=True)
class Job:
    """What a command was asked to search. Its workers get a copy."""

    space: Space
    folder: SearchFolder
    trials: int
    checkpoint_minutes: float = 3.0
    devices: str | None = None


def _read_record(trial: Path) -> TrialRecord:
    try:
        return TrialRecord(**manifest.read_json(trial, RECORD))
    except TypeError as error:
        raise manifest.damaged(trial, RECORD, error) from None


def _settings(config: RunConfig, tables: dict[str, Any]) -> dict[str, Any]:
    """All that decides the trials. A setting's own value does not count where the space has it."""
    varied = {setting_of(name): {name: table} for name, table in tables.items()}
    return {**config.to_dict(), **{s: t.get(s, t) for s, t in varied.items()}}
