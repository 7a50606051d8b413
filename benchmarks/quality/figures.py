"""Figures and their standard errors.

Each figure is a ratio of two sums over the rows, such as the wrong words over all words. The errors within one row go
together, so the standard error comes from how the rows differ, and not from the number of words.
"""

import math
from collections.abc import Iterable, Set
from dataclasses import dataclass
from statistics import fmean

Counts = tuple[float, float]
"""What one row adds above the fraction's line, and what it adds below."""


@dataclass(frozen=True)
class Figure:
    value: float
    error: float | None
    """One row cannot show it."""
    digits: int = 2

    def __str__(self) -> str:
        return f"{self.value:.{self.digits}f}" + ("" if self.error is None else f" ± {self.error:.{self.digits}f}")


Figures = dict[str, Figure | None]
"""By name. None stands for a figure of which the sample has no case."""


def ratio(rows: Iterable[Counts], digits: int = 2) -> Figure | None:
    return mean_ratio([list(rows)], digits)


def share(rows: Iterable[bool]) -> Figure | None:
    return ratio((is_so, 1) for is_so in rows)


def f1_counts(found: Set[object], wanted: Set[object]) -> Counts:
    """The ratio of these counts is the F1."""
    return 2 * len(found & wanted), len(found) + len(wanted)


def mean_ratio(columns: Iterable[list[Counts]], digits: int = 2) -> Figure | None:
    """The mean of several ratios over the same rows, with its error by the delta method."""
    values, pulls = [], []
    for column in columns:
        if total := sum(below for _, below in column):
            values.append(sum(above for above, _ in column) / total)
            # A row's pull is how far it moves the ratio.
            pulls.append([(above - values[-1] * below) / total for above, below in column])
    if not values:
        return None
    count, squares = len(pulls[0]), sum(fmean(row) ** 2 for row in zip(*pulls, strict=True))
    return Figure(fmean(values), math.sqrt(squares * count / (count - 1)) if count > 1 else None, digits)


def in_words(figures: Figures) -> str:
    return "; ".join(f"{name} {figure or '(no case)'}" for name, figure in figures.items())
