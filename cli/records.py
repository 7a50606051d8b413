"""The options that say how the input is read, and a command's inputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, ClassVar

from typer import Option

import llmkit

Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The input's encoding, such as windows-1250. Otherwise it is detected.")
]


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
        Option(metavar="TEXT", help="With --jsonl or --csv, the input: '{subject}: {body:.300}'."),
    ] = None
    keep: Annotated[
        str | None, Option(metavar="A,B", help="With --jsonl or --csv, copy these fields into the JSON.")
    ] = None
    encoding: Encoding = None

    def __post_init__(self) -> None:
        if [self.lines, self.jsonl, self.csv].count(True) > 1:
            raise llmkit.UsageError("--lines, --jsonl and --csv are three ways to read the input; choose one")

    @property
    def by_line(self) -> bool:
        return self.lines or self.jsonl or self.csv

    def require_records_for_fields(self) -> None:
        """This is not checked at once, since a saved job may yet say how the input is read."""
        if not (self.jsonl or self.csv) and (self.template, self.keep) != (None, None):
            raise llmkit.UsageError("--template and --keep name fields of records; add --jsonl or --csv")

    def arguments(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(RecordFormat)}

    def records(self, source: str | Iterable[bytes], answer: str | None = None) -> "llmkit.Records":
        """Of a file, or of stdin's bytes."""
        keep = [name.strip() for name in (self.keep or "").split(",") if name.strip()]
        form: llmkit.RecordForm = "lines"
        if self.jsonl or self.csv:
            form = "jsonl" if self.jsonl else "csv"
        return llmkit.Records(
            source, form, template=self.template, keep=keep, encoding=self.encoding, name="stdin", answer=answer
        )


@dataclass(frozen=True)
class Inputs:
    records: Iterable["llmkit.Record"]
    many: bool = False
    """Whether a failure is one record among others, rather than the end of the command."""
    form: RecordFormat = field(default_factory=RecordFormat)
    count: Callable[[], int] = lambda: 0
    """How many there are, or 0 if that is not known."""
    table: "llmkit.Table | None" = None
