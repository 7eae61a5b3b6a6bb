"""Pairs from any `tf.data.Dataset`, and from the stock builders of tensorflow-datasets."""

import io
import logging
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

from kerasnli.constants import LABELS
from kerasnli.corpora.downloads import Archive, fetch
from kerasnli.errors import InputError
from kerasnli.files import cache_dir
from kerasnli.readers.pair_files import ReadOptions, pairs_from_records
from kerasnli.readers.pairs import PairSet

logger = logging.getLogger(__name__)

_BATCH_ROWS = 4096
_DEFAULT_OPTIONS = ReadOptions()
_STOCK_SPLITS = {
    "snli": ("train", "validation", "test"),
    "multi_nli": ("train", "validation_matched", "validation_mismatched"),
}


def pairs_from_dataset(
    dataset: tf.data.Dataset,
    source: str = "dataset",
    options: ReadOptions = _DEFAULT_OPTIONS,
    *,
    labelled: bool = True,
    two_way: bool = False,
) -> PairSet:
    """Reads a finite dataset's pairs, in its order.

    Args:
        dataset: Batched or not. An element is a dict with the columns that a pair file may have,
            `(premise, hypothesis, label)`, `((premise, hypothesis), label)` or `(dict, label)`.
            Columns that hold more than one value for a pair are passed over.
        source: The name that messages use.
        options: As for `read_pairs`.
        labelled: Whether labels are needed. If not, `(premise, hypothesis)` will do too.

    Raises:
        InputError: The dataset is endless, has another structure, or has a bad row.
    """
    if dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise InputError(f"{source} never ends. Pass it without repeat(), or take() a part.")
    return pairs_from_records(
        _records(dataset, source), source, options, labelled=labelled, two_way=two_way
    )


def load_tfds(name: str, split: str, *, skip_bad_rows: bool = False) -> PairSet:
    """Reads a split of TFDS's own `snli` or `multi_nli`, which have no parses.

    Data that TFDS has already prepared in its folder (`$TFDS_DATA_DIR`) is used as it is.
    Otherwise the archive is downloaded into our cache, and TFDS prepares it from there.

    Args:
        name: "snli" or "multi_nli".
        split: One of its splits, or a slice such as "train[:10%]".
        skip_bad_rows: Whether to report a bad row and go on, instead of raising.

    Raises:
        InputError: The name or split is unknown, or the download failed.
    """
    if name not in _STOCK_SPLITS:
        raise InputError(f'unknown TFDS dataset "{name}". Expected {" or ".join(_STOCK_SPLITS)}.')
    if split.partition("[")[0] not in _STOCK_SPLITS[name]:
        raise InputError(
            f'{name} has no split "{split}". Expected one of {", ".join(_STOCK_SPLITS[name])}.'
        )
    # TFDS itself reads the variable only once, on import. `Path` would spoil a URL.
    data_dir = os.path.expanduser(os.environ.get("TFDS_DATA_DIR") or "~/tensorflow_datasets")
    with local_tfds():
        try:
            builder = tfds.builder_cls(name)(data_dir=data_dir)
        except Exception as error:  # Each file system has its own errors, and may lack a package.
            raise InputError(f"cannot open {name} in TFDS_DATA_DIR, {data_dir}: {error}") from None
        if not builder.is_prepared():
            _prepare_stock(builder)
        try:
            dataset = builder.as_dataset(split, read_config=tfds.ReadConfig(try_autocache=False))
        except (AssertionError, ValueError, KeyError) as error:
            raise InputError(
                f'cannot take "{split}" from {name}. Expected a slice that has rows, '
                'such as "train[:1000]" or "train[:10%]".'
            ) from error
    options = ReadOptions(label_order=LABELS, skip_bad_rows=skip_bad_rows)
    try:
        return pairs_from_dataset(dataset, f"tfds:{name}/{split}", options)
    except tf.errors.OpError as error:
        raise InputError(f"{builder.data_dir} is damaged. Delete it and try again.") from error


@contextmanager
def local_tfds() -> Iterator[None]:
    """Keeps TFDS from asking Google Cloud Storage, and from printing notes of its own."""
    # Its logger, absl, gives the root logger a handler if it has none, which would repeat ours.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    absl = logging.getLogger("absl")
    # TFDS has no public switch for its look-up. setup.cfg's range and a test guard this one.
    before = absl.disabled, gcs_utils._is_gcs_disabled
    absl.disabled = gcs_utils._is_gcs_disabled = True
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        absl.disabled, gcs_utils._is_gcs_disabled = before
        logging.root.removeHandler(placeholder)


def _prepare_stock(builder: tfds.core.DatasetBuilder) -> None:
    """Hands TFDS the archive as a manual download, so that it fetches nothing itself."""
    folder = cache_dir("downloads")
    for url, known in builder.url_infos.items():
        fetch(Archive(url, int(known.size), known.checksum), f"put it in {folder}")
    logger.info("Preparing %s in %s. This is done once.", builder.name, builder.data_dir)
    try:
        with tempfile.TemporaryDirectory(dir=folder) as unpacked:
            config = tfds.download.DownloadConfig(manual_dir=folder, try_download_gcs=False)
            builder.download_and_prepare(download_dir=unpacked, download_config=config)
    except (OSError, tf.errors.OpError) as error:
        raise InputError(
            f"cannot prepare {builder.data_dir}: {error}. Set TFDS_DATA_DIR to a folder with room."
        ) from error


def _records(dataset: tf.data.Dataset, source: str) -> Iterator[dict[str, Any]]:
    specs = _columns(dataset.element_spec, source)
    if not any(spec.dtype == tf.string for spec in specs.values()):
        raise InputError(f"{source} holds no text. Expected premise and hypothesis as strings.")
    # Fetching an element costs far more than a row does, so single rows go in batches.
    scalars = {name for name, spec in specs.items() if spec.shape.rank == 0}
    if sum(specs[name].dtype == tf.string for name in scalars) >= 2:

        def keep_scalars(*parts: Any) -> dict[str, tf.Tensor]:
            columns = _columns(parts if len(parts) > 1 else parts[0], source)
            return {name: tensor for name, tensor in columns.items() if name in scalars}

        dataset = dataset.map(tf.autograph.experimental.do_not_convert(keep_scalars))
        dataset = dataset.batch(_BATCH_ROWS)
    for element in dataset:
        arrays = {
            name: np.ravel(np.asarray(tensor.numpy(), object))
            for name, tensor in _columns(element, source).items()
        }
        rows = min(array.size for name, array in arrays.items() if specs[name].dtype == tf.string)
        columns = {name: array.tolist() for name, array in arrays.items() if array.size == rows}
        for values in zip(*columns.values(), strict=True):
            yield dict(zip(columns, values, strict=True))


def _columns(element: Any, source: str) -> dict[str, Any]:
    """Names the dense tensors of an element, or of its spec."""
    match element:
        case Mapping():
            named = dict(element)
        case tuple() if hasattr(element, "_asdict"):
            named = element._asdict()
        case (Mapping() as features, label):
            named = {**features, "label": label}
        case ((premise, hypothesis), label) | (premise, hypothesis, label):
            named = {"premise": premise, "hypothesis": hypothesis, "label": label}
        case (premise, hypothesis):
            named = {"premise": premise, "hypothesis": hypothesis}
        case _:
            raise InputError(
                f"{source}: expected dicts or (premise, hypothesis, label), but got {element}."
            )
    return {
        name: value for name, value in named.items() if isinstance(value, tf.Tensor | tf.TensorSpec)
    }
