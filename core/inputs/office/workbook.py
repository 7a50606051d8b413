"""A workbook's cells as they are shown, by openpyxl. Dates are written in ISO form, which no reader can mistake."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from itertools import groupby
from typing import Any
from zipfile import ZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import require_within_limit
from llmkit.core.inputs.office.kinds import reading
from llmkit.core.inputs.office.markdown_table import markdown_table
from llmkit.core.inputs.office.number_format import shown_number
from llmkit.core.notices import log

_MOST_CELLS = 10_000_000
# A script can write a formula without its result. openpyxl gives such a cell as an empty one.
_FORMULA_WITHOUT_RESULT = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def sheet_rows(data: bytes, name: str, sheet: str | None) -> list[list[str]]:
    """The rows of that sheet, or else of the first visible one that has any. All are of one width."""
    with _opened(data, name) as book:
        sheets = _chosen(book, name, sheet)
        for each in sheets:
            if rows := _rows(each, name):
                if len(sheets) > 1:
                    log.warning("%s has %s; '%s' is read, and --sheet chooses", name, _listed(sheets), each.title)
                return rows
    return []


def workbook_text(data: bytes, name: str, sheet: str | None) -> str:
    """In Markdown, with a heading for each sheet and a table for each group of rows."""
    blocks = []
    with _opened(data, name) as book:
        for each in _chosen(book, name, sheet):
            if rows := _rows(each, name):
                blocks += [f"# {each.title}", *_blocks(rows)]
    if not blocks:
        raise InputError(f"{name} has no text in its cells; check the file, and any --sheet")
    return "\n\n".join(blocks) + "\n"


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Any]:
    with reading(name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl warns of each feature that it could not write back.
        with ZipFile(BytesIO(data)) as archive:
            parts = (part for part in archive.namelist() if part.startswith("xl/worksheets/"))
            if any(_FORMULA_WITHOUT_RESULT.search(archive.read(part)) for part in parts):
                log.warning("%s has formulas without results, which are read as empty; save it in a spreadsheet", name)
        with closing(openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)) as book:
            yield book


def _chosen(book: Any, name: str, sheet: str | None) -> list[Any]:
    if not (sheets := list(book.worksheets)):  # openpyxl finds none in the strict variant of the format.
        raise InputError(f"{name} has no sheet that can be read; save it as an ordinary Excel workbook")
    if sheet is None:
        if hidden := [each for each in sheets if each.sheet_state != "visible"]:
            log.warning("%s hides %s, which only --sheet reads", name, _listed(hidden))
        return [each for each in sheets if each not in hidden]
    named = [each for each in sheets if each.title.strip().casefold() == sheet.strip().casefold()]
    numbered = [each for number, each in enumerate(sheets, 1) if str(number) == sheet]
    if not named and not numbered:
        raise InputError(f"{name} has no sheet '{sheet}', but {_listed(sheets)}; name one of those in --sheet")
    return (named or numbered)[:1]


def _listed(sheets: list[Any]) -> str:
    return ("the sheets " if len(sheets) > 1 else "the sheet ") + ", ".join(f"'{each.title}'" for each in sheets)[:200]


def _rows(sheet: Any, name: str) -> list[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, and the cells beyond it would be lost.
    rows: list[list[str]] = []
    width = visited = characters = 0
    for cells in sheet.iter_rows():
        row = list(map(_shown, cells))
        while row and not row[-1]:
            row.pop()
        if row or (rows and rows[-1]):  # One empty row is kept of many.
            rows.append(row)
        width, visited = max(width, len(row)), visited + len(cells)
        characters += sum(map(len, row))
        require_within_limit(characters, f"the text of {name}")
        if max(visited, width * len(rows)) > _MOST_CELLS:
            raise InputError(f"a sheet of {name} spans more than the limit of {_MOST_CELLS:,} cells; split it")
    return [row + [""] * (width - len(row)) for row in rows]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return shown_number(value, cell.number_format or "General")
    if isinstance(value, datetime.datetime):
        shows_time = "h" in re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", cell.number_format).lower()
        return f"{value.date()} {_clock(value.time())}" if shows_time else str(value.date())
    if isinstance(value, datetime.time):
        return _clock(value)
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" if value.days < 0 else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    text = unescape(str(value)).replace("\r\n", "\n").replace("\r", "\n")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # An emoji is escaped in two halves.


def _clock(time: datetime.time) -> str:
    return time.isoformat("seconds" if time.second else "minutes")


def _blocks(rows: list[list[str]]) -> Iterator[str]:
    """Empty rows part the tables, and a row with one cell above a table is its title."""
    for is_filled, group in groupby(rows, key=any):
        table = list(group) if is_filled else []
        titles = next((at for at, row in enumerate(table) if sum(map(bool, row)) > 1), len(table))
        yield from ("".join(row) for row in table[:titles])
        columns = [column for column in zip(*table[titles:], strict=True) if any(column)]
        if columns:
            yield markdown_table(list(zip(*columns, strict=True)))
