"""The models that llmkit knows by a short name."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    name: str
    repo: str
    quant: str
    gigabytes: float
    tier: bool = False


@cache
def catalogue() -> tuple[Entry, ...]:
    """Best first."""
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return tuple(Entry(name, **values) for name, values in entries.items())
