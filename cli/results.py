"""Running a job over its inputs, and printing each outcome in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import typer

import llmkit
from llmkit.cli import output
from llmkit.cli.options import Reporting
from llmkit.cli.records import Record
from llmkit.cli.stdin import ReadAhead

T = TypeVar("T")
Outcome: TypeAlias = tuple[Record, T | llmkit.LlmkitError]


@dataclass(frozen=True)
class Inputs:
    records: Iterable[Record]
    many: bool = False
    """Whether a failure is one record among others, rather than the end of the command."""
    by_line: bool = False


@dataclass(frozen=True)
class View(Generic[T]):
    """How a job's result is shown."""

    fields: Callable[[T], Mapping[str, Any]]
    plain: Callable[[T], str | None]
    fault: Callable[[T], llmkit.LlmkitError | None] = lambda result: None
    """What is wrong with a result that is shown all the same."""
    named: Callable[[str, str], str] | None = None
    """The plain text with its file's name, where there are several files."""
    paint: Callable[[str], str] = str
    """The plain text in colour, for a terminal."""


def outcomes(job: "llmkit.Job[T]", engine: "llmkit.Engine", inputs: Inputs) -> Iterator[Outcome[T]]:
    pending: deque[Record] = deque()

    def texts() -> Iterator[str | llmkit.Document | llmkit.LlmkitError]:
        for record in inputs.records:
            pending.append(record)
            yield record.text

    ready = inputs.records.ready if isinstance(inputs.records, ReadAhead) else lambda: True
    with closing(job.run_many(engine, texts(), ready=ready)) as results:
        for outcome in results:
            yield pending.popleft(), outcome


def print_all(results: Iterable[Outcome[T]], inputs: Inputs, view: View[T], reporting: Reporting) -> None:
    failed = False
    for position, (record, outcome) in enumerate(results):
        if isinstance(outcome, llmkit.LlmkitError):
            if not inputs.many:
                raise outcome
            error: llmkit.LlmkitError | None = outcome
        else:
            error = view.fault(outcome)
        if reporting.json:
            fields = {} if isinstance(outcome, llmkit.LlmkitError) else view.fields(outcome)
            output.write_json(_as_record(record, fields, error))
        else:
            text = None if isinstance(outcome, llmkit.LlmkitError) else view.plain(outcome)
            _print_plain(record, text, inputs, view, first=not position)
        if error and not inputs.many:
            raise error
        if error and not reporting.json:
            output.complain(_named(record, error, inputs))
        failed = failed or bool(error)
    if failed:
        raise typer.Exit(1)


def _as_record(record: Record, fields: Mapping[str, Any], error: llmkit.LlmkitError | None) -> dict[str, Any]:
    values = {"id": record.id, **fields}
    if error:
        values["error"] = {"code": error.code, "message": str(error)}
    for name, value in record.kept.items():
        values.setdefault(f"input_{name}" if name in values and name != "id" else name, value)
    return values


def _print_plain(record: Record, text: str | None, inputs: Inputs, view: View[T], *, first: bool) -> None:
    if inputs.by_line:  # A line even for a failure, so that the lines still match the inputs.
        shown = output.one_line(text or "") + "\n"
    elif text is None:
        shown = ""
    elif inputs.many and view.named:
        shown = view.named(record.id, text)
    else:
        header = ("" if first else "\n") + f"==> {record.id} <==\n"
        shown = header * inputs.many + text + "\n" * (text[-1:] not in ("", "\n"))
    output.write(shown, view.paint)


def _named(record: Record, error: llmkit.LlmkitError, inputs: Inputs) -> str:
    if not inputs.by_line:
        return str(error) if str(record.id) in str(error) else f"{record.id}: {error}"
    return str(error) if f"line {record.id} " in str(error) else f"input {record.id}: {error}"
