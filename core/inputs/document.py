"""A job's input: its text, the passages of prose in it, and the way back to its file."""

import datetime
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from llmkit.core.inputs.decoding import BYTE_ORDER_MARK
from llmkit.core.inputs.edits import Edit, applied, placed
from llmkit.core.inputs.passage import Passage, Section
from llmkit.core.inputs.saved import Saved, SavedText

_EMPHASIS = "*_="
_WITHOUT_LAYOUT = str.maketrans("", "", _EMPHASIS + ">\\")


@dataclass(frozen=True)
class Document:
    """Text, with what its file says about it. A job takes one of these wherever it takes plain text."""

    text: str
    """All of the file, with `\\n` line ends. Of a mail, what its sender wrote or forwarded."""
    date: datetime.date | None = None
    author: str | None = None
    # Journals hold a hash of the `repr`, so it shows only the fields above.
    name: str = field(default="the input", kw_only=True, repr=False, compare=False)
    """For messages, and for what its suffix says about the format."""
    sections: tuple[Section, ...] | None = field(default=None, kw_only=True, repr=False, compare=False)
    """For a mail, who wrote which part of the text."""
    subject: str | None = field(default=None, kw_only=True, repr=False, compare=False)
    saved: Saved | None = field(default=None, kw_only=True, repr=False, compare=False)
    is_converted: bool = field(default=False, kw_only=True, repr=False, compare=False)
    """Whether the text was taken from a PDF, a Word file or a workbook, which is never written."""
    page_starts: tuple[int, ...] = field(default=(), kw_only=True, repr=False, compare=False)
    """Where in the text each page of a PDF begins."""

    @cached_property
    def passages(self) -> tuple[Passage, ...]:
        """The prose, in order. Raises `InputError` for data that no reader knows, such as XML."""
        # The readers are imported here, since `run` needs none of them.
        from llmkit.core.inputs.formats import read_converted, read_passages

        found = read_converted(self.text) if self.is_converted else read_passages(self.text, self.name, self.sections)
        if self.sections is not None or not (self.author or self.date):
            return tuple(found)
        return tuple(replace(each, speaker=each.speaker or self.author, date=each.date or self.date) for each in found)

    @property
    def content(self) -> str:
        """What it is about: a note's title and body, code included, or only the words of a transcript."""
        from llmkit.core.inputs.formats import read_content

        if self.is_converted or self.sections is not None:
            return self.text
        return read_content(self.text, self.name)

    @property
    def prose(self) -> str:
        """Only the words of its passages."""
        return "\n\n".join(passage.text for passage in self.passages)

    @property
    def plain(self) -> str:
        """What a prompt should show of it: a transcript's turns, a mail with its sender and subject, or else all."""
        from llmkit.core.inputs.formats import read_transcript

        if self.sections is not None:
            headers = {"From": self.author, "Date": self.date, "Subject": self.subject}
            lines = [f"{name}: {value}\n" for name, value in headers.items() if value]
            return "".join([*lines, "\n", self.text]).lstrip("\n")
        if (turns := read_transcript(self.text)) is None:
            return self.text
        return "".join(f"{turn.speaker}: {turn.text}\n" if turn.speaker else f"{turn.text}\n" for turn in turns)

    def page_at(self, position: int) -> int | None:
        """The page of a PDF, counted from 1, that holds this position of the text."""
        return bisect_right(self.page_starts, position) or None

    def quote(self, passage: Passage, start: int, end: int) -> str:
        """`passage.text[start:end]` as the file spells it, or as prose where cues or tags stand within it."""
        prose, spans = passage.text[start:end], passage.spans(start, end)
        if not spans:
            return prose
        first, last = spans[0][0], spans[-1][1]
        source = self.text[first:last]
        if source.split() == prose.split():
            return source
        if (
            passage.line_at(start).in_json
            or source.translate(_WITHOUT_LAYOUT).split() != prose.translate(_WITHOUT_LAYOUT).split()
        ):
            return prose
        while first and self.text[first - 1] in _EMPHASIS:
            first -= 1
        while last < len(self.text) and self.text[last] in _EMPHASIS:
            last += 1
        return self.text[first:last]

    def is_plain(self, passage: Passage, start: int, end: int) -> bool:
        """Whether `passage.text[start:end]` stands in the file as bare words, so that others can take their place."""
        prose, spans = passage.text[start:end], passage.spans(start, end)
        if not spans or "\n" in prose or any(left < end and start < right for left, right in passage.literals):
            return False
        return self.text[spans[0][0] : spans[-1][1]].split() == prose.split()

    def place(self, passage: Passage, edits: Iterable[Edit]) -> list[Edit]:
        """Edits to a passage's text, as edits to this document's."""
        return placed(self.text, passage, edits)

    def edited(self, edits: Iterable[Edit], *, own_line_ends: bool = False) -> str:
        """The text after these edits to it."""
        if own_line_ends and isinstance(self.saved, SavedText):
            return self.saved.edited(edits).removeprefix(BYTE_ORDER_MARK)
        return applied(self.text, edits)

    def to_bytes(self, edits: Iterable[Edit] = ()) -> bytes:
        """The file that it was read from, with these edits and with every other byte as it was.

        Of a converted file it is only the text.
        """
        return self.saved.written(edits) if self.saved else self.edited(edits).encode()
