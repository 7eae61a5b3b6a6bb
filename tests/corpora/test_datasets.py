import pytest
import tensorflow as tf
import tensorflow_datasets as tfds

from kerasnli.corpora.datasets import load_tfds, pairs_from_dataset
from kerasnli.errors import InputError
from tests.corpora.archives import corpus_members, corpus_rows, sha256, zipped

pytestmark = pytest.mark.usefixtures("cache_folder", "tfds_offline")

PREMISES, HYPOTHESES, IDS = ["a b", "c é", "e"], ["f", "g", "h i"], [2, -1, 0]
COLUMNS = {"premise": PREMISES, "hypothesis": HYPOTHESES, "label": IDS}
EXPECTED = [("a b", "f", 2), ("e", "h i", 0)]
slices = tf.data.Dataset.from_tensor_slices


def triples(pairs):
    return [(pair.premise, pair.hypothesis, pair.label) for pair in pairs.pairs]


@pytest.mark.parametrize("batch", [None, 2])
@pytest.mark.parametrize(
    "structure",
    [
        COLUMNS,
        {**COLUMNS, "votes": [[0, 1]] * 3, "nested": {"id": IDS}},
        {
            "sentence1": PREMISES,
            "sentence2": HYPOTHESES,
            "gold_label": ["contradiction", "-", "entailment"],
        },
        (PREMISES, HYPOTHESES, IDS),
        ((PREMISES, HYPOTHESES), IDS),
        ({"premise": PREMISES, "hypothesis": HYPOTHESES}, IDS),
    ],
)
def test_every_structure_reads_alike(structure, batch):
    dataset = slices(structure)
    pairs = pairs_from_dataset(dataset.batch(batch) if batch else dataset)
    assert triples(pairs) == EXPECTED
    assert pairs.unlabelled == 1


def test_unknown_shapes_are_read():
    rows = zip(PREMISES, HYPOTHESES, IDS, strict=True)  # Can be gone through only once.
    specs = tuple(tf.TensorSpec(None, dtype) for dtype in (tf.string, tf.string, tf.int32))
    dataset = tf.data.Dataset.from_generator(lambda: rows, output_signature=specs)
    assert triples(pairs_from_dataset(dataset)) == EXPECTED


def test_labels_may_be_absent():
    pairs = pairs_from_dataset(slices((PREMISES, HYPOTHESES)), labelled=False)
    assert triples(pairs) == list(zip(PREMISES, HYPOTHESES, [None] * 3, strict=True))


def test_unusable_datasets_are_explained():
    for dataset, message in [
        (slices(COLUMNS).repeat(), "never ends"),
        (slices(PREMISES), "expected dicts"),
        (slices((IDS, IDS, IDS)), "no text"),
        (slices((PREMISES, HYPOTHESES, ["neutral", "neutral", "nuetral"])), "row 3.*nuetral"),
    ]:
        with pytest.raises(InputError, match=f"mine.*{message}"):
            pairs_from_dataset(dataset, "mine")


@pytest.mark.parametrize(
    ("name", "corpus", "splits"),
    [
        ("snli", "snli_1.0", {"train": "train", "validation": "dev", "test": "test"}),
        (
            "multi_nli",
            "multinli_1.0",
            {
                "train": "train",
                "validation_matched": "dev_matched",
                "validation_mismatched": "dev_mismatched",
            },
        ),
    ],
)
def test_stock_builder_runs_on_our_download(
    name, corpus, splits, mirror, monkeypatch, capsys, caplog, tmp_path
):
    content = zipped(corpus_members(corpus, {stem: corpus_rows(stem) for stem in splits.values()}))
    mirror.files[f"{corpus}.zip"] = content
    with pytest.raises(InputError, match="SHA-256"):
        load_tfds(name, "train")

    builder = tfds.builder_cls(name)
    ((url, official),) = builder.url_infos.items()
    ours = type(official)(type(official.size)(len(content)), sha256(content), official.filename)
    monkeypatch.setattr(builder, "url_infos", {url: ours})
    for split, stem in splits.items():
        rows = [row for row in corpus_rows(stem) if row["gold_label"] != "-"]
        expected = [(row["sentence1"], row["sentence2"], n % 3) for n, row in enumerate(rows)]
        assert sorted(triples(load_tfds(name, split))) == sorted(expected)
    part = load_tfds(name, "train[:4]")
    assert len(part) + part.unlabelled == 4
    with pytest.raises(InputError, match="cannot take"):
        load_tfds(name, "train[oops")
    assert len(mirror.asked) == 2
    assert (tmp_path / "tfds" / name).is_dir()
    assert not capsys.readouterr().out and not caplog.text


@pytest.mark.parametrize("folder", ["gs://bucket/tfds", "~/tfds"])
def test_tfds_gets_its_folder_as_written(folder, monkeypatch, tmp_path):
    given = []

    def builder(data_dir):  # In place of TFDS, so that no bucket is asked.
        given.append(data_dir)
        raise ImportError("no such file system")

    monkeypatch.setattr(tfds, "builder_cls", lambda name: builder)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TFDS_DATA_DIR", folder)
    with pytest.raises(InputError, match="TFDS_DATA_DIR.*no such file system"):
        load_tfds("snli", "train")
    assert given == [folder.replace("~", str(tmp_path))]


@pytest.mark.parametrize(
    ("name", "split", "message"),
    [
        ("mnist", "train", "snli or multi_nli"),
        ("multi_nli", "validation", "validation_matched"),
        ("multi_nli", "train", "multinli_1.0.zip yourself and put it in"),
    ],
)
def test_what_cannot_be_loaded_is_explained(name, split, message):
    with pytest.raises(InputError, match=message):
        load_tfds(name, split)
