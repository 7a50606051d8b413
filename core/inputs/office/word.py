"""A Word file's final text, as Markdown. mammoth resolves its styles, tracked changes and content controls."""

import re
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

import mammoth

from llmkit.core.errors import InputError
from llmkit.core.inputs.office.kinds import reading
from llmkit.core.inputs.office.markdown_table import markdown_table
from llmkit.core.notices import log

_STYLES = "p[style-name='Title'] => h1:fresh"
_LISTS = ("ul", "ol")
_BLOCKS = ("p", "table", *_LISTS)
_BODY_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_SIMPLE_FIELD = re.compile(rb"(</?\w+:)fldSimple\b")


def word_text(data: bytes, name: str) -> str:
    with reading(name), ZipFile(BytesIO(data)) as archive:
        result = mammoth.convert_to_html(
            _with_plain_fields(archive),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda image: [],
        )
        body = _blocks(fromstring(f"<body>{result.value}</body>"))
        blocks = [*_margin_lines(archive, "header"), *body, *_margin_lines(archive, "footer")]
    if any("oMath" in message.message for message in result.messages):
        log.warning("the equations in %s are not read", name)
    if any("altChunk" in message.message for message in result.messages):
        raise InputError(f"{name} embeds a document of another format; open it in Word and save it again")
    if not blocks:
        raise InputError(f"{name} has no text; if it holds pictures of text, run OCR on them first")
    return "\n\n".join(blocks) + "\n"


def _with_plain_fields(archive: ZipFile) -> BytesIO:
    """mammoth drops a simple field, such as a merged name or a date. Under this tag it reads the field's result."""
    copy = BytesIO()
    with ZipFile(copy, "w") as written:
        for part in archive.namelist():
            content = archive.read(part)
            written.writestr(
                part, _SIMPLE_FIELD.sub(rb"\1smartTag", content) if _BODY_PART.fullmatch(part) else content
            )
    return copy


def _margin_lines(archive: ZipFile, margin: str) -> list[str]:
    """The lines of the headers or the footers, each once. mammoth leaves them out, and a letterhead stands there."""
    parts = sorted(part for part in archive.namelist() if re.fullmatch(rf"word/{margin}\d*\.xml", part))
    lines = []
    for part in parts:
        for paragraph in fromstring(archive.read(part)).iterfind(".//{*}p"):
            lines.append(" ".join("".join(_own_words(paragraph)).split()))
    return [line for line in dict.fromkeys(lines) if line and not line.isdigit()]


def _own_words(element: Element) -> Iterator[str]:
    """Those of a paragraph in Word's XML, without the paragraphs of its text boxes."""
    for child in element:
        tag = child.tag.rpartition("}")[2]
        if tag == "t":
            yield child.text or ""
        elif tag in ("tab", "ptab", "br"):
            yield " "
        elif tag not in ("p", "moveFrom"):
            yield from _own_words(child)


def _blocks(parent: Element) -> Iterator[str]:
    """The paragraphs, lists and tables in an element of mammoth's HTML."""
    for element in parent:
        if element.tag == "table":
            yield from _table(element)
        elif element.tag in _LISTS:
            yield "\n".join(_items(element))
        elif text := _words(element).strip():
            is_heading = re.fullmatch(r"h\d", element.tag)
            yield f"{'#' * int(element.tag[1])} {' '.join(text.split())}" if is_heading else text


def _items(parent: Element, depth: int = 0) -> Iterator[str]:
    """mammoth does not keep Word's numbers, and counting anew could give wrong ones, so every item gets a dash."""
    for item in parent:
        parts = [_words(item), *(_words(child) for child in item if child.tag == "p")]  # A footnote has paragraphs.
        note = re.search(r"note-(\d+)$", item.get("id", ""))
        if text := " ".join(" ".join(parts).split()):
            yield f"{'  ' * depth}- {text}" if not note else f"[^{note[1]}]: {text}"
        for child in item:
            if child.tag in _LISTS:
                yield from _items(child, depth + 1)


def _table(table: Element) -> Iterator[str]:
    rows = [*table.iterfind("thead/tr"), *table.iterfind("tbody/tr"), *table.iterfind("tr")]
    cells = [cell for row in rows for cell in row]
    if len(rows) == 1 or len(cells) == len(rows) or table.find(".//table") is not None:  # It only lays out the page.
        yield from (block for cell in cells for block in _blocks(cell))
        return
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[number]:
                column += 1
            text, width = " ".join(_blocks(cell)), min(int(cell.get("colspan", 1)), 64)  # Word's most columns.
            for below in grid[number : number + int(cell.get("rowspan", 1))]:
                below.update(dict.fromkeys(range(column, column + width), "") | {column: text})
    filled = [[row.get(column, "") for column in range(max(row) + 1)] for row in grid if any(row.values())]
    if filled:
        yield markdown_table(filled)


def _words(element: Element) -> str:
    """Its own text, without that of the blocks in it."""
    link = element.get("href", "")
    if element.tag == "br":
        return "\n"
    if element.tag == "input":
        return "[x]" if element.get("checked") else "[ ]"
    if note := re.fullmatch(r"#(?:foot|end)note-(ref-)?(\d+)", link):
        return "" if note[1] else f"[^{note[2]}]"
    inner = (("" if child.tag in _BLOCKS else _words(child)) + (child.tail or "") for child in element)
    text = ((element.text or "") + "".join(inner)).replace("\N{SOFT HYPHEN}", "")
    return f"~~{text}~~" if element.tag == "s" and text.strip() else text
