"""Finding a table's header and its separator, below whatever a bank or a tracker has put above it."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from llmkit.core.errors import InputError
from llmkit.core.inputs.rows import Row, Rows
from llmkit.core.notices import log

_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 100
_COLUMN_NUMBER = re.compile(r"[1-9]\d{0,2}")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}(?:[ T][\d:.+Z]+)?")
_AMOUNT = re.compile(r"[-+(]?[$€£]?\d[\d,' ]*(?:\.\d{3})*[.,]\d\d[-)]?(?: ?[$€£])?")


class Header(NamedTuple):
    names: list[str]
    separator: str
    source: str = ""
    """Its line as it stands in the table. Empty if the table has none."""


def find_header(rows: Rows, wanted: Sequence[str]) -> Header | None:
    """Skip to the first row of data. None for an empty input.

    The header is the first row that names the wanted columns, under any separator. If those are wanted by number, the
    table needs none.
    """
    above: list[Row] = []
    while len(above) < _MOST_TITLE_ROWS:
        readings = [(row, separator) for separator in _SEPARATORS if (row := rows.peek(separator))]
        if not readings:
            break
        readings.sort(key=lambda reading: (reading[0].has_broken_quotes, -len(reading[0].cells)))
        for row, separator in readings:
            if header := _header_at(row, rows, separator, wanted, is_first=not above):
                if any(not title.cells[0].lower().startswith("sep=") for title in above):
                    log.warning("what stands above the table's header is left out")
                return header
        row = readings[0][0]
        rows.skip(row.line_count)
        if row.error or _filled(row):
            above.append(row._replace(cells=row.cells or [""]))
    if above:
        raise next((row.error for row in above if row.error), None) or _no_column(wanted, above)
    return None


def loosely(name: str) -> str:
    return " ".join(name.split()).casefold()


def _header_at(row: Row, rows: Rows, separator: str, wanted: Sequence[str], *, is_first: bool) -> Header | None:
    if row.error or not _filled(row):
        return None
    if all(map(_COLUMN_NUMBER.fullmatch, wanted)) and not _numbers_its_columns(row, wanted):
        if len(row.cells) < max(map(int, wanted)) or row.cells[0].lower().startswith("sep="):
            return None
        return Header([str(number) for number in range(1, len(row.cells) + 1)], separator)
    if _missing(wanted, row) or _is_label(row, rows, separator, wanted, is_first=is_first):
        return None
    if _is_data(row, rows, separator):
        number = list(map(loosely, row.cells)).index(loosely(wanted[0])) + 1
        raise InputError(f"the table has no header; name its columns by number, as in --template '{{{number}}}'")
    return Header(row.cells, separator, rows.skip(row.line_count))


def _numbers_its_columns(row: Row, wanted: Sequence[str]) -> bool:
    """Whether it is a header such as `0,1,2`, and no data that happens to hold the wanted numbers."""
    numbers = [int(cell) for cell in map(str.strip, row.cells) if cell.isdecimal() and len(cell) < 4]
    counts_up = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return counts_up and not _missing(wanted, row)


def _is_label(row: Row, rows: Rows, separator: str, wanted: Sequence[str], *, is_first: bool) -> bool:
    """Whether it is a line such as `Date;31/01/2026;;`, above a wider row that names the wanted columns too."""
    if _filled(row) > 2 or (is_first and _filled(row) == len(row.cells)):
        return False
    below = islice(rows.coming(separator), 1, _MOST_TITLE_ROWS)
    return any(_filled(other) > 2 and not _missing(wanted, other) for other in below)


def _is_data(row: Row, rows: Rows, separator: str) -> bool:
    """Whether a date or an amount stands in it, with another below. A header of months has amounts below its dates."""
    dates, amounts = _columns_of(_DATE, row), _columns_of(_AMOUNT, row)
    if len(amounts) > 1:  # A header may have a series, such as 2026.01 and 2026.02.
        amounts = set()
    if not dates and not amounts:
        return False
    below = next(islice(rows.coming(separator), 1, None), row)
    return bool(dates & _columns_of(_DATE, below) or amounts & _columns_of(_AMOUNT, below))


def _columns_of(kind: re.Pattern[str], row: Row) -> set[int]:
    return {at for at, cell in enumerate(row.cells) if kind.fullmatch(cell.strip())}


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _missing(wanted: Sequence[str], row: Row) -> list[str]:
    names = set(map(loosely, row.cells))
    return [name for name in wanted if loosely(name) not in names]


def _no_column(wanted: Sequence[str], rows: list[Row]) -> InputError:
    header = min(rows, key=lambda row: (len(_missing(wanted, row)), -_filled(row)))
    return InputError(
        f"the table has no column '{_missing(wanted, header)[0]}' (it begins {', '.join(header.cells)[:60]!r}); "
        "name its columns with --template, as in '{subject}: {body}', or as in '{3}' if it has no header"
    )
