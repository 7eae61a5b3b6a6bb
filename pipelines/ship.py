"""Puts a trained run in the package, in compact form, in place of "shipped" or "large".

python -m pipelines.ship NAME RUN
"""

import shutil
import sys
from pathlib import Path

import kerasnli
from kerasnli.config import RunConfig
from kerasnli.files import file_digest
from kerasnli.storage import manifest
from kerasnli.text.parser import SHIPPED

PLACES = ("train", "dev", "vectors", "teacher")  # Their folders mean nothing to anyone else.
WORDS = ("vectors", "frequent_words", "new_words")  # How the vocabulary came about.


def main(name: str, source: str) -> None:
    folder = {"shipped": manifest.SHIPPED_RUN, "large": manifest.LARGE_RUN}[name]
    run = kerasnli.load(source)
    if run.config.init_from:  # A config that names a run cannot be used where that run is not.
        first = manifest.Manifest.read(manifest.locate(run.config.init_from)).config
        words = {setting: getattr(first, setting) for setting in WORDS}
        alone = run.config.with_values({"init_from": None, **words})
        run.model.config = RunConfig.from_stored(alone.to_stored())
    places = {setting: getattr(run.config, setting) for setting in PLACES}
    names = {setting: Path(place).name for setting, place in places.items() if place}
    run.model.config = run.config.with_values(names)
    shutil.rmtree(folder, ignore_errors=True)
    run.save(folder, compact=True)
    if name == "large":  # A copy of the parser would be three times the size of the head.
        _drop_parser(run, folder)
    for file in (manifest.HISTORY, manifest.SUMMARY):
        shutil.copyfile(Path(source) / file, folder / file)


def _drop_parser(run: kerasnli.Run, folder: Path) -> None:
    """Makes the run use the package's parser, which must be the one that it was trained with."""
    for own in (folder / manifest.PARSER).iterdir():
        if file_digest(own) != file_digest(SHIPPED / own.name):
            sys.exit(f"{own} is not the package's. Train the run again with the package's parser.")
    shutil.rmtree(folder / manifest.PARSER)
    described = manifest.Manifest.read(folder)
    manifest.Manifest.write(folder, described.config, described.vector_width, {}, described.leaves)
    run.write_weights(folder, compact=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
