"""Where a text job's inputs come from: files and folders, stdin, or `--text`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar

from typer import Argument, Option

import llmkit
from llmkit.cli import output, stdin
from llmkit.cli.options import Exclude
from llmkit.cli.records import Inputs, RecordFormat

_Found = tuple[str, "llmkit.InputError | None"]
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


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
    def inputs(self, answer: str | None = None, *, tables: bool = False) -> Inputs:
        """`answer` names the field of each record that holds a known answer. With `tables`, a folder's count too."""
        paths = self.paths or ["-"]
        self.require_records_for_fields()
        if self.text is not None and (self.paths or self.by_line):
            raise llmkit.UsageError("--text is the whole input; leave out the paths, --lines, --jsonl and --csv")
        if self.text is not None:
            return Inputs([llmkit.Record("-", self.text)])
        if self.csv and _are_documents(paths):
            if (self.template, self.keep, answer) != (None, None, None):
                raise llmkit.UsageError(
                    "these are documents, with no columns; leave out --template, --keep and --expect"
                )
            return self._files(paths, tables).as_table_of_files()
        if self.by_line:
            if len(paths) > 1 or os.path.isdir(paths[0]):
                cure = "run it once for each table" if self.csv else "join the files with cat"
                raise llmkit.UsageError(f"--lines, --jsonl and --csv read one stream; {cure}")
            records = self.records(stdin.chunks() if paths == ["-"] else paths[0], answer)
            count = partial(self._count_records, paths[0])
            return Inputs(stdin.ReadAhead(records), True, self, count, records.table, heading=records.heading)
        return self._files(paths, tables)

    def plain_inputs(self, answer: str | None = None) -> Inputs:
        """For a job that takes a document as one text."""
        inputs = self.inputs(answer, tables=True)
        if inputs.form.by_line:
            return inputs
        text_files = inputs.text_files and map(_plain, inputs.text_files)
        return replace(inputs, records=map(_plain, inputs.records), text_files=text_files)

    def _files(self, paths: Sequence[str], tables: bool) -> Inputs:
        documents = self._documents(self._found(paths, tables))
        if len(paths) == 1 and not Path(paths[0]).is_dir():
            first = next(documents)  # Only reading tells whether one file is one input, or a mailbox of many.
            return Inputs(chain([first], documents), many=first.message is not None)
        text_files = self._documents(self._text_files(paths))
        return Inputs(documents, True, count=lambda: _count(self._found(paths, tables)), text_files=text_files)

    def _text_files(self, paths: Sequence[str]) -> Iterator[_Found]:
        for path, error in self._found(paths, tables=False):
            if path in paths or not path.lower().endswith(llmkit.OFFICE_SUFFIXES):
                yield path, error
            else:
                output.notice(f"{path} is skipped, since this output was begun without such files; begin a new one")

    def _documents(self, found: Iterable[_Found]) -> Iterator["llmkit.Record"]:
        for path, error in found:
            if error:
                yield llmkit.Record(path, error)
            else:
                source = stdin.chunks() if path == "-" else path
                yield from llmkit.read_documents(source, self.encoding, name="stdin", sheet=self.sheet)

    def _found(self, paths: Sequence[str], tables: bool) -> Iterator[_Found]:
        for path in paths:
            if path == "-" or not os.path.isdir(path):
                yield path, None
                continue
            is_empty = True
            for found in llmkit.find_documents(path, self.exclude or (), tables=tables):
                is_empty = False
                if not isinstance(found, str):
                    yield path, found
                elif not _is_output(found):
                    yield found, None
            if is_empty:
                output.notice(f"{path} holds no documents; name a file to have it read anyway")

    def _count_records(self, path: str) -> int:
        """For a progress bar. 0 for a pipe, which can be read only once."""
        path = os.path.realpath("/dev/stdin") if path == "-" else path
        return _count(self.records(path)) if os.path.isfile(path) else 0


def _are_documents(paths: Sequence[str]) -> bool:
    """Under --csv, a table or a workbook that is named by itself is read as rows instead."""
    if any(os.path.isdir(path) or path.lower().endswith((".pdf", ".docx")) for path in paths):
        return True
    return len(paths) > 1 and not all(path == "-" or path.lower().endswith(_TABLE_SUFFIXES) for path in paths)


def _is_output(path: str) -> bool:
    """Whether a file in the folder holds results: stdout goes there, or a journal lies beside it."""
    try:
        return os.path.samestat(os.stat(path), os.fstat(output.STDOUT)) or os.path.exists(f"{path}.job")
    except OSError:
        return False


def _plain(record: "llmkit.Record") -> "llmkit.Record":
    if not isinstance(record.text, llmkit.Document):
        return record
    try:
        text, pages = record.text.plain, record.text.page_starts
    except llmkit.InputError as error:
        return replace(record, text=error)
    # Journals know a record by its `text`, so that stays a string.
    has_pages = pages and text == record.text.text
    return replace(record, text=text, document=llmkit.Document(text, page_starts=pages) if has_pages else None)


def _count(items: Iterable[object]) -> int:
    with output.without_notices():  # They are given when the inputs are read for the job.
        return sum(1 for _ in items)
