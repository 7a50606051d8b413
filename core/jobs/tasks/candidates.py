"""Cutting a text into the stretches that may each hold one task. Every one is a verbatim part of the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from llmkit.core.inputs.layout import Block, blocks
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language import lexicon
from llmkit.core.language.chunking import split
from llmkit.core.language.language import Language
from llmkit.core.language.sentences import sentences

_MOST_CHARACTERS = 480
_TICKED = re.compile(r"~~.*~~\W*$|[✓✔✅☑]|.*[✓✔✅]\W*$", re.DOTALL)


@dataclass(frozen=True)
class Candidate:
    quote: str
    speaker: str | None = None
    marked: Literal["open", "done", None] = None
    """What a checkbox, a label or a heading already says about it."""
    in_list: bool = False


def candidates(text: str, default: Language | None = None) -> Iterator[Candidate]:
    """`default` is the language of a sentence that shows none."""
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
        speaker = None if _labelled(label) or lexicon.anywhere().other_labels.fullmatch(label) else block.speaker
        marked = _checkbox(block.marker) or _labelled(label) or section
        for stretch in _stretches(text, block):
            parts = [stretch] if marked else _clauses(stretch, default)
            for quote in (piece.strip() for part in parts for piece in split(part, _MOST_CHARACTERS, len)):
                if re.search(r"[^\W\d]", quote):
                    yield Candidate(quote, speaker, "done" if _is_done(quote) else marked, block.kind == "item")


def _checkbox(marker: str) -> Literal["open", "done", None]:
    if not marker.endswith("]"):
        return None
    return "open" if marker[-2] in " \xa0/>" else "done"


def _labelled(label: str) -> Literal["open", "done", None]:
    if lexicon.anywhere().todo_labels.fullmatch(label):
        return "open"
    if lexicon.anywhere().done_labels.fullmatch(label):
        return "done"
    return None


def _is_done(quote: str) -> bool:
    known = lexicon.anywhere()
    return bool(_TICKED.match(quote) or known.done_prefixes.match(quote) or known.done_suffixes.search(quote))


def _stretches(text: str, block: Block) -> Iterator[str]:
    """A block's lines, joined where they were only wrapped, and where nothing but the line end lies between."""
    start = block.spans[0][0]
    for (line_start, end), (following, _) in zip(block.spans, [*block.spans[1:], (len(text), 0)], strict=True):
        is_wrapped = end - line_start > 55 or (text[following : following + 1].islower() and end - line_start > 30)
        if end == block.spans[-1][1] or text[end:following].strip() or not is_wrapped:
            yield text[start:end]
            start = following


def _clauses(text: str, default: Language | None) -> Iterator[str]:
    """The sentences, each cut again where a second task begins."""
    for sentence in sentences(text):
        start = 0
        for boundary in Phrasing.of(sentence, default).words.next_task.matches(sentence):
            if len(sentence[start : boundary.start()].split()) > 2:  # "Tom and Ann will" is one task.
                yield sentence[start : boundary.start()]
                start = boundary.end()
        yield sentence[start:]
