"""`--csv`: a table as spreadsheets save it, written back with the results as new columns."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import llmkit
from llmkit.cli import output

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 8
_NUMBER = re.compile(r"[-+][\d.,]*(?:[eE][-+]?\d+)?%?")
Row = tuple[int, list[str], llmkit.InputError | None]
"""Its number after the header, its cells, and what is wrong with it."""


class Table:
    def __init__(self, wanted: Sequence[str]) -> None:
        """`wanted` are the columns that the inputs are built from."""
        self.header: list[str] = []
        self._wanted = wanted
        self._separator, self._mark = ",", ""
        self._faults: list[llmkit.InputError] = []

    def rows(self, chunks: Iterable[bytes]) -> Iterator[Row]:
        csv.field_size_limit(llmkit.MAX_INPUT_BYTES)
        lines = self._lines(iter(chunks))
        if not self._find_header(lines):
            return
        reader, number = csv.reader(lines, delimiter=self._separator, strict=True), 0
        while True:
            number += 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                cells = []
                self._faults.append(llmkit.InputError(f"row {number} is not valid CSV ({error}); check its quotes"))
            if any(cells[len(self.header) :]):
                self._faults.append(llmkit.InputError(f"row {number} has more cells than the header; quote its text"))
            if self._faults or any(map(str.strip, cells)):
                yield number, cells, next(iter(self._faults), None)
            self._faults.clear()

    def values(self, cells: Sequence[str]) -> dict[str, str]:
        """By each column's name, and by the wanted name that differs from it only in case or spaces."""
        found = dict(reversed(list(zip(self.header, [*cells, *[""] * len(self.header)], strict=False))))
        loose = {name.strip().lower(): value for name, value in found.items()}
        return {name: loose[name.lower()] for name in (*self._wanted, "id") if name.lower() in loose} | found

    def heading(self, added: Sequence[str]) -> str:
        names = list(self.header)
        for name in added:
            while name in names:
                name += "_new"
            names.append(name)
        return self._mark + self._line(names)

    def row(self, cells: Sequence[str], added: Sequence[str]) -> str:
        width = len(self.header)
        surplus = cells[width:] if any(cells[width:]) else ()
        return self._line([*[*cells, *[""] * width][:width], *added, *surplus])

    def _line(self, cells: Iterable[str]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator).writerow(map(_as_text, cells))
        return text.getvalue()

    def _lines(self, chunks: Iterator[bytes]) -> Iterator[str]:
        start = next(chunks, b"")
        # Without the mark that it came with, Excel reads the result in a legacy encoding.
        self._mark = "\ufeff" * start.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        for line in llmkit.decode_lines(chain([start], chunks)):
            if not isinstance(line, str):
                self._faults.append(line)
            yield f"{line}\n" if isinstance(line, str) else "\n"

    def _find_header(self, lines: Iterator[str]) -> bool:
        """The first line that names the wanted columns, under any separator. False for an empty input."""
        wanted, seen = {name.lower() for name in self._wanted}, list[str]()
        for line in islice((line for line in lines if line.strip()), _TITLE_ROWS):
            splits = [(next(csv.reader([line], delimiter=separator)), separator) for separator in _SEPARATORS]
            for cells, self._separator in sorted(splits, key=lambda split: -len(split[0])):
                if wanted <= {cell.strip().lower() for cell in cells}:
                    if any(not earlier.lower().startswith("sep=") for earlier in seen):
                        output.notice("what stands above the table's header is left out")
                    self.header = cells
                    return True
            seen.append(line)
        if self._faults:
            raise self._faults[0]
        if seen:
            raise llmkit.InputError(
                f"the table has no column '{sorted(wanted)[0]}' (it begins {seen[0].strip()[:60]!r}); "
                "name its columns with --template, as in '{subject}: {body}'"
            )
        return False


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula. An apostrophe makes it text."""
    return f"'{cell}" if cell.lstrip()[:1] in ("=", "+", "-", "@") and not _NUMBER.fullmatch(cell.strip()) else cell
