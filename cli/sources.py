"""Where a text job's inputs come from: files and folders, stdin, or `--text`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar

from typer import Argument, Option

import llmkit
from llmkit.cli import output, stdin
from llmkit.cli.records import Inputs, RecordFormat

Exclude = Annotated[
    list[str] | None, Option(metavar="PATTERN", help="In folders, skip this, as .gitignore would. Repeatable.")
]


@dataclass(frozen=True)
class _Places:
    HEADING: ClassVar[str] = "Input"
    paths: Annotated[list[str] | None, Argument(metavar="[PATH]...", help="Files or folders. Without any, stdin.")] = (
        None
    )
    text: Annotated[str | None, Option("--text", metavar="TEXT", help="Use this text as the input.")] = None
    exclude: Exclude = None


@dataclass(frozen=True)
class Sources(RecordFormat, _Places):
    def inputs(self, answer: str | None = None) -> Inputs:
        """`answer` names the field of each record that holds a known answer."""
        paths = self.paths or ["-"]
        self.require_records_for_fields()
        if self.text is not None and (self.paths or self.by_line):
            raise llmkit.UsageError("--text is the whole input; leave out the paths, --lines, --jsonl and --csv")
        if self.text is not None:
            return Inputs([llmkit.Record("-", self.text)])
        if self.by_line:
            if len(paths) > 1:
                raise llmkit.UsageError("--lines, --jsonl and --csv read one stream; join the files with cat")
            records = self.records(stdin.chunks() if paths == ["-"] else paths[0], answer)
            return Inputs(stdin.ReadAhead(records), True, self, lambda: self._count_records(paths[0]), records.table)
        if len(paths) > 1 or Path(paths[0]).is_dir():
            return Inputs(self._documents(paths), True, count=lambda: _count(self._found(paths)))
        # Only reading tells whether one file is one input, or a mailbox of many.
        documents = self._documents(paths)
        first = next(documents)
        return Inputs(chain([first], documents), many=first.message is not None)

    def plain_inputs(self, answer: str | None = None) -> Inputs:
        """For a job that takes a document as one text."""
        inputs = self.inputs(answer)
        return inputs if self.by_line else replace(inputs, records=map(_plain, inputs.records))

    def _documents(self, paths: Sequence[str]) -> Iterator["llmkit.Record"]:
        for path, error in self._found(paths):
            if error:
                yield llmkit.Record(path, error)
            else:
                yield from llmkit.read_documents(stdin.chunks() if path == "-" else path, self.encoding, name="stdin")

    def _found(self, paths: Sequence[str]) -> Iterator[tuple[str, llmkit.InputError | None]]:
        for path in paths:
            if path == "-" or not os.path.isdir(path):
                yield path, None
                continue
            is_empty = True
            for found in llmkit.find_documents(path, self.exclude or ()):
                is_empty = False
                yield (found, None) if isinstance(found, str) else (path, found)
            if is_empty:
                output.notice(f"{path} holds no notes, transcripts or mail; name a file to have it read anyway")

    def _count_records(self, path: str) -> int:
        """For a progress bar. 0 for a pipe, which can be read only once."""
        path = os.path.realpath("/dev/stdin") if path == "-" else path
        return _count(self.records(path)) if os.path.isfile(path) else 0


def _plain(record: "llmkit.Record") -> "llmkit.Record":
    if not isinstance(record.text, llmkit.Document):
        return record
    try:
        return replace(record, text=record.text.plain)
    except llmkit.InputError as error:
        return replace(record, text=error)


def _count(items: Iterable[object]) -> int:
    with output.without_notices():  # They are given when the inputs are read for the job.
        return sum(1 for _ in items)
