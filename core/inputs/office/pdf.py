"""The text of a PDF's pages, from the characters and places that PDFium finds."""

import ctypes
import math
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw as pdfium

from llmkit.core.errors import InputError
from llmkit.core.inputs.office.hyphens import without_line_end_hyphens
from llmkit.core.inputs.office.kinds import encrypted, reading
from llmkit.core.inputs.office.page_layout import Fragment, lines_in_order
from llmkit.core.notices import first_names, log

_MOST_PAGES = 10_000
_PAGES_NAMED = 10
_WIDEST_SPACE = 1.2  # In the heights of a line. A wider gap parts two cells or two columns.
# PDFium has a code of its own for a hyphen at a line's end, and some fonts give the soft one for any hyphen.
_SPELLINGS = {0x02: "-", 0xFFFE: "-", 0xAD: "-", 0x2010: "-"}
_SPELLINGS |= {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_lock = threading.Lock()  # PDFium is not thread-safe, even for different files.


def page_texts(data: bytes, name: str) -> list[str]:
    """A page without text is empty, and is named in a notice."""
    with _lock, reading(name), closing(_opened(data, name)) as pdf:
        if len(pdf) > _MOST_PAGES:
            raise InputError(f"{name} has more than the limit of {_MOST_PAGES:,} pages; split it")
        pdf.init_forms()
        pages = [_page_text(pdf, number) for number in range(len(pdf))]
    empty = [str(number) for number, page in enumerate(pages, 1) if not page]
    if len(empty) == len(pages):
        raise InputError(f"{name} has no text, so it is probably a scan; run OCR on it first, as with ocrmypdf")
    if empty:
        places = f"page{'s' * (len(empty) > 1)} {first_names(empty, _PAGES_NAMED)}"
        log.warning("%s has no text on %s; if that is a scan, run OCR on it first", name, places)
    return without_line_end_hyphens(pages)


def _opened(data: bytes, name: str) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise encrypted(name) from error
        raise


def _page_text(pdf: pypdfium2.PdfDocument, number: int) -> str:
    with closing(pdf[number]) as page:
        # What was typed into a form or onto a page is no part of its text until it is flattened, here in memory.
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    with closing(pdf[number]) as page, closing(page.get_textpage()) as characters:
        by_direction = defaultdict(list)
        for direction, fragment in _fragments(characters):
            by_direction[direction].append(fragment)
    groups = sorted(by_direction.values(), key=lambda group: -sum(len(each.text) for each in group))
    text = "\n\n".join("\n".join(lines_in_order(group)) for group in groups)
    # Beyond the first plane, PDFium can give a character in two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return text if any(map(str.isalnum, text)) else ""


def _fragments(characters: pypdfium2.PdfTextPage) -> Iterator[tuple[int, Fragment]]:
    """The runs of characters that stand together, each with its direction in quarter turns."""
    current: Fragment | None = None
    current_direction, space = 0, ""
    for text, direction, box in _placed_characters(characters):
        if not box:
            space = " "
            continue
        if current and direction == current_direction and current.is_continued_by(box, _WIDEST_SPACE):
            current.extend(space + text, box)
        else:
            if current:
                yield current_direction, current
            current, current_direction = box, direction
        space = ""
    if current:
        yield current_direction, current


def _placed_characters(characters: pypdfium2.PdfTextPage) -> Iterator[tuple[str, int, Fragment | None]]:
    """A space has no box. The others are turned so that their text runs to the right, and heights count downwards."""
    handle, box, matrix = characters.raw, pdfium.FS_RECTF(), pdfium.FS_MATRIX()
    for index in range(characters.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, index)
        text = _SPELLINGS.get(code) or (chr(code) if 0x20 < code < 0x110000 else " ")
        if text.isspace() or not pdfium.FPDFText_GetLooseCharBox(handle, index, ctypes.byref(box)):
            yield " ", 0, None
            continue
        pdfium.FPDFText_GetMatrix(handle, index, ctypes.byref(matrix))
        direction = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
        left, top, right, bottom = box.left, -box.top, box.right, -box.bottom
        for _ in range(direction):
            left, top, right, bottom = -bottom, left, -top, right
        yield text, direction, Fragment(text, left, top, right, bottom)
