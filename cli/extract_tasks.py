"""`llmkit extract-tasks`: the action items in notes, mail and transcripts."""

from dataclasses import asdict, replace
from datetime import date
from typing import Annotated, Literal

from typer import Option

import llmkit
from llmkit.cli.batch import Batch
from llmkit.cli.feedback import FeedbackOption, read_feedback
from llmkit.cli.results import View
from llmkit.cli.sources import Sources

Format = Literal["text", "markdown", "todotxt"]
_LIKELY = 0.5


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
    job = llmkit.ExtractTasks(feedback=read_feedback(feedback), today=day, owner=owner, unsure=unsure)
    inputs = sources.inputs()
    view: View[tuple[llmkit.Task, ...]] = View(
        lambda tasks: {"tasks": list(map(asdict, tasks))},
        lambda tasks: _listed(tasks, form, "; " if form == "text" and (sources.lines or sources.jsonl) else "\n"),
        # In todo.txt every line is a task, so there a file is named on each of its lines.
        named={"text": None, "markdown": _under_heading, "todotxt": _with_source}[form],
        is_list=form == "todotxt" or (form == "markdown" and not sources.csv),
        options={"--format": form if sources.csv and not batch.json else ""},
    )
    batch.run(job, inputs, view)


def _listed(tasks: "tuple[llmkit.Task, ...]", form: Format, separator: str) -> str:
    if form != "markdown" or not any(task.speaker or isinstance(task.at, str) for task in tasks):
        return separator.join(_line(task, form) for task in tasks)
    by_owner: dict[str | None, list[str]] = {}
    for task in sorted(tasks, key=lambda task: task.owner is None):
        place = task.at if isinstance(task.at, str) else f"line {task.at}"
        by_owner.setdefault(task.owner, []).append(_line(replace(task, owner=None), form, place))
    return "\n\n".join("\n".join([f"### {owner or 'No owner'}", *lines]) for owner, lines in by_owner.items())


def _line(task: "llmkit.Task", form: Format, place: str | None = None) -> str:
    is_unsure = task.confidence < _LIKELY
    if form == "todotxt":
        owner = task.owner and "owner:" + "_".join(task.owner.split())
        due_tag = f"due:{task.due_date}" if task.due_date else None
        return " ".join(filter(None, [task.task, owner, due_tag, "unsure:yes" if is_unsure else None]))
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
    return "".join(f"{line} source:{name.replace(' ', '%20')}\n" for line in text.splitlines())
