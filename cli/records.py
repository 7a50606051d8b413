"""The options that say how the input is read, and a command's inputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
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
    csv: Annotated[bool, Option("--csv", help="Each row of a table is an input, and a table is printed.")] = False
    template: Annotated[
        str | None,
        Option(metavar="TEXT", help="With --jsonl or --csv, the input: '{subject}: {body:.300}'."),
    ] = None
    keep: Annotated[
        str | None, Option(metavar="A,B", help="With --jsonl or --csv, copy these fields into the JSON.")
    ] = None
    encoding: Encoding = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="Of a workbook, read this sheet.")] = None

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
            source,
            form,
            template=self.template,
            keep=keep,
            encoding=self.encoding,
            name="stdin",
            answer=answer,
            sheet=self.sheet,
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
    text_files: Iterable["llmkit.Record"] | None = None
    """The same without a folder's PDFs, Word files and tables, for an output file that was begun without them."""
    heading: Callable[[], bytes] = bytes
    """What comes before lines or rows that are passed on as they are."""

    @property
    def is_table_of_files(self) -> bool:
        return bool(self.table) and not self.form.by_line

    def as_table_of_files(self) -> "Inputs":
        """With a row of output for each document."""
        return replace(self, many=True, table=llmkit.Table(["file"]))
