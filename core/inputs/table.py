"""A table as spreadsheets save it, and the same table written back with results as new columns."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import BYTE_ORDER_MARK, LineDecoder
from llmkit.core.inputs.header import find_header, loosely
from llmkit.core.inputs.rows import Row, Rows

_ROWS_SAMPLED = 100
# Three digits behind the mark could be thousands, and two points make a date.
_DECIMAL = re.compile(
    r"[-+(]?[$€£]?\s?(?:\d{1,3}(?:[.,'\s]\d{3})+|\d+)([.,])(?:\d{1,2}|\d{4,})[-)]?(?:\s?(?:[%$€£]|[A-Z]{3}))?"
)
_FORMULA_STARTS = ("=", "+", "-", "@")
# With a currency, a percent sign, or any country's marks between the digits. A lone sign means "none".
_SIGNED_NUMBER = re.compile(r"[-+]\s?[$€£¥]?(?:[\d.,'’]|\s(?=\d))*(?:[eE][-+]?\d+)?\s?[%$€£¥]?")


class Table:
    """The header of a table, which is known once its first record has been read."""

    def __init__(self, header: Sequence[str] = ()) -> None:
        self.header = list(header)
        self.separator = ","
        self.header_source = ""
        """The header's line as it stands in the table."""
        self._decimal_mark = "."
        self._lines: LineDecoder | None = None

    def heading(self, added: Sequence[str]) -> str:
        """The header's line, with these columns after its own."""
        names = list(self.header)
        for name in added:
            while name in names:
                name += "_new"
            names.append(name)
        # Without the mark, Excel reads UTF-8 as its code page. A table that came as plain UTF-8 is not from there.
        mark = BYTE_ORDER_MARK if self._lines and not self._lines.is_plain_utf8 else ""
        return mark + self._line(names)

    def row(self, cells: Sequence[str], added: Sequence[str | float]) -> str:
        """A row's line. Cells beyond the header come after the added ones, which so stay in their columns."""
        width = len(self.header)
        surplus = cells[width:] if any(cells[width:]) else ()
        texts = (cell if isinstance(cell, str) else str(cell).replace(".", self._decimal_mark) for cell in added)
        return self._line([*self._padded(cells), *texts, *surplus])

    def column(self, name: str) -> int | None:
        """The column of exactly this name, or else the first that differs from it only in case and spaces."""
        return next(iter(self._columns(name)), None)

    def values(self, cells: Sequence[str], names: Iterable[str]) -> dict[str, str]:
        """A row's cells under those of these names that the table has. Columns of one name give a line each."""
        padded, values = self._padded(cells), {}
        for name in names:
            if columns := self._columns(name):
                values[name] = "\n".join(dict.fromkeys(padded[at] for at in columns if padded[at]))
        return values

    def read(
        self, lines: LineDecoder, wanted: Sequence[str]
    ) -> Iterator[tuple[int, list[str], str, InputError | None]]:
        """Each row's number after the header, its cells, its lines as they stand, and what is wrong with it. The header
        names `wanted`."""
        self._lines, rows = lines, Rows(lines)
        if not (header := find_header(rows, wanted)):
            return
        self.header, self.separator, self.header_source = header
        self._decimal_mark = "," if _has_decimal_commas(rows, self.separator) else "."
        number = 0
        while row := rows.peek(self.separator, len(self.header)):
            source = rows.skip(row.line_count)
            number += 1
            if (error := self._fault(row, number)) or any(map(str.strip, row.cells)):
                yield number, row.cells, source, error

    def _fault(self, row: Row, number: int) -> InputError | None:
        if row.error:
            return row.error
        if row.has_broken_quotes:
            return InputError(f'row {number} has a quote that does not close at the end of its cell; write it as ""')
        if any(row.cells[len(self.header) :]):
            return InputError(f"row {number} has more cells than the header; quote its text")
        return None

    def _columns(self, name: str) -> list[int]:
        exact = [at for at, own in enumerate(self.header) if own == name]
        return exact or [at for at, own in enumerate(self.header) if loosely(own) == loosely(name)]

    def _padded(self, cells: Sequence[str]) -> list[str]:
        return [cells[at] if at < len(cells) else "" for at in range(len(self.header))]

    def _line(self, cells: Iterable[str]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator).writerow(map(_as_text, cells))
        return text.getvalue()


def _has_decimal_commas(rows: Rows, separator: str) -> bool:
    """Rows that come slowly through a pipe must not be waited for. Only a spreadsheet's export has semicolons."""
    sample = islice(rows.coming(separator), _ROWS_SAMPLED if separator == ";" else 1)
    marks = [found[1] for row in sample for cell in row.cells if (found := _DECIMAL.fullmatch(cell.strip()))]
    return marks.count(",") > marks.count(".")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula. An apostrophe makes it text."""
    is_formula = cell.lstrip().startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(cell.strip())
    return f"'{cell}" if is_formula else cell
