"""GBNF grammars, as data files."""

from functools import cache
from pathlib import Path


@cache
def load(name: str) -> str:
    return Path(__file__).with_name(f"{name}.gbnf").read_text(encoding="utf-8")


def is_own(source: str) -> bool:
    return any(source == load(path.stem) for path in Path(__file__).parent.glob("*.gbnf"))
