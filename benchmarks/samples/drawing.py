"""Drawing rows, the same ones on every machine and in every run."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from benchmarks.command_line import BenchmarkError

Row = TypeVar("Row")
_SEED = 1


def shuffled(rows: Iterable[Row]) -> list[Row]:
    mixed = list(rows)
    random.Random(_SEED).shuffle(mixed)
    return mixed


def at_random(rows: Iterable[Row], count: int) -> list[Row]:
    """A larger sample holds every row of a smaller one."""
    return shuffled(rows)[:count]


def balanced(groups: Iterable[Sequence[Row]], count: int) -> list[Row]:
    """Rows at random from each group in turn. They stay in their groups, so that `evenly` keeps the balance."""
    mixed = [shuffled(group) for group in shuffled(groups)]
    turns = sorted((turn, number) for number, group in enumerate(mixed) for turn in range(len(group)))
    return [mixed[number][turn] for turn, number in sorted(turns[:count], key=lambda place: place[1])]


def evenly(rows: Sequence[Row], count: int) -> list[Row]:
    count = min(count, len(rows))
    return [rows[step * len(rows) // count] for step in range(count)]


def files(folder: Path, pattern: str) -> list[Path]:
    """Sorted, because file systems list a folder in different orders."""
    if not (paths := sorted(folder.glob(pattern))):
        raise BenchmarkError(f"{folder} has no {pattern}; delete that clone, so that it is fetched again")
    return paths
