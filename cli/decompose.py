"""`llmkit decompose`: one task as a few concrete steps."""

from typing import Annotated

from typer import Argument

import llmkit
from llmkit.cli.batch import Batch
from llmkit.cli.feedback import FeedbackOption, read_feedback
from llmkit.cli.records import RecordFormat
from llmkit.cli.results import View
from llmkit.cli.sources import Sources


def decompose(
    *,
    task: Annotated[list[str] | None, Argument(metavar="[TASK]", help="Without it, stdin.")] = None,
    feedback: FeedbackOption = "",
    record_format: RecordFormat,
    batch: Batch,
) -> None:
    """Break a task into three to seven steps.

    \b
    Examples:
      llmkit decompose "Move to a new flat"
      llmkit extract-tasks notes.md | llmkit decompose --lines --json
    """
    text = None if task in (None, [], ["-"]) else " ".join(task or ())
    if text is not None and record_format.by_line:
        raise llmkit.UsageError("--lines, --jsonl and --csv read the tasks from stdin; leave out TASK")
    inputs = Sources(text=text, **record_format.arguments()).inputs()
    view: View[tuple[str, ...]] = View(
        lambda steps: {"steps": steps}, lambda steps: "\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1))
    )
    batch.run(llmkit.Decompose(feedback=read_feedback(feedback)), inputs, view)
