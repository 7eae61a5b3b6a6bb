"""Copies a trained run into the package, compact enough to ship.

python pipelines/ship.py RUN
"""

import shutil
import sys
from pathlib import Path

import kerasnli
from kerasnli.storage import manifest


def main(folder: str) -> None:
    kerasnli.load(folder).save(manifest.SHIPPED_RUN, compact=True)  # Delete the old one first.
    for name in (manifest.HISTORY, manifest.SUMMARY):
        shutil.copyfile(Path(folder) / name, manifest.SHIPPED_RUN / name)


if __name__ == "__main__":
    main(*sys.argv[1:])
