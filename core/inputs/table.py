"""A table as spreadsheets save it, and the same table written back with results as new columns."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import BYTE_ORDER_MARK, LineDecoder
from llmkit.core.inputs.rows import Row, Rows
from llmkit.core.notices import log

_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 8
_FORMULA_STARTS = ("=", "+", "-", "@")
# With a currency, a percent sign, or any country's marks between the digits. A lone sign means "none".
_SIGNED_NUMBER = re.compile(r"[-+]\s?[$€£¥]?(?:[\d.,'’]|\s(?=\d))*(?:[eE][-+]?\d+)?\s?[%$€£¥]?")


class Table:
    """The header of a table, which is known once its first record has been read."""

    def __init__(self) -> None:
        self.header: list[str] = []
        self.separator = ","
        self._lines: LineDecoder | None = None

    def heading(self, added: Sequence[str]) -> str:
        """The header's line, with these columns after its own."""
        names = list(self.header)
        for name in added:
            while name in names:
                name += "_new"
            names.append(name)
        # Without the mark that the table came with, Excel reads the result in a legacy encoding.
        mark = BYTE_ORDER_MARK if self._lines and self._lines.has_byte_order_mark else ""
        return mark + self._line(names)

    def row(self, cells: Sequence[str], added: Sequence[str]) -> str:
        """A row's line. Cells beyond the header come after the added ones, which so stay in their columns."""
        width = len(self.header)
        surplus = cells[width:] if any(cells[width:]) else ()
        return self._line([*self._padded(cells), *added, *surplus])

    def column(self, name: str) -> int | None:
        """The column of exactly this name, or else the first that differs from it only in case and spaces."""
        if name in self.header:
            return self.header.index(name)
        return next((at for at, own in enumerate(self.header) if _loosely(own) == _loosely(name)), None)

    def values(self, cells: Sequence[str], names: Iterable[str]) -> dict[str, str]:
        """A row's cells under those of these names that the table has."""
        padded = self._padded(cells)
        return {name: padded[at] for name in names if (at := self.column(name)) is not None}

    def read(self, lines: LineDecoder, wanted: Sequence[str]) -> Iterator[tuple[int, list[str], InputError | None]]:
        """Each row's number after the header, its cells, and what is wrong with it. The header names `wanted`."""
        self._lines, rows = lines, Rows(lines)
        if not self._find_header(rows, wanted):
            return
        number = 0
        while row := rows.peek(self.separator, len(self.header)):
            rows.skip(row.line_count)
            number += 1
            if (error := self._fault(row, number)) or any(map(str.strip, row.cells)):
                yield number, row.cells, error

    def _fault(self, row: Row, number: int) -> InputError | None:
        if row.error:
            return row.error
        if row.has_broken_quotes:
            return InputError(f'row {number} has a quote that does not close at the end of its cell; write it as ""')
        if any(row.cells[len(self.header) :]):
            return InputError(f"row {number} has more cells than the header; quote its text")
        return None

    def _find_header(self, rows: Rows, wanted: Sequence[str]) -> bool:
        """The first row that names the wanted columns, under any separator. False for an empty input."""
        above: list[Row] = []
        while len(above) < _MOST_TITLE_ROWS:
            readings = [(row, separator) for separator in _SEPARATORS if (row := rows.peek(separator))]
            if not readings:
                break
            readings.sort(key=lambda reading: (reading[0].has_broken_quotes, -len(reading[0].cells)))
            for row, separator in readings:
                if not row.error and set(map(_loosely, wanted)) <= set(map(_loosely, row.cells)):
                    if any(not title.cells[0].lower().startswith("sep=") for title in above):
                        log.warning("what stands above the table's header is left out")
                    self.header, self.separator = row.cells, separator
                    rows.skip(row.line_count)
                    return True
            row = readings[0][0]
            rows.skip(row.line_count)
            if row.error or any(map(str.strip, row.cells)):
                above.append(row._replace(cells=row.cells or [""]))
        if above:
            raise next((row.error for row in above if row.error), None) or _no_column(wanted, above)
        return False

    def _padded(self, cells: Sequence[str]) -> list[str]:
        return [cells[at] if at < len(cells) else "" for at in range(len(self.header))]

    def _line(self, cells: Iterable[str]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator).writerow(map(_as_text, cells))
        return text.getvalue()


def _no_column(wanted: Sequence[str], rows: list[Row]) -> InputError:
    def missing(row: Row) -> list[str]:
        return [name for name in wanted if _loosely(name) not in map(_loosely, row.cells)]

    header = min(rows, key=lambda row: len(missing(row)))
    return InputError(
        f"the table has no column '{missing(header)[0]}' (it begins {', '.join(header.cells)[:60]!r}); "
        "name its columns with --template, as in '{subject}: {body}'"
    )


def _loosely(name: str) -> str:
    return " ".join(name.split()).casefold()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula. An apostrophe makes it text."""
    is_formula = cell.lstrip().startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(cell.strip())
    return f"'{cell}" if is_formula else cell
