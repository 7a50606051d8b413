"""Cutting a document into the excerpts that are searched. Each is about as long as an embedding model reads at once."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from llmkit.core.inputs.document import Document
from llmkit.core.inputs.formats import read_transcript
from llmkit.core.inputs.markdown import MARKDOWN_SUFFIXES
from llmkit.core.language.chunking import split
from llmkit.core.language.windows import windows
from llmkit.core.search.excerpt import BETWEEN_PARAGRAPHS, Excerpt

# Sizes are in bytes of UTF-8, which follow the number of tokens in every script better than characters do.
_MOST_BYTES, _ENOUGH_BYTES = 1000, 300
# A longer run of lines, such as a table or a log, is no paragraph that a reader could find by its first line.
_LONGEST_PARAGRAPH_BYTES = 3000
_LONGEST_TITLE = 200  # In characters.
_PARAGRAPH = re.compile(r"^[^\S\n]*+\S.*+(?:\n[^\S\n]*+\S.*+)*+", re.MULTILINE)
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_FENCE = re.compile(r"^ *(?:```|~~~)", re.MULTILINE)
_EMBEDDED_FILE = re.compile(r"(?<=;base64,)[\w+/=]+")


class _Paragraph(NamedTuple):
    start: int
    """Its position in the document's text."""
    text: str
    heading: str | None = None
    """If it begins with one."""


def excerpts(document: Document) -> Iterator[Excerpt]:
    """Short paragraphs are joined, though not across a heading or a page. A long one is cut into windows."""
    line_ends = [found.start() for found in re.finditer("\n", document.text)]
    name, heading = _name(document), ""
    for group in _groups(document):
        heading = group[0].heading or heading
        title = ": ".join(dict.fromkeys(filter(None, (name, heading))))[:_LONGEST_TITLE]
        lines = [bisect_left(line_ends, paragraph.start) + 1 for paragraph in group]
        page = document.page_at(group[0].start)
        *short, last = (paragraph.text for paragraph in group)
        for number, window in enumerate(_windows(last)):
            if number:
                yield Excerpt(title, window, lines[-1:], page)
            else:
                yield Excerpt(title, BETWEEN_PARAGRAPHS.join([*short, window]), lines, page)


def _name(document: Document) -> str:
    if document.sections is not None:
        return ", ".join(str(each) for each in (document.author, document.date, document.subject) if each)
    # A file's name need not be Unicode, and SQLite's text must be.
    return PurePath(document.name).stem.replace("_", " ").encode(errors="replace").decode()


def _windows(text: str) -> list[str]:
    if _size(text) <= _MOST_BYTES:
        return [text]
    return [window.text.strip() for window in windows(text, _MOST_BYTES, _size)]


def _groups(document: Document) -> Iterator[list[_Paragraph]]:
    group: list[_Paragraph] = []
    for paragraph in _paragraphs(document):
        if not paragraph.text:
            continue
        if group and (
            sum(_size(each.text) for each in group) >= _ENOUGH_BYTES
            or document.page_at(paragraph.start) != document.page_at(group[0].start)
            or (paragraph.heading and not group[-1].heading)
        ):
            yield group
            group = []
        group.append(paragraph)
    if group:
        yield group


def _paragraphs(document: Document) -> Iterator[_Paragraph]:
    if (turns := read_transcript(document.text)) is not None:
        for turn in turns:
            speaker = f"{turn.speaker}: " if turn.speaker else ""
            for start, piece in _pieces(turn.text):
                spans = turn.spans(start, start + len(piece))
                yield _Paragraph(spans[0][0] if spans else 0, speaker + " ".join(piece.split()))
        return
    has_headings = document.is_converted or document.name.lower().endswith(MARKDOWN_SUFFIXES)
    is_in_code = False
    for found in _PARAGRAPH.finditer(document.text):
        heading = _HEADING.match(found[0]) if has_headings and not is_in_code else None
        is_in_code ^= len(_FENCE.findall(found[0])) % 2 == 1
        if _size(found[0]) <= _LONGEST_PARAGRAPH_BYTES or ";base64," in found[0]:
            yield _Paragraph(found.start(), _EMBEDDED_FILE.sub("", found[0]), heading and heading[1])
            continue
        for start, piece in _pieces(found[0]):
            yield _Paragraph(found.start() + start, piece, heading[1] if heading and not start else None)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Runs of whole lines, or the sentences of a line that is too long, each with its position."""
    start, piece = 0, ""
    for line in text.splitlines(keepends=True):
        for part in split(line, _MOST_BYTES, _size):
            if piece and _size(piece + part) > _MOST_BYTES:
                yield start, piece.rstrip()
                start, piece = start + len(piece), ""
            piece += part
    yield start, piece.rstrip()


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
