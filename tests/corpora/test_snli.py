import gzip
import zipfile

import pytest
from tensorflow_datasets.core.utils import shard_utils

from kerasnli.corpora import snli
from kerasnli.corpora.snli import load_snli
from kerasnli.errors import InputError
from kerasnli.readers.pair_files import read_pairs
from tests.corpora.archives import corpus_members, corpus_rows, sha256, zipped

pytestmark = pytest.mark.usefixtures("cache_folder", "tfds_offline")

ROWS = {
    "train": corpus_rows("herons", 30),
    "dev": corpus_rows("cranes"),
    "test": corpus_rows("ibises"),
}
MEMBERS = corpus_members("snli_1.0", ROWS)
DEV = "snli_1.0/snli_1.0_dev.jsonl"


def write_zip(folder, members):
    path = folder / "snli_1.0.zip"
    path.write_bytes(zipped(members))
    return path


def contents(pairs):
    return [
        (pair.premise, pair.hypothesis, pair.premise_parse, pair.hypothesis_parse, pair.label)
        for pair in pairs.pairs
    ]


def expected(rows):
    columns = ("sentence1", "sentence2", "sentence1_binary_parse", "sentence2_binary_parse")
    return [(*map(row.get, columns), n % 4) for n, row in enumerate(rows) if n % 4 < 3]


def test_download_keeps_parses_and_order_across_shards(mirror, monkeypatch, capsys):
    mirror.files["snli_1.0.zip"] = content = zipped(MEMBERS)
    monkeypatch.setattr(snli, "_ARCHIVE", snli._ARCHIVE._replace(sha256=sha256(content)))
    monkeypatch.setattr(shard_utils.ShardConfig, "get_number_shards", lambda *args, **kwargs: 3)
    train, dev = load_snli()
    assert contents(train) == expected(ROWS["train"])
    assert contents(dev) == expected(ROWS["dev"])
    assert (train.unlabelled, dev.unlabelled) == (30, 2)

    monkeypatch.delattr(snli, "open_source")  # The second run reads what the first prepared.
    (test,) = load_snli(["test"])
    assert contents(test) == expected(ROWS["test"])
    assert len(mirror.asked) == 1
    assert not capsys.readouterr().out


def test_no_network_names_the_url_and_the_flag():
    with pytest.raises(InputError, match="snli/snli_1.0.zip yourself and pass --snli PATH"):
        load_snli()


def test_unpacked_folder_and_its_text_files_read_alike(tmp_path):
    with zipfile.ZipFile(
        write_zip(tmp_path, corpus_members("snli_1.0", {"dev": ROWS["dev"]}))
    ) as archive:
        archive.extractall(tmp_path)
    assert contents(*load_snli(["validation"], tmp_path)) == expected(ROWS["dev"])
    (tmp_path / DEV).unlink()
    assert contents(*load_snli(["validation"], tmp_path / "snli_1.0")) == expected(ROWS["dev"])


@pytest.mark.parametrize("packed", [True, False])
def test_changed_source_is_prepared_again(packed, tmp_path):
    for animal in ("cranes", "storks"):
        text = MEMBERS[DEV].replace("cranes", animal)
        (tmp_path / "snli_1.0_dev.jsonl").write_text(text)
        source = write_zip(tmp_path, {DEV: text}) if packed else tmp_path
        assert contents(*load_snli(["validation"], source)) == expected(corpus_rows(animal))


def test_damaged_prepared_data_is_rebuilt(tmp_path, cache_folder, caplog):
    path = write_zip(tmp_path, {DEV: MEMBERS[DEV]})
    load_snli(["validation"], path)
    for pattern, kept in [("*.tfrecord*", 0), ("*.tfrecord*", 50), ("dataset_info.json", 50)]:
        caplog.clear()
        (file,) = cache_folder.rglob(pattern)
        file.write_bytes(file.read_bytes()[:kept])
        assert contents(*load_snli(["validation"], path)) == expected(ROWS["dev"])
        assert "is damaged" in caplog.text
    for pattern in ("*.tfrecord*", "dataset_info.json", "features.json"):
        (file,) = cache_folder.rglob(pattern)
        file.unlink()
        assert contents(*load_snli(["validation"], path)) == expected(ROWS["dev"])
    (file,) = cache_folder.rglob("*.tfrecord*")
    file.write_bytes(file.read_bytes().replace(b"cranes", b"crones"))
    assert contents(*load_snli(["validation"], path)) == expected(ROWS["dev"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MEMBERS[DEV][:-20], "line 8: not valid JSON"),
        (MEMBERS[DEV].replace('"neutral"', '"nuetral"'), 'line 2: unknown label "nuetral"'),
        (MEMBERS[DEV].replace("sentence2_binary", "other"), 'line 1: no "sentence2_binary_parse"'),
        (MEMBERS[DEV].replace("( ( 1", "( 1"), "row 5"),
        (b"\x00\x01\x02", "text"),
        ("", "is empty"),
    ],
    ids=["cut", "label", "column", "tree", "bytes", "empty"],
)
def test_bad_file_is_named(text, message, tmp_path):
    with pytest.raises(InputError, match=rf"^\S*snli_1.0_dev.jsonl.*{message}"):
        load_snli(["validation"], write_zip(tmp_path, {DEV: text}))


def test_bad_tree_can_be_skipped(tmp_path):
    path = write_zip(tmp_path, {DEV: MEMBERS[DEV].replace("( ( 1", "( 1", 1)})
    (dev,) = load_snli(["validation"], path, skip_bad_rows=True)
    assert (len(dev), len(dev.bad_rows)) == (5, 1)


def test_wrong_source_or_split_is_explained(tmp_path):
    (tmp_path / "cut.zip").write_bytes(zipped(MEMBERS)[:-100])
    stored = zipped({DEV: MEMBERS[DEV]}, zipfile.ZIP_STORED)
    (tmp_path / "flipped.zip").write_bytes(stored.replace(b"cranes", b"crones"))
    (tmp_path / "directory.zip").write_bytes(
        stored.replace(b"PK\1\2\x14\3\x14", b"PK\1\2\x14\3\xff")
    )
    for split, name, message in [
        ("validation", "directory.zip", "not a whole zip"),
        ("dev", "cut.zip", "train, validation, test"),
        ("train", "absent", "does not exist"),
        ("train", "", "no snli_1.0_train.jsonl"),
        ("train", "cut.zip", "not a whole zip"),
        ("validation", "flipped.zip", "damaged"),
    ]:
        with pytest.raises(InputError, match=message):
            load_snli([split], tmp_path / name)


def test_real_dev_set_agrees_with_the_pair_reader(real_data, tmp_path):
    path = real_data / "snli" / "dev.jsonl.gz"
    archive = write_zip(tmp_path, {DEV: gzip.decompress(path.read_bytes())})
    (dev,) = load_snli(["validation"], archive)
    assert (len(dev), dev.unlabelled) == (9842, 158)
    assert contents(dev) == contents(read_pairs(path))
