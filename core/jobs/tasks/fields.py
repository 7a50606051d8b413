"""A task's owner, date and status, where they have cells or lines of their own: "Owner: Ann"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from llmkit.core.inputs.passage import Passage
from llmkit.core.language import lexicon
from llmkit.core.language.pattern import Pattern

_TICK = re.compile(r"[✓✔✅☑☒]")
_LONGEST_VALUE_WORDS = 8


@dataclass(frozen=True)
class Fields:
    owner: str | None = None
    due: str | None = None
    is_done: bool = False

    @classmethod
    def read(cls, values: Mapping[str, str]) -> "Fields":
        """`values` has the text under each heading of a table, or after each label."""
        known = lexicon.anywhere()

        def text_of(name: Pattern) -> str | None:
            text = next((text.strip() for key, text in values.items() if name.fullmatch(key)), "")
            return None if known.blank_cells.fullmatch(text) and not _TICK.search(text) else text

        status = text_of(known.status_columns) or ""
        is_done = bool(
            _TICK.search(status) or known.done_cells.fullmatch(re.sub(r"^\W+ | ?[(\d].*", "", " ".join(status.split())))
        )
        return cls(text_of(known.owner_columns), text_of(known.due_columns), is_done)


def field_lines(passages: Sequence[Passage]) -> dict[int, tuple[Fields, list[int]]]:
    """For the index of each passage that has any: its fields, and the indexes of the passages that give them."""
    found = {}
    for index, positions in _below(passages).items():
        pairs = [_label_and_value(passages[position]) for position in positions]
        # A label that comes twice sorts a list of several tasks, and describes no single one.
        if len({label for label, _ in pairs}) == len(pairs):
            found[index] = Fields.read(dict(pairs)), positions
    return found


def describes(passage: Passage) -> bool:
    """Whether its label shows that it says something about a task, and is none: "Due", "Priority"."""
    return _is_field(passage) or bool(lexicon.anywhere().note_labels.fullmatch(_label_and_value(passage)[0]))


def _label_and_value(passage: Passage) -> tuple[str, str]:
    """What stands before its colon, and what after. Both are empty if it has none."""
    if passage.label:
        return passage.label, passage.text
    label, colon, value = passage.text.partition(":")
    return (label.strip(), value.strip()) if colon else ("", "")


def _is_field(passage: Passage) -> bool:
    known, (label, value) = lexicon.anywhere(), _label_and_value(passage)
    if passage.state or passage.kind in ("heading", "row") or not 0 < len(value.split()) <= _LONGEST_VALUE_WORDS:
        return False
    return any(name.fullmatch(label) for name in (known.owner_columns, known.due_columns, known.status_columns))


def _below(passages: Sequence[Passage]) -> dict[int, list[int]]:
    """The fields that are nested in each item, or that follow each heading or "Action: ..."."""
    below: dict[int, list[int]] = {}
    heading: int | None = None
    items: list[int] = []
    for index, passage in enumerate(passages):
        while items and not _is_inside(passage, passages[items[-1]]):
            items.pop()
        parent = items[-1] if items else heading
        if _is_field(passage) and parent is not None:
            below.setdefault(parent, []).append(index)
        elif passage.kind == "heading":
            heading = index
        elif _has_task_label(passage):
            # Where the first task has fields before it, those after it may be the next task's.
            follows_task = heading is not None and _has_task_label(passages[heading])
            heading = index if follows_task or not (index and _is_field(passages[index - 1])) else None
        elif not items and (passage.state or not _label_and_value(passage)[0]):
            heading = None
        if passage.kind == "item":
            items.append(index)
    return below


def _is_inside(passage: Passage, item: Passage) -> bool:
    if not item.depth:  # Markdown does not know its bullet, such as "•", so only the labels show how far it goes.
        return passage.kind not in ("item", "heading") and describes(passage)
    return passage.depth > item.depth if passage.kind == "item" else passage.depth >= item.depth


def _has_task_label(passage: Passage) -> bool:
    return bool(lexicon.anywhere().todo_labels.fullmatch(passage.label or ""))
