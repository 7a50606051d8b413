"""Prompts and fallback chat templates, as data files."""

from functools import cache
from pathlib import Path


@cache
def load(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8").removesuffix("\n")
