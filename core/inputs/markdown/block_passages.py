"""The passages in one block of a note. Markdown sees one paragraph where people see items and labelled lines."""

from dataclasses import dataclass, field, replace

from llmkit.core.inputs.markdown import note_apps
from llmkit.core.inputs.passage import Kind, Line, Passage, State
from llmkit.core.inputs.transcripts.labels import Label, Labels, speaker_name
from llmkit.core.inputs.transcripts.turns import ends_sentence
from llmkit.core.language import lexicon

# A line this long was probably wrapped. A shorter one was too, if the next begins with a small letter.
_WRAPPED_CHARACTERS, _PERHAPS_WRAPPED_CHARACTERS = 55, 30


@dataclass
class _Draft:
    kind: Kind
    label: str | None = None
    state: State | None = None
    lines: list[Line] = field(default_factory=list)
    source: list[str] = field(default_factory=list)
    """Its lines with their marks and properties."""
    label_line: Line | None = None
    is_under_label: bool = False

    def passage(self) -> Passage:
        due = note_apps.deadline("\n".join(self.source)) if self.state else None
        if self.label_line and not self.lines:  # It heads what follows: "Next steps:".
            return Passage((self.label_line,), "item" if self.kind == "item" else "heading", state=self.state)
        speaker = speaker_name(self.label) if self.label and lexicon.is_person(self.label) else None
        lines = _with_gaps(self.lines, is_item=self.kind == "item")
        return Passage(
            lines, self.kind, speaker, label=self.label, state=self.state, due=due, is_under_label=self.is_under_label
        )


def written_passages(lines: list[Line], kind: Kind, labels: Labels) -> list[Passage]:
    drafts: list[_Draft] = []
    for index, whole in enumerate(lines):
        last = drafts[-1] if drafts else None
        if not note_apps.is_prose(whole.text):
            if last:
                last.source.append(whole.text)
            continue
        item = note_apps.parse_item(whole, opens_item=kind == "item" and not index)
        line = item.line
        if kind == "heading" or item.is_heading:
            drafts.append(_Draft("heading", state=item.state))
        elif label := _label(line, labels, None if item.is_item else last):
            line = line.part(label.length)
            if item.is_item or not last or not _finishes(last, label, line):
                drafts.append(_Draft("item" if item.is_item else "paragraph", label.name, item.state))
                drafts[-1].label_line, drafts[-1].is_under_label = item.line, not line.pieces
        elif item.is_item or not last or last.kind == "heading":
            drafts.append(_Draft("item" if item.is_item else "paragraph", state=item.state))
        drafts[-1].source.append(whole.text)
        if line.pieces:
            drafts[-1].lines.append(line)
    return [draft.passage() for draft in drafts]


def _label(line: Line, labels: Labels, before: _Draft | None) -> Label | None:
    label = labels.in_writing(line.text)
    if not label or any(start < len(label.name) < end for start, end in line.literals):
        return None
    is_mid_sentence = before and not before.label and before.lines and not ends_sentence(before.lines[-1].text)
    return None if is_mid_sentence and label.name[0].islower() and not labels.are_everywhere else label


def _finishes(before: _Draft, label: Label, line: Line) -> bool:
    """Whether the same speaker ends the sentence here, as in a transcript whose times were taken out."""
    if before.label != label.name or not before.lines or ends_sentence(before.lines[-1].text):
        return False
    return lexicon.is_person(label.name) and line.text[:1].islower() and ends_sentence(line.text)


def _with_gaps(lines: list[Line], *, is_item: bool) -> tuple[Line, ...]:
    """Tell the lines that were only wrapped from those of a list without bullets."""
    texts = [line.text for line in lines]
    is_one_text = is_item or any(map(ends_sentence, texts))
    found = lines[:1]
    for before, line in zip(texts, lines[1:], strict=False):
        may_go_on = line.text[0].islower() and (is_one_text or len(before) > _PERHAPS_WRAPPED_CHARACTERS)
        found.append(line if may_go_on or len(before) > _WRAPPED_CHARACTERS else replace(line, gap="\n"))
    return tuple(found)
