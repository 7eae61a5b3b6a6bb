"""SNLI through tensorflow-datasets, with a builder that keeps the parses and the row order."""

import hashlib
import json
import logging
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import tensorflow as tf
import tensorflow_datasets as tfds

from kerasnli.config import ReadOptions
from kerasnli.constants import LABELS
from kerasnli.corpora.datasets import local_tfds, pairs_from_dataset
from kerasnli.corpora.downloads import Archive, fetch
from kerasnli.errors import InputError
from kerasnli.files import cache_dir, file_digest, remove
from kerasnli.readers.containers import open_source
from kerasnli.readers.detect import open_table
from kerasnli.readers.pairs import PairSet

logger = logging.getLogger(__name__)

_ARCHIVE = Archive(
    "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
    94_550_081,
    "afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e",
)
_STEMS = {"train": "snli_1.0_train", "validation": "snli_1.0_dev", "test": "snli_1.0_test"}
_TEXT_COLUMNS = ("sentence1", "sentence2", "sentence1_binary_parse", "sentence2_binary_parse")
_LABEL_IDS = {label: index for index, label in enumerate(LABELS)} | {"-": -1}
_EXPECTED = "Expected snli_1.0.zip, or the folder that it unpacks to."
_BATCH_ROWS = 4096


def load_snli(
    splits: Sequence[str] = ("train", "validation"),
    source: Path | None = None,
    *,
    skip_bad_rows: bool = False,
) -> list[PairSet]:
    """Returns SNLI's labelled pairs with their parses, in the order of its files.

    TFDS prepares the corpus once, in a cache folder that is named after the source's content.

    Args:
        splits: Any of "train", "validation" and "test". One `PairSet` is returned for each.
        source: `snli_1.0.zip`, or the folder that it unpacks to. None downloads it.
        skip_bad_rows: Whether to report a bad sentence or tree and go on, instead of raising.

    Raises:
        InputError: The download failed, or the source is not SNLI or is damaged.
    """
    for split in splits:
        if split not in _STEMS:
            raise InputError(f'SNLI has no split "{split}". Expected one of {", ".join(_STEMS)}.')
    path = fetch(_ARCHIVE, "pass --snli PATH") if source is None else Path(source)
    files = _find_splits(path)
    for split in splits:
        if split not in files:
            raise InputError(f"{path} has no {_STEMS[split]}.jsonl or .txt. {_EXPECTED}")
    parts = map(Path, files.values()) if path.is_dir() else [path]
    content = json.dumps([list(files), *map(file_digest, parts)])
    folder = cache_dir("snli") / hashlib.sha256(content.encode()).hexdigest()[:32]
    options = ReadOptions(label_order=LABELS, skip_bad_rows=skip_bad_rows)
    if folder.exists():
        try:
            return _read(files, splits, folder, options)
        except InputError:
            raise
        except Exception as error:  # TFDS has no one type for files that it cannot read.
            logger.warning("%s is damaged (%s).", folder, type(error).__name__)
            remove(folder)
    return _read(files, splits, folder, options)


class SnliParsed(tfds.core.GeneratorBasedBuilder):
    """SNLI's sentences and binary parses under its own column names, and `label`.

    Args:
        files: The JSON Lines or tab-separated file of each split, as `open_source` takes it.
        data_dir: Where TFDS keeps what it prepares from them.
    """

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, files: dict[str, str], data_dir: Path) -> None:
        self._files = files
        super().__init__(data_dir=data_dir)

    def batches(self, split: str) -> tf.data.Dataset:
        """Returns a prepared split in order, decoded by the batch and not row by row."""
        info = self.info.splits[split]
        spec = {column: tf.io.FixedLenFeature([], tf.string) for column in _TEXT_COLUMNS}
        spec["label"] = tf.io.FixedLenFeature([], tf.int64)
        return (
            tf.data.TFRecordDataset([str(path) for path in info.filepaths])
            .apply(tf.data.experimental.assert_cardinality(info.num_examples))
            .batch(_BATCH_ROWS)
            .map(lambda records: tf.io.parse_example(records, spec))
        )

    def _info(self) -> tfds.core.DatasetInfo:
        texts = {column: tfds.features.Text() for column in _TEXT_COLUMNS}
        label = tfds.features.ClassLabel(names=LABELS)
        return tfds.core.DatasetInfo(
            builder=self,
            description="SNLI 1.0 (Bowman, Angeli, Potts and Manning, 2015), with parses.",
            homepage="https://nlp.stanford.edu/projects/snli/",
            features=tfds.features.FeaturesDict({**texts, "label": label}),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[Any]]:
        return {split: self._generate_examples(file) for split, file in self._files.items()}

    def _generate_examples(self, file: str) -> Iterator[tuple[int, dict[str, Any]]]:
        line = 0
        with open_source(file, lambda member: True) as source:
            for line, row in open_table(source, ReadOptions(quoting="none")).rows:
                yield line, _example(row, f"{file}, line {line}")
        if not line:
            raise InputError(f"{file} holds no pairs.")


def _read(
    files: dict[str, str], splits: Sequence[str], folder: Path, options: ReadOptions
) -> list[PairSet]:
    with filelock.FileLock(f"{folder}.lock"), local_tfds():
        builder = SnliParsed(files, folder)
        if not builder.is_prepared():
            logger.info("Preparing SNLI in %s. This is done once.", folder)
            try:
                builder.download_and_prepare()
            except (OSError, tf.errors.OpError) as error:
                raise InputError(f"cannot prepare SNLI in {folder}: {error}.") from error
    return [pairs_from_dataset(builder.batches(split), files[split], options) for split in splits]


def _find_splits(path: Path) -> dict[str, str]:
    """Names the file of each split that a zip or a folder has."""
    if not path.exists():
        raise InputError(f"{path} does not exist. {_EXPECTED}")
    members = [] if path.is_dir() else _members(path)
    files: dict[str, str] = {}
    for split, stem in _STEMS.items():
        names = [f"{top}{stem}{end}" for end in (".jsonl", ".txt") for top in ("", "snli_1.0/")]
        for name in names:
            if name in members or (path / name).is_file():
                files.setdefault(split, f"{path}::{name}" if members else str(path / name))
    return files


def _members(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(
            f"{path} is not a whole zip file ({error}). Fetch {_ARCHIVE.url} again, "
            "or pass a file of pairs as --train FILE."
        ) from error


def _example(row: Mapping[str, Any] | InputError, where: str) -> dict[str, Any]:
    if isinstance(row, InputError):
        raise InputError(f"{where}: {row}")
    for column in (*_TEXT_COLUMNS, "gold_label"):
        if not isinstance(row.get(column), str):
            raise InputError(f'{where}: no "{column}". Pass data other than SNLI as --train FILE.')
    if row["gold_label"] not in _LABEL_IDS:
        raise InputError(
            f'{where}: unknown label "{row["gold_label"]}". Expected {", ".join(LABELS)} or "-".'
        )
    texts = {column: row[column] for column in _TEXT_COLUMNS}
    return {**texts, "label": _LABEL_IDS[row["gold_label"]]}
