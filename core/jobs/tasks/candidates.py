"""Cutting passages into the stretches that may each hold one task."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from llmkit.core.inputs.document import Document
from llmkit.core.inputs.passage import Line, Passage, Piece, Span, State
from llmkit.core.inputs.transcripts.turns import ends_sentence
from llmkit.core.jobs.tasks.candidate import Assignee, Candidate
from llmkit.core.jobs.tasks.outline import Outline
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.jobs.tasks.tables import task_row
from llmkit.core.language import lexicon
from llmkit.core.language.chunking import split
from llmkit.core.language.language import Language
from llmkit.core.language.spelling import keys

_MOST_CHARACTERS = 400
_LONGEST_RUN = 1200  # Some patterns take quadratic time, so a longer sentence is searched in parts.
_SUBJECT_PREFIX = re.compile(r"(?:\[[^\]]*\] *)?\w{2,3} ?:")
_TICKED = re.compile(r"[✓✔✅☑]|.*[✓✔✅]\W*$", re.DOTALL)


def candidates(passages: Iterable[Passage], default: Language | None = None, person: str = "") -> Iterator[Candidate]:
    """`default` is the language of a sentence that shows none. `person` is a name that is known to be someone's."""
    outline = Outline(default, person)
    for passage, marked in outline.passages(list(passages)):
        if passage.kind == "row":
            yield from _cells(passage, marked, default)
            continue
        own, rest = _parted(passage, marked)
        found = [
            _with_assignee(replace(each, people=outline.people, fields=outline.fields))
            for each in _stretches(own, marked, default)
        ]
        found += _stretches(rest, None, default) if rest else ()
        if found and found[-1].text.endswith(":") and passage.kind != "speech" and not passage.state:
            yield from found[:-1] if outline.take_as_heading(found[-1]) else found
        else:
            yield from [replace(each, head=outline.heading.text, head_owner=outline.heading.owner) for each in found]


def subject_candidates(mail: Document, default: Language) -> list[Candidate]:
    """Most subjects only name a topic, as "Order confirmation" does, so one must ask outright or be the whole mail.

    That of a reply or a forward, which begins with a prefix, is someone else's.
    """
    if not mail.subject or _SUBJECT_PREFIX.match(mail.subject):
        return []
    addressee = mail.sections[0].addressee if mail.sections else None
    line = Line((Piece(mail.subject, 0, 0),))
    found = candidates([Passage((line,), speaker=mail.author, date=mail.date, addressee=addressee)], default)
    return [each for each in found if not mail.passages or (each.directive and not each.directive.is_bare)]


def _parted(passage: Passage, marked: State | None) -> tuple[Passage, Passage | None]:
    """The lines that its mark covers, and any others. Markdown takes the line under a checkbox for more of its item."""
    is_item = passage.kind == "item"
    has_own_mark = is_item or not (passage.is_under_label or lexicon.is_person(passage.label or ""))
    for at, line in enumerate(passage.lines[1:], 1) if marked and has_own_mark else ():
        if marked == "open" and not is_item and not ends_sentence(line.text):
            continue  # "TODO: milk", and "eggs" under that.
        if marked == "done" and line.is_indented:
            continue  # A note on what is done is over with it.
        if line.gap == "\n":
            rest = replace(passage, lines=passage.lines[at:], kind="paragraph", label=None, state=None, due=None)
            return replace(passage, lines=passage.lines[:at]), rest
    return passage, None


def _with_assignee(candidate: Candidate) -> Candidate:
    """Only the document's list of people tells "(Ann)" from "(Postgres)", unless it is a full name in brackets."""
    if candidate.marked != "open":
        return candidate
    words, text = candidate.phrasing.words, candidate.text
    for found in filter(None, (words.assignee_before.match(text), words.assignee_after.search(text))):
        name = found["owner"]
        is_known = candidate.phrasing.may_be_name(name) and not candidate.people.isdisjoint(keys(name)[:1])
        is_full_name = found[0].startswith("[") and " " in name and candidate.is_name(name)
        if found.groupdict().get("certain") or is_known or is_full_name:
            start, end = (0, found.start()) if found.start() else (found.end(), len(text))
            return replace(candidate, assignee=Assignee(name, (candidate.start + start, candidate.start + end)))
    return candidate


def _cells(row: Passage, section: State | None, default: Language | None) -> Iterator[Candidate]:
    if not (found := task_row(row, under_task_heading=section == "open")):
        yield from _stretches(row, None, default)
        return
    is_done = found.fields.is_done or section == "done" or _is_done(row.text[slice(*found.span)])
    yield Candidate(row, *found.span, default, "done" if is_done else "open", fields=found.fields)


def _stretches(passage: Passage, marked: State | None, default: Language | None) -> Iterator[Candidate]:
    lines = (line.span() for line in re.finditer(".+", passage.text))
    for span in lines if marked else _clauses(passage, default):
        for start, end in _parts(passage.text, span, _MOST_CHARACTERS):
            text = passage.text[start:end]
            says_none = marked and lexicon.anywhere().no_task.fullmatch(text)
            if re.search(r"[^\W\d]", text) and not says_none:
                is_done = _is_done(text, has_open_box=passage.state == "open")
                yield Candidate(passage, start, end, default, "done" if is_done else marked)


def _is_done(text: str, *, has_open_box: bool = False) -> bool:
    """Someone who has a box would tick that, so there a tick among the words is only decoration."""
    known = lexicon.anywhere()
    is_ticked = not has_open_box and _TICKED.match(text)
    return bool(is_ticked or known.done_prefixes.match(text) or known.done_suffixes.search(text))


def _clauses(passage: Passage, default: Language | None) -> Iterator[Span]:
    """The sentences, each cut again where a second task begins."""
    for offset, end in (part for each in passage.sentences() for part in _parts(passage.text, each, _LONGEST_RUN)):
        sentence, start = passage.text[offset:end], 0
        for boundary in Phrasing.of(sentence, default).words.next_task.matches(sentence):
            if len(sentence[start : boundary.start()].split()) > 2:  # "Tom and Ann will" is one task.
                yield offset + start, offset + boundary.start()
                start = boundary.end()
        yield offset + start, end


def _parts(text: str, span: Span, most_characters: int) -> Iterator[Span]:
    position = span[0]
    for part in split(text[span[0] : span[1]], most_characters, len):
        yield position + len(part) - len(part.lstrip()), position + len(part.rstrip())
        position += len(part)
