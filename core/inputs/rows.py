"""The rows of a table as they come from a stream. A row with broken quotes costs no other row."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import MAX_INPUT_BYTES, Line, UndecodedLineError


class Row(NamedTuple):
    cells: list[str]
    line_count: int = 1
    has_broken_quotes: bool = False
    error: InputError | None = None
    """Why one of its lines could not be read."""


class Rows:
    def __init__(self, lines: Iterable[Line | InputError]) -> None:
        self._lines = iter(lines)
        self._ahead: deque[Line | InputError] = deque()
        csv.field_size_limit(MAX_INPUT_BYTES)

    def peek(self, separator: str, width: int = 0, *, after_lines: int = 0) -> Row | None:
        """The next row, which stays the next until it is skipped. `width` is the header's, once that is known."""
        taken: list[str] = []
        try:
            cells = next(csv.reader(self._texts(taken, after_lines), delimiter=separator, strict=True), None)
        except csv.Error:
            # TSV has no quoting of its own, so there a quote is just a character.
            row = Row(_lenient_cells(taken[0], separator), has_broken_quotes=separator != "\t")
        else:
            if cells is None:
                return None
            row = Row(cells, len(taken))
            if (
                separator == "\t"
                and width > 1
                and len(taken) > 1
                and all(line.count("\t") == width - 1 for line in taken)
            ):
                row = Row(_lenient_cells(taken[0], separator))  # A quotation that runs on over several rows.
        errors = (self._ahead[after_lines + index] for index in range(row.line_count))
        return row._replace(error=next((error for error in errors if isinstance(error, InputError)), None))

    def coming(self, separator: str) -> Iterator[Row]:
        """The next rows, without skipping any. In a pipe, each is waited for."""
        line_count = 0
        while row := self.peek(separator, after_lines=line_count):
            line_count += row.line_count
            yield row

    def skip(self, line_count: int) -> str:
        """Return those lines as they stand in the stream."""
        lines = [self._ahead.popleft() for _ in range(line_count)]
        return "".join(line.source for line in lines if isinstance(line, Line))

    def _texts(self, taken: list[str], after_lines: int) -> Iterator[str]:
        size = 0
        while size <= MAX_INPUT_BYTES:
            if after_lines + len(taken) == len(self._ahead):
                if (coming := next(self._lines, None)) is None:
                    return
                self._ahead.append(coming)
            line: str | InputError = self._ahead[after_lines + len(taken)]
            if isinstance(line, InputError):
                line = line.text if isinstance(line, UndecodedLineError) else ""
            taken.append(line)
            size += len(line)
            yield f"{line}\n"


def _lenient_cells(line: str, separator: str) -> list[str]:
    """A cell is quoted only if its quotes close at its end. Any other is taken as it stands."""
    cell = re.compile(rf'[{separator}](?:"((?:[^"]|"")*+)"(?=[{separator}]|$)|([^{separator}]*))')
    return [quoted.replace('""', '"') or bare for quoted, bare in cell.findall(separator + line)]
