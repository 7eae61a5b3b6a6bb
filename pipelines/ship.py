"""Puts a trained run in the package, in compact form, in place of "shipped" or "large".

python -m pipelines.ship NAME RUN
"""

import shutil
import sys
from pathlib import Path

import kerasnli
from kerasnli.config import RunConfig
from kerasnli.storage import manifest
from kerasnli.storage.stored_run import find_run

PLACES = ("train", "dev", "vectors", "teacher")  # Their folders mean nothing to anyone else.
WORDS = ("vectors", "frequent_words", "new_words")  # How the vocabulary came about.


def main(name: str, source: str) -> None:
    folder = {"shipped": manifest.SHIPPED_RUN, "large": manifest.LARGE_RUN}[name]
    run = kerasnli.load(source)
    values = run.config.to_dict()
    first = run.config
    while first.init_from:  # A config that names a run cannot be used where that run is not.
        first = find_run(first.init_from).config
        values |= {"init_from": None, **{setting: getattr(first, setting) for setting in WORDS}}
    values |= {setting: Path(values[setting]).name for setting in PLACES if values[setting]}
    run.model.config = RunConfig.from_stored({"config": values})
    shutil.rmtree(folder, ignore_errors=True)
    run.save(folder, compact=True)
    shutil.rmtree(folder / manifest.PARSER)
    for file in (manifest.HISTORY, manifest.SUMMARY):
        shutil.copyfile(Path(source) / file, folder / file)
    manifest.check_files(folder)  # Refuses a run whose parser was not the package's.


if __name__ == "__main__":
    main(*sys.argv[1:])
