"""A benchmark's figures, how they compare with a baseline's, and the file that keeps them."""

import json
import math
import statistics
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations_with_replacement
from os import PathLike
from pathlib import Path
from typing import Any

from llmkit.core.errors import InputError
from llmkit.core.files import read_versioned, write_atomically

FORMAT = 1
OVERALL = "overall"
_STANDARD_ERRORS = 2.5
_USUAL_DEVIATION, _USUAL_SAMPLES = 0.08, 2
_LEAST_SECONDS = 0.03  # A smaller difference can come from the operating system's scheduling alone.


@dataclass(frozen=True)
class Measurement:
    name: str
    unit: str
    samples: tuple[float, ...]
    reference_seconds: tuple[float, ...] = ()
    """What the reference load took around each sample. Memory has none."""
    change: float | None = None
    """Against the baseline and corrected for the machine: 0.3 is 30% more time, or memory."""
    regressed: bool = False

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def spread(self) -> float:
        """The median deviation from the median, as a share of it."""
        return statistics.median(abs(sample - self.median) for sample in self.samples) / self.median

    def compared(self, baseline: "Measurement", tolerance: float) -> tuple[float, bool]:
        """The change, and whether it is beyond both the tolerance and the noise."""
        (now, error), (then, old_error) = self._cost(), baseline._cost()
        change = math.exp(now - then) - 1
        is_noticeable = self.unit != "s" or self.median * change / (1 + change) > _LEAST_SECONDS
        noise = _STANDARD_ERRORS * math.hypot(error, old_error)
        # One of many workloads may well be high by chance, so it must exceed the tolerance by the whole noise.
        least = max(math.log1p(tolerance), noise) if self.name == OVERALL else math.log1p(tolerance) + noise
        return change, now - then > least and is_noticeable

    def _cost(self) -> tuple[float, float]:
        """The logarithm of the time for the work, in reference loads, and its standard error."""
        costs = [-math.log(sample) if self.unit == "tokens/s" else math.log(sample) for sample in self.samples]
        if self.reference_seconds:
            costs = [cost - math.log(seconds) for cost, seconds in zip(costs, self.reference_seconds, strict=False)]
        # Hodges and Lehmann's estimate ignores an outlier as the median does, and is nearly as exact as the mean.
        middle = statistics.median((a + b) / 2 for a, b in combinations_with_replacement(costs, 2))
        if not self.reference_seconds:
            return middle, 0.0
        # A few samples can agree by luck, so their spread is mixed with the usual one.
        squares = len(costs) * statistics.pvariance(costs) + _USUAL_SAMPLES * _USUAL_DEVIATION**2
        return middle, math.sqrt(squares / (len(costs) - 1 + _USUAL_SAMPLES) / len(costs))


@dataclass(frozen=True)
class Benchmark:
    model: Mapping[str, Any]
    system: Mapping[str, Any]
    params: Mapping[str, Any]
    smoke: bool
    results: tuple[Measurement, ...]
    faults: tuple[str, ...] = ()
    """What was wrong with the model's output."""

    @property
    def regressions(self) -> list[Measurement]:
        return [result for result in self.results if result.regressed]

    def as_dict(self) -> dict[str, Any]:
        results = [asdict(result) | {"median": result.median, "spread": result.spread} for result in self.results]
        return {"format": FORMAT, **asdict(self), "results": results}

    def save(self, path: str | PathLike[str]) -> None:
        write_atomically(Path(path), json.dumps(self.as_dict(), indent=1).encode() + b"\n")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Benchmark":
        cure = "make one with: llmkit bench --save FILE"
        record = read_versioned(Path(path), FORMAT, cure)
        try:
            results = tuple(
                Measurement(r["name"], r["unit"], tuple(r["samples"]), tuple(r["reference_seconds"]))
                for r in record["results"]
            )
            for result in results:
                result._cost()
            model = {**record["model"], "name": record["model"]["name"], "fingerprint": record["model"]["fingerprint"]}
            return cls(model, dict(record["system"]), dict(record["params"]), record["smoke"], results)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole baseline ({error!r}); {cure}") from error
