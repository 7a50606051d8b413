"""The fitted weights, which turn a sentence's signs into a probability."""

import math
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.toml")
MINUTES = "minutes"
MINUTES_FILE = Path(__file__).with_name("minutes.toml")
MODEL = "model"
"""The name of the weight of the model's evidence, in each table."""


@cache
def weights() -> Mapping[str, Mapping[str, float]]:
    tables, minutes = (tomllib.loads(file.read_text(encoding="utf-8")) for file in (WEIGHTS_FILE, MINUTES_FILE))
    return tables | {MINUTES: minutes}


def weighed(table: str, signs: Mapping[str, float]) -> float:
    """The log-odds that the signs add up to."""
    return sum(weights()[table].get(name, 0) * value for name, value in signs.items())


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
