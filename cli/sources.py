"""Where a text job's inputs come from: files and folders, stdin, or `--text`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

from typer import Argument, Option

import llmkit
from llmkit.cli import stdin
from llmkit.cli.records import Inputs, Record, RecordFormat


@dataclass(frozen=True)
class _Places:
    HEADING: ClassVar[str] = "Input"
    paths: Annotated[list[str] | None, Argument(metavar="[PATH]...", help="Files or folders. Without any, stdin.")] = (
        None
    )
    text: Annotated[str | None, Option("--text", metavar="TEXT", help="Use this text as the input.")] = None
    exclude: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="In folders, skip this, as .gitignore would. Repeatable.")
    ] = None


@dataclass(frozen=True)
class Sources(RecordFormat, _Places):
    def inputs(self) -> Inputs:
        paths = self.paths or ["-"]
        if self.text is not None and (self.paths or self.by_line):
            raise llmkit.UsageError("--text is the whole input; leave out the paths, --lines, --jsonl and --csv")
        if self.text is not None:
            return Inputs([Record("-", self.text)])
        if self.by_line:
            if len(paths) > 1:
                raise llmkit.UsageError("--lines, --jsonl and --csv read one stream; join the files with cat")
            chunks = stdin.chunks() if paths == ["-"] else _file_chunks(paths[0])
            return Inputs(stdin.ReadAhead(self.records(chunks)), True, self, lambda: self._count_records(paths[0]))
        records = (_read(found) if isinstance(found, str) else found for found in self._found(paths))
        return Inputs(
            records, len(paths) > 1 or Path(paths[0]).is_dir(), count=lambda: sum(1 for _ in self._found(paths))
        )

    def _found(self, paths: Sequence[str]) -> Iterator[str | Record]:
        for path in paths:
            is_folder = path != "-" and os.path.isdir(path)
            for found in llmkit.find_documents(path, self.exclude or ()) if is_folder else [path]:
                yield found if isinstance(found, str) else Record(path, found)

    def _count_records(self, path: str) -> int:
        """For a progress bar. 0 for a pipe, which can be read only once."""
        path = os.path.realpath("/dev/stdin") if path == "-" else path
        return sum(1 for _ in replace(self).records(_file_chunks(path))) if os.path.isfile(path) else 0


def _read(path: str) -> Record:
    try:
        return Record(path, stdin.whole() if path == "-" else llmkit.read_document(path))
    except llmkit.InputError as error:
        return Record(path, error)


def _file_chunks(path: str) -> Iterator[bytes]:
    try:
        with Path(path).open("rb", buffering=0) as file:
            yield from iter(lambda: file.read(65536), b"")
    except OSError as error:
        raise llmkit.InputError(f"cannot read {path}: {error.strerror}; check the path and its permissions") from error
