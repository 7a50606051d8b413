"""How one outcome of a job is written: as JSON, as a table's row, or plainly."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import typer

import llmkit
from llmkit import Record
from llmkit.cli import output
from llmkit.cli.records import Inputs

T = TypeVar("T")
Outcome: TypeAlias = tuple[Record, T | llmkit.LlmkitError]


@dataclass(frozen=True)
class View(Generic[T]):
    fields: Callable[[T], Mapping[str, Any]]
    plain: Callable[[T], str | None]
    fault: Callable[[T], llmkit.LlmkitError | None] = lambda result: None
    """What is wrong with a result that is shown all the same."""
    named: Callable[[str, str], str] | None = None
    """The plain text with its file's name, where there are several files."""
    paint: Callable[[str], str] = str
    """The plain text in colour, for a terminal."""
    columns: Sequence[str] = ()
    """The fields that a table gets, besides `result` and `error`."""
    data_columns: Sequence[str] = ()
    """The members of the field `data` that a table gets."""
    is_list: bool = False
    """Whether its plain text is lines of one list, which stay lines in every form of input."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The flags that change how or where results are written, with their values. A resumed run must keep them."""
    selected: Callable[[Record, T], str] | None = None
    """For a command that passes some of its inputs on, all that is written for one, in place of `plain`."""


class Written(NamedTuple):
    record: Record
    text: str
    error: llmkit.LlmkitError | None


def written(outcome: Outcome[T], inputs: Inputs, view: View[T], *, as_json: bool, first: bool) -> Written:
    record, result = outcome
    error: llmkit.LlmkitError | None
    if isinstance(result, llmkit.LlmkitError):
        if not inputs.many:
            raise result
        fields, text, error = dict[str, Any](), None, result
    else:
        fields, text, error = dict(view.fields(result)), view.plain(result), view.fault(result)
    if as_json:
        return Written(record, output.as_json(_as_record(record, fields, error)) + "\n", error)
    if view.selected:
        return Written(record, "" if isinstance(result, llmkit.LlmkitError) else view.selected(record, result), error)
    if view.is_list and inputs.form.by_line:
        return Written(record, f"{text}\n" if text else "", error)
    if table := inputs.table:
        data = fields.get("data")
        own = [("result", text), *((name, fields.get(name)) for name in view.columns), ("error", error)]
        extracted = [(name, data.get(name) if isinstance(data, Mapping) else None) for name in view.data_columns]
        cells, added = ([record.id], extracted + own) if inputs.is_table_of_files else (record.cells, own + extracted)
        heading = table.heading([name for name, _ in added]) if first else ""
        return Written(record, heading + table.row(cells, [_cell(value) for _, value in added]), error)
    return Written(record, _plain(record, text, inputs, view, first=first), error)


def print_all(results: Iterable[Outcome[T]], inputs: Inputs, view: View[T], *, as_json: bool) -> None:
    failed = False
    for position, outcome in enumerate(results):
        record, text, error = written(outcome, inputs, view, as_json=as_json, first=not position)
        output.write(text, view.paint)
        if error and not inputs.many:
            raise error
        if error and not as_json:
            output.complain(named(record, error, inputs))
        failed = failed or bool(error)
    if failed:
        raise typer.Exit(1)


def error_fields(error: llmkit.LlmkitError) -> dict[str, Any]:
    return {"error": {"code": error.code, "message": str(error)}}


def naming(path: str, error: llmkit.LlmkitError) -> str:
    """The error's message, with the file's name once."""
    return str(error) if path in str(error) else f"{path}: {error}"


def _as_record(record: Record, fields: Mapping[str, Any], error: llmkit.LlmkitError | None) -> dict[str, Any]:
    values = {"id": record.id, **fields, **(error_fields(error) if error else {})}
    for name, value in record.kept.items():
        values.setdefault(f"input_{name}" if name in values and name != "id" else name, value)
    return values


def _cell(value: object) -> str | float:
    if value is None:
        return ""
    if isinstance(value, float):  # The table gives it its own decimal mark.
        return value
    return output.as_json(value) if isinstance(value, bool | list | dict) else str(value)


def _plain(record: Record, text: str | None, inputs: Inputs, view: View[T], *, first: bool) -> str:
    if inputs.form.by_line:  # A line even for a failure, so that the lines still match the inputs.
        return output.one_line(text or "") + "\n"
    if text is None:
        return ""
    if inputs.many and view.named:
        return view.named(record.id, text)
    if text and not text.endswith(("\n", "\r")):
        text += "\n"
    if not inputs.many:
        return text
    return ("" if first else "\n") + f"==> {record.id} <==\n{text}"


def named(record: Record, error: llmkit.LlmkitError, inputs: Inputs) -> str:
    if not inputs.form.by_line:
        return naming(str(record.id), error)
    return str(error) if str(error).startswith(("line ", "row ")) else f"input {record.id}: {error}"
