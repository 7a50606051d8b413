"""Short messages with one label each: the requests of Snips, and the bank topics of Banking77."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.samples.drawing import at_random, balanced, files
from corpora.clones import Clones

_EXAMPLES_A_LABEL = 10


class Labelled(NamedTuple):
    text: str
    label: str


@dataclass(frozen=True)
class Intents:
    read: Callable[[Clones, str], Iterator[Labelled]]
    """It is told which part of the data set to read."""
    test_part: str

    def labels(self, clones: Clones) -> list[str]:
        return sorted({row.label for row in self.read(clones, self.test_part)})

    def sample(self, clones: Clones, count: int) -> list[Labelled]:
        return balanced(self._by_label(clones, self.test_part), count)

    def examples(self, clones: Clones) -> list[Labelled]:
        """From the training part. It repeats a few test rows, which would give their answers away."""
        tested = {row.text.lower() for row in self.read(clones, self.test_part)}
        groups = ([row for row in rows if row.text.lower() not in tested] for rows in self._by_label(clones, "train"))
        return [row for rows in groups for row in at_random(rows, _EXAMPLES_A_LABEL)]

    def _by_label(self, clones: Clones, part: str) -> list[list[Labelled]]:
        groups: dict[str, list[Labelled]] = {}
        for row in self.read(clones, part):
            groups.setdefault(row.label, []).append(row)
        return list(groups.values())


def _snips(clones: Clones, part: str) -> Iterator[Labelled]:
    for folder in files(clones.path("sonos/nlu-benchmark"), "2017-06-custom-intent-engines/*/"):
        label = " ".join(re.findall("[A-Z][a-z]+", folder.name)).lower()
        # One of the training files is not valid UTF-8.
        content = (folder / f"{part}_{folder.name}.json").read_text(encoding="utf-8", errors="replace")
        for request in json.loads(content)[folder.name]:
            yield Labelled(" ".join("".join(piece["text"] for piece in request["data"]).split()), label)


def _banking77(clones: Clones, part: str) -> Iterator[Labelled]:
    path = clones.path("PolyAI-LDN/task-specific-datasets") / "banking_data" / f"{part}.csv"
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            yield Labelled(row["text"].strip(), row["category"].replace("_", " ").lower())


REQUESTS = Intents(_snips, "validate")
BANK_TOPICS = Intents(_banking77, "test")
