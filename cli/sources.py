"""Where a text job's inputs come from: files and folders, stdin, or `--text`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import llmkit
from llmkit.cli import stdin
from llmkit.cli.records import Record, RecordFormat
from llmkit.cli.results import Inputs


@dataclass(frozen=True)
class _Places:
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
            raise llmkit.UsageError("--text is the whole input; leave out the paths, --lines and --jsonl")
        if self.text is not None:
            return Inputs([Record("-", self.text)])
        if self.by_line:
            if len(paths) > 1:
                raise llmkit.UsageError("--lines and --jsonl read one stream; join the files with cat")
            chunks = stdin.chunks() if paths == ["-"] else _file_chunks(paths[0])
            return Inputs(stdin.ReadAhead(self.records(chunks)), many=True, by_line=True)
        return Inputs(self._documents(paths), many=len(paths) > 1 or Path(paths[0]).is_dir())

    def _documents(self, paths: Sequence[str]) -> Iterator[Record]:
        for path in paths:
            is_folder = path != "-" and Path(path).is_dir()
            for found in llmkit.find_documents(path, self.exclude or ()) if is_folder else [path]:
                yield _read(found) if isinstance(found, str) else Record(path, found)


def _read(path: str) -> Record:
    try:
        return Record(path, next(stdin.whole()) if path == "-" else llmkit.read_document(path))
    except llmkit.InputError as error:
        return Record(path, error)


def _file_chunks(path: str) -> Iterator[bytes]:
    try:
        with Path(path).open("rb", buffering=0) as file:
            yield from iter(lambda: file.read(65536), b"")
    except OSError as error:
        raise llmkit.InputError(f"cannot read {path}: {error.strerror}; check the path and its permissions") from error
