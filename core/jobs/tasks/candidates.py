"""Cutting passages into the stretches that may each hold one task."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from llmkit.core.inputs.passage import Passage, Span, State
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language import lexicon
from llmkit.core.language.chunking import split
from llmkit.core.language.language import Language

_MOST_CHARACTERS = 480
_TICKED = re.compile(r"[✓✔✅☑]|.*[✓✔✅]\W*$", re.DOTALL)


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    start: int
    end: int
    marked: State | None = None
    """What a checkbox, a label or a heading already says about it."""

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def literals(self) -> list[Span]:
        inside = (span for span in self.passage.literals if self.start <= span[0] and span[1] <= self.end)
        return [(start - self.start, end - self.start) for start, end in inside]

    @property
    def labelled_speaker(self) -> str | None:
        """The person whose name stands in front of it, rather than the author of the whole."""
        return self.passage.speaker if self.passage.label and lexicon.is_person(self.passage.label) else None


def candidates(passages: Iterable[Passage], default: Language | None = None) -> Iterator[Candidate]:
    """`default` is the language of a sentence that shows none."""
    section: State | None = None
    for passage in passages:
        is_running_text = passage.kind in ("paragraph", "speech", "fragment")
        if passage.kind == "heading" or (is_running_text and passage.text.endswith(":")):
            section = _labelled(passage.text.strip(": "))
            if section or passage.kind == "heading":
                continue
        elif passage.kind == "row" or (passage.kind == "fragment" and passage.lines[0].text.endswith(",")):
            continue  # A fragment with such a comma is a greeting, or the closing of a mail.
        elif passage.kind == "speech" or (is_running_text and not passage.label):
            section = None
        marked = passage.state or _labelled(passage.label or "") or section
        for span in _lines(passage) if marked else _clauses(passage, default):
            for start, end in _short_parts(passage.text, span):
                text = passage.text[start:end]
                if re.search(r"[^\W\d]", text):
                    yield Candidate(passage, start, end, "done" if _is_done(text) else marked)


def _labelled(label: str) -> State | None:
    if lexicon.anywhere().todo_labels.fullmatch(label):
        return "open"
    if lexicon.anywhere().done_labels.fullmatch(label):
        return "done"
    return None


def _is_done(text: str) -> bool:
    known = lexicon.anywhere()
    return bool(_TICKED.match(text) or known.done_prefixes.match(text) or known.done_suffixes.search(text))


def _lines(passage: Passage) -> Iterator[Span]:
    return (line.span() for line in re.finditer(".+", passage.text))


def _clauses(passage: Passage, default: Language | None) -> Iterator[Span]:
    """The sentences, each cut again where a second task begins."""
    for offset, end in passage.sentences():
        sentence, start = passage.text[offset:end], 0
        for boundary in Phrasing.of(sentence, default).words.next_task.matches(sentence):
            if len(sentence[start : boundary.start()].split()) > 2:  # "Tom and Ann will" is one task.
                yield offset + start, offset + boundary.start()
                start = boundary.end()
        yield offset + start, end


def _short_parts(text: str, span: Span) -> Iterator[Span]:
    position = span[0]
    for part in split(text[span[0] : span[1]], _MOST_CHARACTERS, len):
        yield position + len(part) - len(part.lstrip()), position + len(part.rstrip())
        position += len(part)
