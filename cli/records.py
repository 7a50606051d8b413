"""Inputs that come one to a line: plain lines, and JSON objects."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NoReturn

from typer import Option

import llmkit
from llmkit.cli import output

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


@dataclass(frozen=True)
class Record:
    id: Any
    text: str | llmkit.Document | llmkit.LlmkitError
    kept: Mapping[str, Any] = field(default_factory=dict)


class UpstreamError(llmkit.InputError):
    """An error record from an earlier command in the pipeline."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        super().__init__(str(error["message"]))
        self.code = str(error["code"])


@dataclass(frozen=True)
class RecordFormat:
    lines: Annotated[bool, Option("--lines", help="Each non-empty line is an input.")] = False
    jsonl: Annotated[bool, Option("--jsonl", help='Each line is a JSON object, whose "text" is an input.')] = False
    template: Annotated[
        str | None, Option(metavar="TEXT", help="With --jsonl, build the input from fields: '{subject}: {body}'.")
    ] = None
    keep: Annotated[str | None, Option(metavar="A,B", help="With --jsonl, copy these fields to the output.")] = None

    def __post_init__(self) -> None:
        if self.lines and self.jsonl:
            raise llmkit.UsageError("--lines and --jsonl are two ways to read the input; choose one")
        if not self.jsonl and (self.template, self.keep) != (None, None):
            raise llmkit.UsageError("--template and --keep name fields of JSON records; add --jsonl")
        if self.template is not None and not any(_PLACEHOLDER.findall(self.template)):
            raise llmkit.UsageError("--template names no field; write one in braces, as in '{subject}: {body}'")

    @property
    def by_line(self) -> bool:
        return self.lines or self.jsonl

    def records(self, chunks: Iterable[bytes]) -> Iterator[Record]:
        for number, line in enumerate(llmkit.decode_lines(chunks), 1):
            if not isinstance(line, str):
                yield Record(number, line)
            elif line.strip():
                yield self._parse(number, line) if self.jsonl else Record(number, line)

    def _parse(self, number: int, line: str) -> Record:
        try:
            values = json.loads(line, parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            return Record(number, llmkit.InputError(f"line {number} is not JSON ({cause}); write one object a line"))
        if not isinstance(values, dict):
            return Record(number, llmkit.InputError(f'line {number} is not an object; write it as {{"text": "..."}}'))
        names = map(str.strip, (self.keep or "").split(","))
        kept = {name: values[name] for name in names if name in values}
        name = number if values.get("id") is None else values["id"]
        if isinstance(failure := values.get("error"), dict) and {"code", "message"} <= failure.keys():
            return Record(name, UpstreamError(failure), kept)
        try:
            return Record(name, self._text(values, number), kept)
        except llmkit.InputError as error:
            return Record(name, error, kept)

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


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")
