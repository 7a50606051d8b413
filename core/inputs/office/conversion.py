"""From the bytes of a PDF, a Word file or a workbook to its text."""

import csv
import io
from itertools import accumulate

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import BYTE_ORDER_MARK, require_within_limit
from llmkit.core.inputs.document import Document
from llmkit.core.inputs.office.kinds import office_kind


def converted_document(data: bytes, name: str = "the input", sheet: str | None = None) -> Document | None:
    """None if the bytes are not such a file. Of a workbook it holds `sheet`, or else all that are visible."""
    kind, page_starts = office_kind(data, name), tuple[int, ...]()
    if kind == "PDF":
        from llmkit.core.inputs.office.pdf import page_texts

        pages = [f"{page}\n\n" if page else "" for page in page_texts(data, name)]
        text, page_starts = "".join(pages)[:-1], (0, *accumulate(map(len, pages[:-1])))
    elif kind == "Word file":
        from llmkit.core.inputs.office.word import word_text

        text = word_text(data, name)
    elif kind == "workbook":
        from llmkit.core.inputs.office.workbook import workbook_text

        text = workbook_text(data, name, sheet)
    else:
        return None
    require_within_limit(len(text), f"the text of {name}")
    return Document(text, name=name, is_converted=True, page_starts=page_starts)


def converted_table(data: bytes, name: str, sheet: str | None = None) -> str | None:
    """A workbook's sheet as the CSV that a spreadsheet would save. None if the bytes are not such a file."""
    if not (kind := office_kind(data, name)):
        return None
    if kind != "workbook":
        raise InputError(f"{name} is a {kind}, which has no rows; give a table or a workbook")
    from llmkit.core.inputs.office.workbook import sheet_rows

    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(sheet_rows(data, name, sheet))
    return BYTE_ORDER_MARK + text.getvalue()
