"""`llmkit extract-tasks`: the action items in notes, mail and transcripts."""

from dataclasses import asdict
from datetime import date
from typing import Annotated, Literal

from typer import Option

import llmkit
from llmkit.cli.batch import Batch
from llmkit.cli.feedback import FeedbackOption, read_feedback
from llmkit.cli.results import View
from llmkit.cli.sources import Sources

Format = Literal["text", "markdown", "todotxt"]


def extract_tasks(
    *,
    sources: Sources,
    form: Annotated[Format, Option("--format", help="How tasks are printed without --json.")] = "text",
    today: Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help="The day to count dates from. A mail counts from its own.")
    ] = None,
    feedback: FeedbackOption = "",
    batch: Batch,
) -> None:
    """List the action items in notes, mail and transcripts.

    \b
    Examples:
      llmkit extract-tasks --text "Priya will send the budget by Friday."
      llmkit extract-tasks inbox/ --format todotxt >> todo.txt
    """
    try:
        day = None if today is None else date.fromisoformat(today)
    except ValueError as error:
        raise llmkit.UsageError(f"--today is '{today}'; write a date as YYYY-MM-DD") from error
    job = llmkit.ExtractTasks(feedback=read_feedback(feedback), today=day)
    inputs = sources.inputs()
    view: View[tuple[llmkit.Task, ...]] = View(
        lambda tasks: {"tasks": list(map(asdict, tasks))},
        lambda tasks: ("; " if sources.lines or sources.jsonl else "\n").join(_line(task, form) for task in tasks),
        # In todo.txt every line is a task, so there a file is named on each of its lines.
        named={"text": None, "markdown": _under_heading, "todotxt": _with_source}[form],
    )
    batch.run(job, inputs, view)


def _line(task: "llmkit.Task", form: Format) -> str:
    if form == "todotxt":
        owner = task.owner and "owner:" + "_".join(task.owner.split())
        return " ".join(filter(None, [task.task, owner, f"due:{task.due_date}" if task.due_date else ""]))
    due = task.due_date or (task.due if task.due and task.due not in task.task else None)
    details = ", ".join(filter(None, [task.owner, due and f"due {due}"]))
    line = f"{task.task} ({details})" if details else task.task
    return f"- [ ] {line}" if form == "markdown" else line


def _under_heading(name: str, text: str) -> str:
    return f"## {name}\n{text}\n\n" if text else ""


def _with_source(name: str, text: str) -> str:
    return "".join(f"{line} source:{name.replace(' ', '%20')}\n" for line in text.splitlines())
