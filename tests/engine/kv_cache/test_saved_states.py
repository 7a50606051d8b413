import os
import stat

import pytest

from llmkit import Engine, EngineOptions, Sampling
from support import tiny

SYSTEM = "Answer as a lighthouse keeper would, in few words, and never mention the weather."


def cached(model, system=SYSTEM, *args, **options):
    with Engine(model, *args, **options) as engine:
        return engine.generate("SECRET", system=system, sampling=Sampling(max_tokens=1)).cached_tokens


@pytest.fixture
def entry(tiny_model, home):
    assert cached(tiny_model) == 0
    (path,) = (home / "cache" / "states").iterdir()
    return path


def test_an_entry_is_private_and_holds_nothing_of_the_input(entry):
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600
    ids = b"".join(bytes([letter, 0, 0, 0]) for letter in b"keeper")
    assert ids in entry.read_bytes()
    assert b"S\0\0\0E\0\0\0" not in entry.read_bytes()


@pytest.mark.parametrize("damage", [lambda d: d[:-1], lambda d: d[:9], lambda d: b"", lambda d: d[:-99] + bytes(99)])
def test_a_damaged_entry_is_computed_again(tiny_model, entry, damage):
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached(tiny_model) == 0 < cached(tiny_model)


def test_an_entry_serves_only_the_same_model_and_cache_types(tmp_path):
    model = tiny.write_model(tmp_path / "m.gguf")
    assert cached(model) == 0 < cached(model)
    assert cached(model, SYSTEM, EngineOptions(cache_type_k="q8_0")) == 0
    assert cached(model, cache=False) == 0
    os.utime(model, (1, 1))
    assert cached(model) == 0


def test_the_store_stays_within_its_size(tiny_model, home, monkeypatch):
    monkeypatch.setenv("LLMKIT_CACHE_MB", "1")
    for number in range(6):
        cached(tiny_model, f"{number} {SYSTEM * 4}")
    assert 2**19 < sum(path.stat().st_size for path in (home / "cache" / "states").iterdir()) <= 2**20
    assert cached(tiny_model, f"5 {SYSTEM * 4}") > 0
