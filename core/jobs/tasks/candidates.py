"""Cutting a text into the stretches that may each hold one task. Every one is a verbatim part of the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from llmkit.core.inputs.layout import Block, blocks
from llmkit.core.language.sentences import sentences, split

_MOST_CHARACTERS = 480
_TODO_LABEL = re.compile(
    r"to-? ?dos?|action(?: items?| points?)?s?|next steps?|tasks?|reminder|follow[- ]?ups?|fixme", re.IGNORECASE
)
_DONE_LABEL = re.compile(r"done|completed?|finished|cancell?ed|dropped", re.IGNORECASE)
_NOT_A_PERSON = re.compile(
    r"notes?|subject|re|fwd?|to|cc|from|date|agenda|update|status|decision|idea|ps|p\.s\.|fyi|question|attendees|summary|important",
    re.IGNORECASE,
)
_DONE = re.compile(
    r"~~.*~~\W*$|[✓✔✅☑]|(?-i:DONE|CANCELL?ED)\b"
    r"|.*(?:[(\[](?:done|cancell?ed)[)\]]|[-–—:] *(?:done|cancell?ed)|[✓✔✅])\W*$",
    re.IGNORECASE | re.DOTALL,
)
# Where a second task begins inside a sentence, as it often does in dictation.
_NEXT_TASK = re.compile(
    r"""(?:[,;]?\s+(?:and\s+then|and\s+also|oh\s+and|and|also|then|plus)|;)\s+(?=(?:also\s+)?(?:
        (?:[Ii]|we|you)\s+(?:also\s+|still\s+)?(?:need\s+to|have\s+to|must|should|will)|(?:[Ii]|we)['’]ll
        |remember\s+to|remind\s+me|don['’]?t\s+forget|please|(?:can|could)\s+you)\b)
    |(?:(?<=[a-z]),?\s+and|[,;])\s+(?=[A-Z][a-z]+\s+(?:will|needs\s+to|should|has\s+to)\s)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Candidate:
    quote: str
    speaker: str | None = None
    marked: Literal["open", "done", None] = None
    """What a checkbox, a label or a heading already says about it."""
    in_list: bool = False


def candidates(text: str) -> Iterator[Candidate]:
    section: Literal["open", "done", None] = None
    for block in blocks(text):
        prose = " ".join(text[start:end] for start, end in block.spans).strip()
        if block.kind == "heading" or (block.kind == "paragraph" and (not prose or prose.endswith(":"))):
            section = _labelled(prose.strip(":*_ ") or block.speaker or "")
            if section or block.kind == "heading":
                continue
        elif block.kind == "paragraph" and not block.speaker:
            section = None
        label = block.speaker or ""
        speaker = None if _labelled(label) or _NOT_A_PERSON.fullmatch(label) else block.speaker
        box = block.marker.endswith("]") and block.marker[-2]
        marked = ("open" if box in " \xa0/>" else "done") if box else _labelled(label) or section
        for stretch in _stretches(text, block):
            parts = [stretch] if marked else (part for whole in sentences(stretch) for part in _tasks_in(whole))
            for quote in (piece.strip() for part in parts for piece in split(part, _MOST_CHARACTERS, len)):
                if re.search(r"[^\W\d]", quote):
                    yield Candidate(quote, speaker, "done" if _DONE.match(quote) else marked, block.kind == "item")


def _labelled(label: str) -> Literal["open", "done", None]:
    return "open" if _TODO_LABEL.fullmatch(label) else "done" if _DONE_LABEL.fullmatch(label) else None


def _stretches(text: str, block: Block) -> Iterator[str]:
    """A block's lines, joined where they were only wrapped, and where nothing but the line end lies between."""
    start = block.spans[0][0]
    for (line_start, end), (following, _) in zip(block.spans, [*block.spans[1:], (len(text), 0)], strict=True):
        is_wrapped = end - line_start > 55 or (text[following : following + 1].islower() and end - line_start > 30)
        if end == block.spans[-1][1] or text[end:following].strip() or not is_wrapped:
            yield text[start:end]
            start = following


def _tasks_in(sentence: str) -> Iterator[str]:
    start = 0
    for boundary in _NEXT_TASK.finditer(sentence):
        if len(sentence[start : boundary.start()].split()) > 2:  # "Tom and Ann will" is one task.
            yield sentence[start : boundary.start()]
            start = boundary.end()
    yield sentence[start:]
