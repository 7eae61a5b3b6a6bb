import logging
import os
import zipfile

import numpy as np
import pytest

from kerasnli.errors import InputError
from kerasnli.vectors import selection as vectors
from kerasnli.vectors.selection import first_vectors, load_vectors
from tests.corpora.archives import zipped

pytestmark = pytest.mark.usefixtures("cache_folder")


@pytest.fixture
def path(tmp_path):
    """Each row's first number is its line."""
    words = ["The", "(", "PARIS", "Paris", "the", "the", "Cafe\u0301", ")", "-RRB-", "dog", '"']
    path = tmp_path / "vectors.txt"
    text = "".join(f"{word} {line}.0 0.0\n" for line, word in enumerate(words, 1))
    path.write_text(text, encoding="utf-8")
    return path


def lines(source, words, **settings):
    found = load_vectors(source, dict.fromkeys(words, 1), **settings)
    return list(zip(found.words, found.matrix[:, 0].tolist(), strict=True))


def test_exact_word_wins_and_then_the_first_cased_form(path):
    found = lines(path, ["dog", "the", "absent", "paris", "café"])
    assert found == [("paris", 3), ("the", 5), ("café", 7), ("dog", 10)]


def test_escape_falls_back_to_its_mark(path):
    found = lines(path, ["-lrb-", "(", "-rrb-", "``"])
    assert found == [("(", 2), ("-lrb-", 2), ("-rrb-", 9), ("``", 11)]


def test_frequent_words_are_distinct_and_take_their_exact_row(path):
    found = lines(path, ["dog", "the"], frequent=4)
    assert found == [("(", 2), ("paris", 3), ("the", 5), ("café", 7), ("dog", 10)]
    assert lines(path, [], frequent=1) == [("the", 5)]


def test_first_vectors_keeps_the_spelling(path):
    found = first_vectors(path, 3)
    assert found.words == ["The", "(", "PARIS"]
    assert found.matrix.tolist() == [[1, 0], [2, 0], [3, 0]]


def test_coverage_is_logged_on_every_run(path, caplog):
    caplog.set_level(logging.INFO)
    for _ in range(2):
        load_vectors(path, {"the": 19, "absent": 1})
    assert caplog.text.count("1 of 2 words (50.0%), and 95.0% of tokens") == 2
    assert "WARNING" not in caplog.text


def test_low_coverage_warns(path, caplog):
    assert load_vectors(path, {"rare": 1, "hund": 5}).matrix.shape == (0, 2)
    assert "only 0.0% of the training tokens (it lacks hund, rare)" in caplog.text


@pytest.mark.parametrize(("length", "warns"), [(1, True), (6, False), (50, True)])
def test_lengths_far_from_gloves_warn(length, warns, path, caplog):
    path.write_text(f"a {length * 0.6} {length * 0.8}\n")
    load_vectors(path, {"a": 1})
    assert (f"median length of a vector is {length}," in caplog.text) == warns


def test_same_content_is_not_parsed_again(path, monkeypatch):
    before = lines(path, ["the", "café"])
    monkeypatch.delattr(vectors, "open_rows")
    assert lines(path.rename(path.with_name("moved")), ["café", "the"]) == before


def test_edit_that_keeps_size_and_time_is_seen(path):
    assert lines(path, ["the"]) == [("the", 5)]
    stat = path.stat()
    path.write_bytes(path.read_bytes().replace(b"5.0", b"4.5"))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert lines(path, ["the"]) == [("the", 4.5)]


def test_other_settings_are_not_served_from_the_cache(path):
    assert lines(path, ["dog"]) == [("dog", 10)]
    assert lines(path, ["paris"]) == [("paris", 3)]
    assert lines(path, ["dog"], frequent=1) == [("the", 5), ("dog", 10)]


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "directory"])
def test_damaged_cache_entry_is_rebuilt(damage, path, cache_folder, monkeypatch):
    lines(path, ["dog"])
    (entry,) = (cache_folder / "vectors").iterdir()
    whole = entry.read_bytes()
    flipped = whole.replace(np.float32(10).tobytes(), np.float32(11).tobytes())
    at = whole.index(b"PK\1\2") + 6  # The version of zip that a member needs.
    directory = whole[:at] + b"\xff" + whole[at + 1 :]
    forms = {"empty": b"", "cut": whole[:-40], "flipped": flipped, "directory": directory}
    entry.write_bytes(forms[damage])
    assert lines(path, ["dog"]) == [("dog", 10)]
    monkeypatch.delattr(vectors, "open_rows")
    assert lines(path, ["dog"]) == [("dog", 10)]


def test_unusable_cache_only_warns(path, monkeypatch, caplog):
    monkeypatch.setenv("KERASNLI_CACHE", str(path))
    assert lines(path, ["dog"]) == [("dog", 10)]
    assert "could not cache" in caplog.text


def test_cached_words_are_private_and_can_be_turned_off(path, cache_folder, monkeypatch):
    monkeypatch.setenv("KERASNLI_CACHE_MB", "0")
    assert lines(path, ["dog"]) == [("dog", 10)]
    assert not list(cache_folder.glob("vectors/*"))
    monkeypatch.delenv("KERASNLI_CACHE_MB")
    lines(path, ["dog"])
    (entry,) = cache_folder.glob("vectors/*")
    assert entry.parent.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("old", "new"), [(b"a 0.5", b"a 0.6"), (b"d.txt", b"d.tXt")])
def test_damaged_download_is_fetched_again(old, new, mirror, cache_folder):
    content = zipped({"glove.6B.50d.txt": "a 0.5"}, zipfile.ZIP_STORED)
    mirror.files["glove.6B.zip"] = content
    load_vectors("glove.6B.50d", {"a": 1})
    (cache_folder / "downloads" / "glove.6B.zip").write_bytes(new.join(content.rsplit(old, 1)))
    assert load_vectors("glove.6B.50d", {"a": 1}).matrix.tolist() == [[0.5]]
    assert len(mirror.asked) == 2


def test_names_share_one_download(mirror):
    members = {f"glove.6B.{width}d.txt": "a" + " 0.5" * width for width in (50, 100, 200, 300)}
    mirror.files["glove.6B.zip"] = zipped(members)
    assert load_vectors("glove.6B.100d", {"a": 1}).matrix.shape == (1, 100)
    assert load_vectors("glove.6B.50d", {"a": 1}).matrix.shape == (1, 50)
    assert len(mirror.asked) == 1


def test_name_without_a_network_says_what_to_fetch():
    with pytest.raises(InputError, match=r"stanford.edu/data/glove.840B.300d.zip .* --vectors "):
        load_vectors("glove.840B.300d", {"a": 1})


def test_mistakes_in_the_arguments_are_named(path):
    with pytest.raises(InputError, match="glove.7B does not exist.*glove.6B.50d"):
        load_vectors("glove.7B", {})
    with pytest.raises(InputError, match="not a regular file"):
        load_vectors(path.parent, {})
    with pytest.raises(InputError, match="not -1"):
        load_vectors(path, {}, frequent=-1)
    with pytest.raises(InputError, match="not 0"):
        first_vectors(path, 0)


def test_real_glove_rows_agree_with_numpy(real_data, caplog):
    path = real_data / "vectors" / "glove.6B.100d.head.txt"
    expected = np.loadtxt(path, np.float32, None, usecols=range(1, 101), encoding="utf-8")
    np.testing.assert_array_equal(load_vectors(path, {"the": 1}, frequent=300).matrix, expected)
    assert not caplog.text
