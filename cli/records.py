"""Inputs that come one to a line: plain lines, JSON objects, and the rows of a table."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NoReturn

from typer import Option

import llmkit
from llmkit.cli import output

if TYPE_CHECKING:
    from llmkit.cli.table import Table

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


@dataclass(frozen=True)
class Record:
    id: Any
    text: str | llmkit.Document | llmkit.LlmkitError
    kept: Mapping[str, Any] = field(default_factory=dict)
    cells: Sequence[str] = ()


class UpstreamError(llmkit.InputError):
    """An error record from an earlier command in the pipeline."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        super().__init__(str(error["message"]))
        self.code = str(error["code"])


@dataclass(frozen=True)
class RecordFormat:
    HEADING: ClassVar[str] = "Input"
    lines: Annotated[bool, Option("--lines", help="Each non-empty line is an input.")] = False
    jsonl: Annotated[bool, Option("--jsonl", help='Each line is a JSON object, whose "text" is an input.')] = False
    csv: Annotated[bool, Option("--csv", help="Each row of a table is an input, and gets the result as a column.")] = (
        False
    )
    template: Annotated[
        str | None,
        Option(metavar="TEXT", help="With --jsonl or --csv, build the input from fields: '{subject}: {body}'."),
    ] = None
    keep: Annotated[
        str | None, Option(metavar="A,B", help="With --jsonl or --csv, copy these fields into the JSON.")
    ] = None

    def __post_init__(self) -> None:
        if self.lines + self.jsonl + self.csv > 1:
            raise llmkit.UsageError("--lines, --jsonl and --csv are three ways to read the input; choose one")
        if not (self.jsonl or self.csv) and (self.template, self.keep) != (None, None):
            raise llmkit.UsageError("--template and --keep name fields of records; add --jsonl or --csv")
        if self.template is not None and not any(_PLACEHOLDER.findall(self.template)):
            raise llmkit.UsageError("--template names no field; write one in braces, as in '{subject}: {body}'")

    @property
    def by_line(self) -> bool:
        return self.lines or self.jsonl or self.csv

    def arguments(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(RecordFormat)}

    @cached_property
    def table(self) -> "Table | None":
        if not self.csv:
            return None
        from llmkit.cli.table import Table

        return Table(list(filter(None, _PLACEHOLDER.findall(self.template or "{text}"))))

    def records(self, chunks: Iterable[bytes]) -> Iterator[Record]:
        if self.table:
            for number, cells, error in self.table.rows(chunks):
                values = self.table.values(cells)
                yield Record(values.get("id") or number, error or self._text(values, number), self._kept(values), cells)
            return
        for number, line in enumerate(llmkit.decode_lines(chunks), 1):
            if not isinstance(line, str):
                yield Record(number, line)
            elif line.strip():
                yield self._parse(number, line) if self.jsonl else Record(number, line)

    def _parse(self, number: int, line: str) -> Record:
        try:
            values = json.loads(line, parse_constant=_refuse_constant, parse_float=_finite)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            return Record(number, llmkit.InputError(f"line {number} is not JSON ({cause}); write one object a line"))
        if not isinstance(values, dict):
            return Record(number, llmkit.InputError(f'line {number} is not an object; write it as {{"text": "..."}}'))
        kept = self._kept(values)
        name = number if values.get("id") is None else values["id"]
        if isinstance(failure := values.get("error"), dict) and {"code", "message"} <= failure.keys():
            return Record(name, UpstreamError(failure), kept)
        try:
            return Record(name, self._text(values, number), kept)
        except llmkit.InputError as error:
            return Record(name, error, kept)

    def _kept(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in map(str.strip, (self.keep or "").split(",")) if name and name in values}

    def _text(self, values: Mapping[str, Any], number: int) -> str:
        def fill(found: re.Match[str]) -> str:
            if not (name := found[1]):
                return found[0][0]
            if name not in values:
                raise llmkit.InputError(f"line {number} has no field '{name}'; add it, or name others with --template")
            value = values[name]
            return value if isinstance(value, str) else "" if value is None else output.as_json(value)

        if self.template is None and not isinstance(values.get("text", ""), str):
            raise llmkit.InputError(f"the 'text' of line {number} is not a string; quote it, or use --template")
        text = _PLACEHOLDER.sub(fill, self.template or "{text}")
        if re.search("[\ud800-\udfff]", text):
            raise llmkit.InputError(f"line {number} holds half of a surrogate pair; write the whole character")
        return text


@dataclass(frozen=True)
class Inputs:
    records: Iterable[Record]
    many: bool = False
    """Whether a failure is one record among others, rather than the end of the command."""
    form: RecordFormat = field(default_factory=RecordFormat)
    count: Callable[[], int] = int
    """How many there are, or 0 if that is not known."""


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _finite(text: str) -> float:
    return number if abs(number := float(text)) != float("inf") else _refuse_constant(text[:20])
