"""`llmkit extract-tasks`: the action items in notes, mail and transcripts."""

import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import date
from typing import Annotated, Literal, TypeAlias

from typer import Option

import llmkit
from llmkit.cli.batch import Batch
from llmkit.cli.feedback import FeedbackOption, read_feedback
from llmkit.cli.results import Outcome, View
from llmkit.cli.sources import Sources

Format = Literal["text", "markdown", "todotxt"]
_Outcomes: TypeAlias = Iterator[Outcome["tuple[llmkit.Task, ...]"]]
_LIKELY = 0.5
# The start of a project, a context or a key. A time of day and a link are left whole.
_FIELD = re.compile(r"(?<!\S)(?:[+@]|[^\W\d][\w-]*:(?!//))(?=\S)")
_LEADING_FIELD = re.compile(r"(?:\([A-Z]\)|x|\d{4}-\d\d-\d\d) ")


def extract_tasks(
    *,
    sources: Sources,
    form: Annotated[Format, Option("--format", help="How tasks are printed without --json.")] = "text",
    today: Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help="The day to count dates from. A mail counts from its own.")
    ] = None,
    owner: Annotated[str | None, Option(metavar="NAME", help="Keep only this person's tasks.")] = None,
    unsure: Annotated[bool, Option("--all", help="List the possible tasks too, and not only the likely ones.")] = False,
    feedback: FeedbackOption = "",
    batch: Batch,
) -> None:
    """List the action items in notes, mail and transcripts.

    \b
    Examples:
      llmkit extract-tasks --text "Priya will send the budget by Friday."
      llmkit extract-tasks meeting.vtt --format markdown
      llmkit extract-tasks inbox/ --format todotxt >> todo.txt
    """
    try:
        day = None if today is None else date.fromisoformat(today)
    except ValueError as error:
        raise llmkit.UsageError(f"--today is '{today}'; write a date as YYYY-MM-DD") from error
    counts = not (batch.quiet or sources.by_line)
    job = llmkit.ExtractTasks(
        feedback=read_feedback(feedback), today=day, owner=owner, unsure=unsure, count_unsure=counts
    )
    inputs = sources.inputs()
    view: View[tuple[llmkit.Task, ...]] = View(
        lambda tasks: {"tasks": list(map(asdict, tasks))},
        lambda tasks: _listed(tasks, form, "; " if form == "text" and (sources.lines or sources.jsonl) else "\n"),
        # In todo.txt every line is a task, so there a file is named on each of its lines.
        named={"text": None, "markdown": _under_heading, "todotxt": _with_source}[form],
        is_list=form == "todotxt" or (form == "markdown" and not sources.csv),
        options={"--format": form if sources.csv and not batch.json else ""},
    )
    batch.run(job, inputs, view, _without_fields if form == "todotxt" and not batch.json else iter)


def _without_fields(outcomes: _Outcomes) -> _Outcomes:
    """What others wrote or said must not become a priority, a project or a date of todo.txt, which has no escape."""
    for record, tasks in outcomes:
        if isinstance(tasks, llmkit.LlmkitError):
            yield record, tasks
            continue
        is_mail = isinstance(record.text, llmkit.Document) and record.text.sections is not None
        yield record, tuple(_defused(each) if is_mail or _is_spoken(each) else each for each in tasks)


def _defused(task: "llmkit.Task") -> "llmkit.Task":
    text = _FIELD.sub(r"\g<0> ", task.task)
    return replace(task, task=f"Task {text}" if _LEADING_FIELD.match(text) else text)


def _is_spoken(task: "llmkit.Task") -> bool:
    return bool(task.speaker) or isinstance(task.at, str)


def _with_keys(text: str, values: dict[str, object]) -> str:
    """A key that the text already has stops being one there, so that no line has it twice."""
    for key, value in values.items():
        if value:
            text = re.sub(rf"(?<!\S){key}:(?=\S)", f"{key}: ", text) + f" {key}:{value}"
    return text


def _listed(tasks: "tuple[llmkit.Task, ...]", form: Format, separator: str) -> str:
    if form != "markdown" or not any(map(_is_spoken, tasks)):
        return separator.join(_line(task, form) for task in tasks)
    by_owner: dict[str | None, list[str]] = {}
    for task in sorted(tasks, key=lambda task: task.owner is None):
        place = task.at if isinstance(task.at, str) else f"line {task.at}"
        by_owner.setdefault(task.owner, []).append(_line(replace(task, owner=None), form, place))
    return "\n\n".join("\n".join([f"### {owner or 'No owner'}", *lines]) for owner, lines in by_owner.items())


def _line(task: "llmkit.Task", form: Format, place: str | None = None) -> str:
    is_unsure = task.confidence < _LIKELY
    if form == "todotxt":
        owner = "_".join((task.owner or "").split())
        text = task.task.replace(f" due:{task.due_date}", "")
        return _with_keys(text, {"owner": owner, "due": task.due_date, "unsure": is_unsure and "yes"})
    due = task.due_date or task.due
    # A day is worth adding beside words such as "by Friday", but neither is said twice.
    if due and (f"due {due}" if task.due_date else str(due)) in task.task:
        due = None
    details = ", ".join(filter(None, [task.owner, due and f"due {due}", place, "unsure" if is_unsure else None]))
    line = f"{task.task} ({details})" if details else task.task
    return f"- [ ] {line}" if form == "markdown" else line


def _under_heading(name: str, text: str) -> str:
    return f"## {name}\n{text}\n\n" if text else ""


def _with_source(name: str, text: str) -> str:
    return "".join(_with_keys(line, {"source": name.replace(" ", "%20")}) + "\n" for line in text.splitlines())
