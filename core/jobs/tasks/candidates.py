"""Cutting passages into the stretches that may each hold one task."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from llmkit.core.inputs.passage import Passage, Span, State
from llmkit.core.jobs.cleanup.rules import tidied
from llmkit.core.jobs.tasks.phrasing import Directive, Phrasing
from llmkit.core.jobs.tasks.tables import TaskRow, task_row
from llmkit.core.language import lexicon
from llmkit.core.language.chunking import split
from llmkit.core.language.language import Language

_MOST_CHARACTERS = 400
_TICKED = re.compile(r"[✓✔✅☑]|.*[✓✔✅]\W*$", re.DOTALL)
_PAUSE = re.compile(r"(?:…|\.\.\.)(?= \w)")


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    start: int
    end: int
    default: Language | None = None
    """Its language, if it shows none."""
    marked: State | None = None
    """What a checkbox, a label or a heading already says about it."""
    head: str = ""
    """The sentence or heading that announces its list, and may give all items an owner or a date."""
    head_owner: str | None = None
    """The person whose name is that heading."""
    row: TaskRow | None = None

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @cached_property
    def tidy(self) -> str:
        """Without fillers, stutters and slips of the tongue."""
        inside = (span for span in self.passage.literals if self.start <= span[0] and span[1] <= self.end)
        text = tidied(self.text, self.default, [(start - self.start, end - self.start) for start, end in inside])
        text = Phrasing.of(text, self.default).words.slip.removed_from(text)
        return _PAUSE.sub(",", text) if self.passage.kind == "speech" else text

    @cached_property
    def phrasing(self) -> Phrasing:
        return Phrasing.of(self.tidy, self.default)

    @cached_property
    def directive(self) -> Directive | None:
        found = self.phrasing.directive(self.tidy)
        if found and found.is_share and (self.marked or self._opens_sentence_with(found.name)):
            return None
        return found

    def _opens_sentence_with(self, name: str | None) -> bool:
        """A capital shows no name there: "Service the boiler" has the form of "Omar the chairs"."""
        if name and name not in self.text:  # It got its capital when a filler before it was dropped.
            return True
        before = self.passage.text[: self.start].rstrip(' "“(')
        opens_sentence = not before or before[-1] in ".?!:\n"
        return opens_sentence and self.text.split()[0].rstrip(",") == name

    @property
    def labelled_speaker(self) -> str | None:
        """The person whose name stands in front of it, rather than the author of the whole."""
        return self.passage.speaker if self.passage.label and lexicon.is_person(self.passage.label) else None

    @property
    def is_spoken(self) -> bool:
        return self.passage.kind == "speech" or (bool(self.labelled_speaker) and self.passage.kind != "item")


def candidates(passages: Iterable[Passage], default: Language | None = None) -> Iterator[Candidate]:
    """`default` is the language of a sentence that shows none."""
    heading = _Heading()
    for passage in passages:
        if passage.kind == "heading":
            heading = heading.followed_by(Candidate(passage, 0, len(passage.text), default))
            continue
        if passage.kind == "row":
            yield from _cells(passage, heading.state, default)
            continue
        is_running_text = passage.kind == "speech" or (passage.kind != "item" and not passage.label)
        if is_running_text and not (passage.text.endswith(":") and heading.state):
            heading = _Heading()
        marked = passage.state or _labelled(passage.label or "") or heading.state
        found = list(_stretches(passage, marked, default))
        if found and found[-1].text.endswith(":") and passage.kind != "speech" and not passage.state:
            heading = heading.followed_by(found[-1])
            if heading.state:
                found.pop()
            yield from found
        else:
            yield from _with_spoken_lists(
                [replace(each, head=heading.text, head_owner=heading.owner) for each in found]
            )


@dataclass(frozen=True)
class _Heading:
    """What a heading, or a line that ends in a colon, says about the items under it."""

    text: str = ""
    state: State | None = None
    owner: str | None = None
    level: int = 0

    def followed_by(self, line: Candidate) -> "_Heading":
        title, level = line.tidy.strip(": "), line.passage.level
        if state := _labelled(title) or _labelled(re.split(r" [-–—(]|:| for ", title)[0]):
            return _Heading(title, state, level=level)
        if line.text.endswith(":") and _is_list_head(line):
            return _Heading(title, "open")
        is_below = level > self.level > 0 or not level
        is_name = line.phrasing.words.name.fullmatch(title) and line.phrasing.may_be_name(title)
        if self.state and is_below and (level or is_name) and lexicon.is_person(title):
            # The tasks go on, sorted by person or by day: "Action items", and then "Ann".
            return _Heading(title, self.state, title.lstrip("@") if is_name else None, self.level)
        return _Heading(
            title if line.phrasing.language.dates.before_deadline.search(title.rpartition(" ")[0] + " ") else ""
        )


def _labelled(label: str) -> State | None:
    if lexicon.anywhere().todo_labels.fullmatch(label):
        return "open"
    if lexicon.anywhere().done_labels.fullmatch(label):
        return "done"
    return None


def _is_list_head(candidate: Candidate) -> bool:
    return bool(candidate.phrasing.words.list_head.search(candidate.tidy))


def _with_spoken_lists(found: list[Candidate]) -> Iterator[Candidate]:
    """In "Three things for Friday. First, ... Second, ...", the items get the first sentence as their head."""
    head = ""
    for candidate, following in zip(found, [*found[1:], None], strict=True) if found else ():
        is_item = candidate.phrasing.words.list_item.match
        if head and is_item(candidate.tidy):
            yield replace(candidate, head=head)
        elif following and is_item(following.tidy) and _is_list_head(candidate):
            head = candidate.tidy
        else:
            yield candidate


def _cells(row: Passage, section: State | None, default: Language | None) -> Iterator[Candidate]:
    if not (found := task_row(row, under_task_heading=section == "open")):
        yield from _stretches(row, None, default)
        return
    is_done = found.is_done or section == "done" or _is_done(row.text[slice(*found.span)])
    yield Candidate(row, *found.span, default, "done" if is_done else "open", row=found)


def _stretches(passage: Passage, marked: State | None, default: Language | None) -> Iterator[Candidate]:
    for span in _lines(passage) if marked else _clauses(passage, default):
        for start, end in _short_parts(passage.text, span):
            text = passage.text[start:end]
            if re.search(r"[^\W\d]", text):
                yield Candidate(passage, start, end, default, "done" if _is_done(text) else marked)


def _is_done(text: str) -> bool:
    known = lexicon.anywhere()
    return bool(_TICKED.match(text) or known.done_prefixes.match(text) or known.done_suffixes.search(text))


def _lines(passage: Passage) -> Iterator[Span]:
    return (line.span() for line in re.finditer(".+", passage.text))


def _clauses(passage: Passage, default: Language | None) -> Iterator[Span]:
    """The sentences, each cut again where a second task begins."""
    for offset, end in passage.sentences():
        sentence, start = passage.text[offset:end], 0
        words = Phrasing.of(sentence, default).words
        between_tasks = words.next_task.matches(sentence)
        for boundary in sorted([*between_tasks, *words.next_person.matches(sentence)], key=re.Match.start):
            before = Candidate(passage, offset + start, offset + boundary.start(), default)
            is_whole = len(before.text.split()) > 2  # "Tom and Ann will" is one task.
            if is_whole and (boundary in between_tasks or _ends_one_persons_work(before)):
                yield before.start, before.end
                start = boundary.end()
        yield offset + start, end


def _ends_one_persons_work(before: Candidate) -> bool:
    """It does not in "Ann will give Bo and Tom the keys", where a name comes last, or in a request to the listener."""
    directive = before.directive
    if not directive or not directive.action.split()[-1].islower():
        return False
    return bool(directive.name or directive.is_share or before.phrasing.language.task_signs.order.search(before.tidy))


def _short_parts(text: str, span: Span) -> Iterator[Span]:
    position = span[0]
    for part in split(text[span[0] : span[1]], _MOST_CHARACTERS, len):
        yield position + len(part) - len(part.lstrip()), position + len(part.rstrip())
        position += len(part)
