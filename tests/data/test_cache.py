import os
import stat

import numpy as np
import pytest

import kerasnli
from kerasnli.errors import InputError
from kerasnli.storage.cache import Cache
from tests import support


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KERASNLI_CACHE", str(tmp_path))
    return tmp_path


def entries(cache):
    return sorted(path.stem for path in cache.rglob("*.npz"))


def test_the_entries_that_were_used_longest_ago_go_first(cache, monkeypatch):
    monkeypatch.setenv("KERASNLI_CACHE_MB", "1")
    for age, key in enumerate("ab"):
        Cache("kind").get(key, lambda: {"x": np.zeros(400_000, np.int8)})
        os.utime(cache / "kind" / f"{key}.npz", (age, age))
    assert Cache("kind").get("a", pytest.fail)["x"].size == 400_000
    Cache("kind").get("c", lambda: {"x": np.zeros(400_000, np.int8)})
    assert Cache("kind").get("huge", lambda: {"x": np.zeros(2_000_000, np.int8)})["x"].size
    assert entries(cache) == ["a", "c"]


def test_only_training_caches_and_only_for_its_user_unless_turned_off(cache, monkeypatch):
    config, rows = support.tiny_config("bow"), [(f"a {n}", "b", n % 3) for n in range(1100)]
    monkeypatch.setenv("KERASNLI_CACHE_MB", "0")
    data = kerasnli.prepare(config, rows, rows[:3])
    monkeypatch.delenv("KERASNLI_CACHE_MB")
    data.preprocessor.encode(data.train.corpus.pairs)
    assert not entries(cache)

    kerasnli.prepare(config, rows, rows[:3])
    (entry,) = cache.rglob("*.npz")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry.parent, entry)] == [0o700, 0o600]
    monkeypatch.setenv("KERASNLI_CACHE_MB", "lots")
    with pytest.raises(InputError, match="KERASNLI_CACHE_MB must be a whole number"):
        kerasnli.prepare(config, rows, rows[:3])


def test_a_job_that_is_larger_than_the_cache_finds_its_first_entries_again(cache, monkeypatch):
    monkeypatch.setenv("KERASNLI_CACHE_MB", "1")
    made = []
    for job in (Cache("kind") for _ in range(3)):
        for key in "abcde":
            job.get(key, lambda key=key: made.append(key) or {"x": np.zeros(300_000, np.int8)})
    assert "".join(made) == "abcde" + "de" * 2
