"""Fits the weights that tell whether a reader keeps a spoken task as worded, and writes core/jobs/tasks/clarity.toml.

    python tests/checks/task_weights/fit_clarity.py FOLDER [MODEL]

FOLDER has checkouts of the repositories that wordings.jsonl names, each under OWNER/NAME as on GitHub. That file has a
checksum for each line that `extract-tasks` considered in a call, by what a language model made of it with the talk
around it: `kept`, `misleading` or otherwise `dropped`. A line that has changed since has no label, and is left out.
"""

import json
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fitting import regression, run_cached

from llmkit import Engine, ExtractTasks, read_document
from llmkit.core.jobs.tasks import clarity, listing, weighing

# A line that names the wrong thing does more harm than one that is only vague or idle.
COUNTS = {"kept": 1, "dropped": 1, "misleading": 2}
FOLDS = 10


@dataclass
class Row:
    signs: dict
    is_task: bool
    count: int


def checksum(task):
    return zlib.crc32(f"{task.at} {task.task}".encode())


def rows(engine, document, labels):
    result = []

    def recording(engine, task, candidate, strictness):
        label = next((name for name in COUNTS if checksum(task) in labels[name]), None)
        is_doubted = clarity.is_no_work_for_later(task.task, candidate) or clarity.is_pieced_together(task, candidate)
        if label and not is_doubted:
            signs = yield from clarity.clarity_signs(engine, task, candidate)
            result.append(Row(signs, label == "kept", COUNTS[label]))
        return task.confidence

    listing.spoken_confidence = recording
    run_cached(engine, ExtractTasks().steps(engine, document))
    return result


def features(found):
    return np.array([list(row.signs.values()) for row in found], float)


def fitted(calls):
    found = [row for call in calls for row in call]
    return regression(features(found), found, penalty=2)


def listed_in_cross_validation(calls):
    for fold in range(FOLDS):
        weights = fitted([call for number, call in enumerate(calls) if number % FOLDS != fold])
        held_out = [row for call in calls[fold::FOLDS] for row in call]
        yield from (row for row, log_odds in zip(held_out, features(held_out) @ weights, strict=True) if log_odds >= 0)


def main(folder, model="smollm2-1.7b"):
    labelled = map(json.loads, Path(__file__).with_name("wordings.jsonl").read_text().splitlines())
    with Engine(model) as engine:
        calls = [rows(engine, read_document(Path(folder, labels["meeting"])), labels) for labels in labelled]
    found, listed = [row for call in calls for row in call], list(listed_in_cross_validation(calls))
    print(f"{len(found)} lines of {len(calls)} calls, of which {sum(row.is_task for row in found)} are kept")
    print(f"cross-validation lists {len(listed)}, of which {sum(row.is_task for row in listed)} are kept")
    heading = (
        "# What each sign adds to the log-odds that a reader keeps a line. Written by task_weights/fit_clarity.py."
    )
    table = [f"{name} = {weight:.2f}" for name, weight in zip(found[0].signs, fitted(calls), strict=True)]
    weighing.CLARITY_FILE.write_text("\n".join([heading, *table]) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
