"""`extract-tasks`, on mail, meetings and calls."""

from collections.abc import Iterable, Sequence
from typing import Any

import llmkit
from benchmarks.quality.benchmark import Benchmark, Trial
from benchmarks.quality.figures import Counts, Figures, ratio, share
from benchmarks.samples.tasks import Call, Judged, calls, excerpts, mail, meetings
from corpora.ami import Meeting, Span

_LEAST_COSINE = 0.45
# Without a limit, a quote of the whole meeting would find every action.
_QUOTE_CHARACTERS = 400

Vector = Iterable[float]


def states(task: llmkit.Task, action: Iterable[Span]) -> bool:
    """Whether the task's quote overlaps one of the utterances that the annotators linked to the action."""
    start = task.spans[0][0]
    end = min(task.spans[-1][1], start + _QUOTE_CHARACTERS)
    return any(start < last and first < end for first, last in action)


def matched_items(tasks: Iterable[Vector], items: Sequence[Vector]) -> int:
    """A task can match only its nearest item, and an item counts once. The vectors have the length 1."""
    matched = set()
    for task in tasks:
        cosines = [sum(ours * theirs for ours, theirs in zip(task, item, strict=True)) for item in items]
        if max(cosines) >= _LEAST_COSINE:
            matched.add(cosines.index(max(cosines)))
    return len(matched)


def _accuracy(verdicts: Iterable[object], rows: Sequence[Judged]) -> Figures:
    return {"accuracy": share(verdict == row.has_task for verdict, row in zip(verdicts, rows, strict=True))}


def _any_task(trial: Trial, rows: Sequence[Judged]) -> Figures:
    lists = trial.results(llmkit.ExtractTasks(), (row.text for row in rows))
    return _accuracy((None if tasks is None else bool(tasks) for tasks in lists), rows)


def _any_task_plainly(trial: Trial, rows: Sequence[Judged]) -> Figures:
    question = "Is the reader of this sentence asked to do something, or invited to meet?"
    return _accuracy(trial.plain_answers(question, {"type": "boolean"}, (row.text for row in rows)), rows)


def _both_ways(listed: list[Counts], found: list[Counts]) -> Figures:
    """The counts are named too, because so few actions make any share rough."""

    def of(counts: list[Counts]) -> str:
        return f"{sum(part for part, _ in counts)} of {sum(whole for _, whole in counts)}"

    return {
        f"listed tasks that are actions ({of(listed)})": ratio(listed),
        f"actions found ({of(found)})": ratio(found),
    }


def _meetings(trial: Trial, rows: Sequence[Meeting]) -> Figures:
    listed: list[Counts] = []
    found: list[Counts] = []
    for result, row in zip(trial.results(llmkit.ExtractTasks(), (row.text for row in rows)), rows, strict=True):
        tasks = result or ()
        listed.append((sum(any(states(task, action) for action in row.actions) for task in tasks), len(tasks)))
        found.append((sum(any(states(task, action) for task in tasks) for action in row.actions), len(row.actions)))
    return _both_ways(listed, found)


def _calls(trial: Trial, rows: Sequence[Call]) -> Figures:
    listed: list[Counts] = []
    found: list[Counts] = []
    documents = (llmkit.read_document(row.transcript) for row in rows)
    for result, row in zip(trial.results(llmkit.ExtractTasks(), documents), rows, strict=True):
        tasks = [task.task for task in result or ()]
        matches = matched_items(trial.engine.embed(tasks), trial.engine.embed(row.items))
        listed.append((matches, len(tasks)))
        found.append((matches, len(row.items)))
    return _both_ways(listed, found)


BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        "tasks-mail",
        "`extract-tasks`",
        "whether a sentence of email has a task (Parakweet)",
        sample=mail,
        rows=80,
        measure=_any_task,
        plain=_any_task_plainly,
    ),
    Benchmark(
        "tasks-excerpts",
        "`extract-tasks`",
        "whether an excerpt of a meeting has a task (AMI)",
        sample=excerpts,
        rows=24,
        measure=_any_task,
    ),
    Benchmark(
        "tasks-meetings", "`extract-tasks`", "whole design meetings (AMI)", sample=meetings, rows=8, measure=_meetings
    ),
    Benchmark(
        "calls",
        "`extract-tasks`",
        "Zoom calls (ethereum/forkcast), against their published summaries (probably model-labelled)",
        sample=calls,
        rows=8,
        measure=_calls,
    ),
]
