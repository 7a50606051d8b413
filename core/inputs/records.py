"""Inputs that come one to a line: plain lines, JSON objects, and the rows of a table."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias, get_args

from llmkit.core.errors import InputError, LlmkitError, UsageError
from llmkit.core.inputs.decoding import LineDecoder, checked_encoding, choose_codec, joined, read_bytes, read_chunks
from llmkit.core.inputs.document import Document
from llmkit.core.inputs.office.conversion import converted_document, converted_table
from llmkit.core.inputs.office.kinds import may_be_office_file
from llmkit.core.inputs.table import Table
from llmkit.core.notices import log

RecordForm: TypeAlias = Literal["lines", "jsonl", "csv"]
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+?)(?::\.(\d{1,9}))?\}")


class MailboxMessage(NamedTuple):
    """A message as it stands in its mailbox, for a writer that must pass it on even if it cannot be read."""

    mailbox: str
    data: bytes


@dataclass(frozen=True)
class Record:
    """One input of many."""

    id: Any
    text: str | Document | LlmkitError
    """The input for a job, or why this record has none."""
    kept: Mapping[str, Any] = field(default_factory=dict)
    cells: Sequence[str] = ()
    """Those of a table's row."""
    message: MailboxMessage | None = None
    answer: Any = None
    """The value of the field that holds a known answer."""
    document: Document | None = field(default=None, kw_only=True, repr=False, compare=False)
    """The same text with its pages, which a job is given in its place."""
    source: bytes = field(default=b"", kw_only=True, repr=False, compare=False)
    """A line or a row byte for byte, with its end."""


class UpstreamError(InputError):
    """An error record from an earlier command in the pipeline."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        super().__init__(str(error["message"]))
        self.code = str(error["code"])


class Records:
    """The records of a file or a stream, each as soon as it is whole. A bad one holds its error, and the rest go on."""

    def __init__(
        self,
        source: str | PathLike[str] | Iterable[bytes],
        form: RecordForm,
        *,
        template: str | None = None,
        keep: Sequence[str] = (),
        encoding: str | None = None,
        name: str = "the input",
        answer: str | None = None,
        sheet: str | None = None,
    ) -> None:
        """`template` builds the text from fields, as in `{subject}: {body:.300}`, where a number is the most characters
        to take. The fields in `keep` are passed on, and the one called `answer` is each record's known answer.

        `sheet` chooses among those of a workbook."""
        if form not in get_args(RecordForm):
            raise UsageError(f"records cannot be read as '{form}'; choose lines, jsonl or csv")
        self._wanted = [name for name, _ in _PLACEHOLDER.findall("{text}" if template is None else template) if name]
        if not self._wanted:
            raise UsageError("--template names no field; write one in braces, as in '{subject}: {body}'")
        if encoding:
            checked_encoding(encoding)
        self._source, self._form, self._template, self._keep = source, form, template, keep
        self._encoding, self._name, self._answer, self._sheet = encoding, name, answer, sheet
        self._reported: set[str] = set()
        self.table = Table() if form == "csv" else None
        """For writing the rows back."""
        self._decoder: LineDecoder | None = None

    def heading(self) -> bytes:
        """What must come before the `source` of any records: the input's byte-order mark, and a table's header."""
        header = self.table.header_source if self.table else ""
        return self._decoder.encoded(header, is_start=True) if self._decoder else b""

    def __iter__(self) -> Iterator[Record]:
        lines = self._decoder = self._lines()
        if self.table:
            yield from self._rows(self.table, lines)
            return
        for number, line in enumerate(lines, 1):
            if not isinstance(line, str):
                yield Record(number, line)
            elif line.strip():
                record = self._parse(number, line) if self._form == "jsonl" else Record(number, str(line))
                yield replace(record, source=lines.encoded(line.source))

    def _lines(self) -> LineDecoder:
        source, name, encoding = self._source, self._name, self._encoding
        is_file = False
        if isinstance(source, str | PathLike):
            name = os.fspath(source)
            source, is_file = read_chunks(name), os.path.isfile(name)
        chunks = iter(source)
        start = next(chunks, b"")
        chunks = chain([start], chunks)
        if may_be_office_file(start, name):
            data = joined(chunks)
            if (text := self._converted(data, name)) is not None:
                return LineDecoder([text.encode()], name, "utf-8")
            chunks = chain([data], chunks)
        if is_file:  # Unlike a pipe, a file can be looked through before its first line is given.
            encoding = choose_codec(read_bytes(name), name, encoding)
        return LineDecoder(chunks, name, encoding)

    def _converted(self, data: bytes, name: str) -> str | None:
        if self.table:
            return converted_table(data, name, self._sheet)
        document = converted_document(data, name, self._sheet)
        return document.text if document else None

    def _rows(self, table: Table, lines: LineDecoder) -> Iterator[Record]:
        for number, cells, source, error in table.read(lines, self._wanted):
            values = table.values(cells, [*self._wanted, *self._keep])
            row_id = cells[at] if (at := table.column("id")) is not None and at < len(cells) else None
            kept = self._kept(values, "the table has no column")
            answer = table.values(cells, [self._answer]).get(self._answer) if self._answer else None
            if self._answer and answer is None:
                raise InputError(
                    f"the table has no column '{self._answer}'; rename one of {', '.join(table.header)[:200]}"
                )
            text = error or self._text(values, number)
            yield Record(row_id or number, text, kept, cells, answer=answer, source=lines.encoded(source))

    def _parse(self, number: int, line: str) -> Record:
        try:
            values = json.loads(line, parse_constant=_refuse_constant, parse_float=_finite)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            return Record(number, InputError(f"line {number} is not JSON ({cause}); write one object a line"))
        if not isinstance(values, dict):
            return Record(number, InputError(f'line {number} is not an object; write it as {{"text": "..."}}'))
        name = number if values.get("id") is None else values["id"]
        if isinstance(failure := values.get("error"), dict) and {"code", "message"} <= failure.keys():
            return Record(name, UpstreamError(failure), {key: values[key] for key in self._keep if key in values})
        kept = self._kept(values, f"line {number} has no field")
        try:
            return Record(name, self._text(values, number), kept, answer=values.get(self._answer))
        except InputError as error:
            return Record(name, error, kept)

    def _kept(self, values: Mapping[str, Any], complaint: str) -> dict[str, Any]:
        for name in self._keep:
            if name not in values and name not in self._reported:
                self._reported.add(name)
                log.warning("%s '%s' to keep; check its spelling in --keep", complaint, name)
        return {name: values[name] for name in self._keep if name in values}

    def _text(self, values: Mapping[str, Any], number: int) -> str:
        def fill(found: re.Match[str]) -> str:
            if not (name := found[1]):
                return found[0][0]
            if name not in values:
                raise InputError(f"line {number} has no field '{name}'; add it, or name others with --template")
            return _shortened(_as_text(values[name]), int(found[2])) if found[2] else _as_text(values[name])

        if self._template is None and not isinstance(values.get("text", ""), str):
            raise InputError(f"the 'text' of line {number} is not a string; quote it, or use --template")
        text = _PLACEHOLDER.sub(fill, self._template or "{text}")
        if re.search("[\ud800-\udfff]", text):
            raise InputError(f"line {number} holds half of a surrogate pair; write the whole character")
        return text


def _shortened(text: str, most: int) -> str:
    """Half a word or half a number could be taken for a whole one, so the cut moves back to a space if one is near."""
    if len(text) <= most:
        return text
    cut = re.fullmatch(r"(.*\S)\s+\S{0,30}", text[: most + 1], re.DOTALL)
    return cut[1] if cut else text[:most]


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _finite(text: str) -> float:
    number = float(text)
    return number if abs(number) != float("inf") else _refuse_constant(text[:20])
