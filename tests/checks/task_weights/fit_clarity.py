"""Fits the weights that judge a spoken task's wording, and writes them to core/jobs/tasks/clarity.toml.

    python tests/checks/task_weights/fit_clarity.py ZOOM_FOLDER [MODEL]

The labelled tasks of the Zoom calls are worded again. wordings.jsonl has the checksum of each wording, by whether a
language model found it clear. A wording that has changed since has no label, and is left out.
"""

import json
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import corpora
import numpy as np
from fit import overlaps
from fitting import regression

from llmkit import Engine
from llmkit.core.jobs.job import run_steps
from llmkit.core.jobs.tasks import clarity, judge, listing, weighing
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.feedback import Feedback


@dataclass
class Row:
    signs: dict
    is_task: bool
    count: int = 1


def rows(engine, meeting, labels):
    found, result = list(candidates(meeting.document.passages)), []

    def recording(engine, task, candidate, strictness):
        checksum = zlib.crc32(task.task.encode())
        if checksum in labels["clear"] + labels["unclear"]:
            signs = yield from clarity.clarity_signs(engine, task, candidate.phrasing)
            result.append(Row(signs, checksum in labels["clear"]))
        return task.confidence

    listing.spoken_confidence = recording
    spans = [span for action in meeting.actions for span in action]
    tasks = {index: 0.9 for index, each in enumerate(found) if overlaps(each, spans) and not judge.is_ruled_out(each)}
    taking = listing.Listing(engine, meeting.document, found, Feedback.parse(""), None, in_meeting=True)
    run_steps(engine, taking.tasks(tasks))
    return result


def main(zoom, model="smollm2-1.7b"):
    lines = Path(__file__).with_name("wordings.jsonl").read_text().splitlines()
    labels = {row["meeting"]: row for row in map(json.loads, lines)}
    meetings = [each for each in [*corpora.zoom(zoom), *corpora.zoom_in_part(zoom)] if each.name in labels]
    with Engine(model) as engine:
        found = [row for meeting in meetings for row in rows(engine, meeting, labels[meeting.name])]
    weights = regression(np.array([list(row.signs.values()) for row in found], float), found, penalty=1)
    print(f"{len(found)} wordings, of which {sum(row.is_task for row in found)} are clear")
    heading = "# What each sign adds to the log-odds of a clear wording. Written by task_weights/fit_clarity.py."
    table = [f"{name} = {weight:.2f}" for name, weight in zip(found[0].signs, weights, strict=True)]
    weighing.CLARITY_FILE.write_text("\n".join([heading, *table]) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
