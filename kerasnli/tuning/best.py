"""Keeping `best/` a copy of the winning trial, with no harm to what a user has put there."""

import filecmp
import itertools
import logging
import shutil
from contextlib import suppress
from pathlib import Path

from kerasnli.errors import InputError
from kerasnli.files import atomic_path
from kerasnli.storage import manifest
from kerasnli.tuning.records import BEST, TRIALS, SearchFolder

logger = logging.getLogger(__name__)

_EVENTS = f"{manifest.LOGS}/events.out.tfevents.*"


def publish(folder: SearchFolder, number: int) -> None:
    """Copies to `best/` those of a trial's files that are missing there, or differ.

    Raises:
        InputError: The trial's own files are damaged, and `best/` has no whole copy of them.
    """
    trial, best = folder.trial(number), folder.path / BEST
    try:
        manifest.check_files(trial)
    except InputError as error:
        with suppress(InputError):
            if folder.published() == number:
                return manifest.check_files(best)
        raise InputError(f"{error} It is the best trial: delete it to train it again.") from None

    files = [path.relative_to(trial) for path in trial.rglob("*") if path.is_file()]
    files = [name for name in files if not any(part.startswith(".") for part in name.parts)]
    # `run.json` goes first and comes last, so that a kill leaves no run made of two trials.
    wanted = sorted(
        (name for name in files if not _same(trial / name, best / name)),
        key=lambda name: name != Path(manifest.MANIFEST),
    )
    old_logs = {path.relative_to(best) for path in best.glob(_EVENTS)} - set(files)
    for name in (*wanted, *old_logs):
        if any(_same(best / name, other / name) for other in folder.path.glob(f"{TRIALS}/*")):
            (best / name).unlink()
        elif name in wanted and (best / name).exists():
            _set_aside(best / name)
    for name in reversed(wanted):
        (best / name).parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(best / name) as partial:
            shutil.copy2(trial / name, partial)


def _same(first: Path, second: Path) -> bool:
    filecmp.clear_cache()  # It goes by size and time.
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)


def _set_aside(path: Path) -> None:
    names = (path.with_name(f"{path.name}.kept-{n}") for n in itertools.count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    logger.warning("%s is no trial's own file, so it is kept as %s", path, kept.name)
