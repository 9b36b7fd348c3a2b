"""Rows come from the cache folder only while they are what reading them again would give."""

import pytest

from cu2cl.rules.load import load_rules
from cu2cl.rules.remembered import remembered


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CU2CL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_file_is_read_once_for_each_content(tmp_path):
    path, reads = tmp_path / "rows.toml", []

    def read(paths):
        reads.append(paths[0].read_text())
        return reads[-1]

    for text in ("one", "one", "two", "one"):
        path.write_text(text)
        assert remembered([path], read)[0] == text
    assert reads == ["one", "two"]


def test_the_table_is_the_same_whatever_the_state_of_the_cache(cache):
    def table():
        loaded = load_rules()
        return loaded.rules, loaded.reserved

    cache.write_text("a file, so it cannot be written")
    uncached = table()
    cache.unlink()
    assert table() == uncached
    [stored] = cache.glob("rules/*/out/*")
    stored.write_bytes(stored.read_bytes()[:1000])
    assert table() == uncached
    assert stored.stat().st_size > 1000
