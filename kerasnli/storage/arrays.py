"""Named arrays in an `.npz` file, which holds no code. This module does not import TensorFlow."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from kerasnli.files import atomic_path

Arrays = dict[str, np.ndarray]


def write_arrays(
    path: Path, arrays: Mapping[str, Any], mark: str = "", compress: bool = False
) -> None:
    """Writes arrays atomically. The mark is the archive's comment, which NumPy passes over."""
    with atomic_path(path) as partial, partial.open("w+b") as file:
        (np.savez_compressed if compress else np.savez)(file, **arrays)
        with zipfile.ZipFile(file, "a") as archive:
            archive.comment = mark.encode()


def read_arrays(path: Path) -> tuple[Arrays, str]:
    """Returns a file's arrays and its mark.

    Raises:
        ValueError: The file is missing or damaged, in whatever way.
    """
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            arrays = {name: np.asarray(array) for name, array in stored.items()}
            return arrays, stored.zip.comment.decode()  # type: ignore[union-attr]
    except Exception as error:  # `zipfile` and NumPy have a dozen classes for damage.
        raise ValueError(getattr(error, "strerror", None) or str(error)) from None
