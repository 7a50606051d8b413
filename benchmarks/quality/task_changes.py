"""Whether `extract-tasks` follows a task that is later called off, moved or handed over.

A language model wrote and labelled the rows of task_changes.jsonl. Each has a text and its tasks. A task has a `key`
word by which it is found, its `fate`, its final `owner` and `day`, and for a limited one a word of that `limit`.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import llmkit
from benchmarks.quality.benchmark import Benchmark, Trial
from benchmarks.quality.figures import Counts, Figures, ratio
from benchmarks.samples.drawing import at_random
from corpora.clones import Clones

_ON_HOLD = re.compile(r"\(.*\b(?:hold|wait|pause|until|yet|not|don't)\b", re.IGNORECASE)


def is_followed(wanted: Mapping[str, Any], listed: Sequence[llmkit.Task]) -> bool:
    found = [task for task in listed if _has(task.task, wanted["key"])]
    match wanted["fate"]:
        case "off" | "done":
            return not found
        case "hold":
            return all(_ON_HOLD.search(task.task) for task in found)
        case "limited":
            return any(_has(task.task, wanted["limit"]) for task in found)
        case "moved":
            return bool(found) and all(_has(task.due, wanted["day"]) for task in found)
        case "handed":
            return bool(found) and all(_has(task.owner, wanted["owner"]) for task in found)
    return any(_has(task.owner, wanted["owner"]) and _has(f"{task.task} {task.due}", wanted["day"]) for task in found)


def _has(text: str | None, word: str | None) -> bool:
    return (word or "").lower() in (text or "").lower()


def _sample(_: Clones, count: int) -> list[dict[str, Any]]:
    return at_random(map(json.loads, Path(__file__).with_suffix(".jsonl").read_bytes().splitlines()), count)


def _measure(trial: Trial, rows: Sequence[dict[str, Any]]) -> Figures:
    changed: list[Counts] = []
    unchanged: list[Counts] = []
    for listed, row in zip(trial.results(llmkit.ExtractTasks(), (row["text"] for row in rows)), rows, strict=True):
        for counts, stays in ((changed, False), (unchanged, True)):
            tasks = [task for task in row["tasks"] if (task["fate"] == "stays") == stays]
            counts.append((sum(listed is not None and is_followed(task, listed) for task in tasks), len(tasks)))
    return {"changes followed": ratio(changed), "unchanged tasks right": ratio(unchanged)}


BENCHMARKS = [
    Benchmark(
        "tasks-changes",
        "`extract-tasks`",
        "short texts in which a task may change later (model-written and model-labelled)",
        sample=_sample,
        rows=150,
        measure=_measure,
    )
]
