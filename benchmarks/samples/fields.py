"""Texts with labelled values in them: bookings (Restaurants-8k), receipts (SROIE) and names (CrossNER)."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.samples.drawing import at_random, balanced, files
from benchmarks.words import letters
from corpora.clones import Clones

_KINDS = {
    "people": ("person", "politician", "scientist"),
    "organisations": ("organisation", "politicalparty", "university"),
    "places": ("location", "country"),
}


class Form(NamedTuple):
    text: str
    values: dict[str, str]
    """Only the fields that the text has."""


class Sentence(NamedTuple):
    text: str
    names: dict[str, list[str]]


def bookings(clones: Clones, count: int) -> list[Form]:
    """Turns of six words or more. One that answers a question about a field cannot be read without that question."""
    path = clones.path("PolyAI-LDN/task-specific-datasets") / "span_extraction/restaurant8k/test.json"
    turns = [turn for turn in json.loads(path.read_bytes()) if not turn.get("context", {}).get("requestedSlots")]
    forms = {form.text: form for form in map(_booking, turns) if len(form.text.split()) >= 6}.values()
    filled = [form for form in forms if form.values]
    # Turns without any field are so many that they would crowd out the others.
    empty = at_random((form for form in forms if not form.values), len(filled) // 6)
    return at_random(filled + empty, count)


def _booking(turn: dict[str, Any]) -> Form:
    text = turn["userInput"].get("text", "")
    spans = {label["slot"]: label["valueSpan"] for label in turn.get("labels", [])}
    return Form(text, {name: text[span.get("startIndex", 0) : span["endIndex"]] for name, span in spans.items()})


def receipts(clones: Clones, count: int) -> list[Form]:
    """Those whose four labels all stand in the text."""
    folder = clones.path("zzzDavid/ICDAR-2019-SROIE") / "data"
    usable = []
    for path in files(folder, "key/*.json"):
        text, values = _printed_lines(folder / "box" / f"{path.stem}.csv"), json.loads(path.read_bytes())
        if len(values) == 4 and all(letters(value) and letters(value) in letters(text) for value in values.values()):
            usable.append(Form(text, values))
    return at_random(usable, count)


class _Box(NamedTuple):
    left: int
    top: int
    bottom: int
    text: str


def _printed_lines(path: Path) -> str:
    """The file has the four corners and the text of each box. Boxes at the same height make a line."""
    rows = (row.split(",", 8) for row in path.read_text(encoding="utf-8", errors="replace").splitlines() if row)
    boxes = [_Box(int(row[0]), int(row[1]), int(row[7]), row[8]) for row in rows]
    lines: list[list[_Box]] = []
    for box in sorted(boxes, key=lambda box: box.top + box.bottom):
        if lines and (box.top + box.bottom) / 2 < lines[-1][0].bottom:
            lines[-1].append(box)
        else:
            lines.append([box])
    return "\n".join(" ".join(box.text for box in sorted(line)) for line in lines)


def sentences_with_names(clones: Clones, count: int) -> list[Sentence]:
    """Sentences of at most 45 tokens, on politics and on science."""
    subjects = []
    for subject in ("politics", "science"):
        content = (clones.path("zliucr/CrossNER") / "ner_data" / subject / "test.txt").read_text(encoding="utf-8")
        blocks = (block.splitlines() for block in re.split(r"\n\s*\n", content.strip()))
        subjects.append([_sentence(lines) for lines in blocks if len(lines) <= 45])
    return balanced(subjects, count)


def _sentence(lines: list[str]) -> Sentence:
    """Each line is a token and its tag. "B-" and a type begin a name, and "I-" goes on with it."""
    tokens = [line.split("\t") for line in lines]
    found: list[tuple[str, list[str]]] = []
    for token, tag in tokens:
        if tag.startswith("B-"):
            found.append((tag[2:], []))
        if tag != "O":
            found[-1][1].append(token)
    names = {kind: [" ".join(name) for type_, name in found if type_ in types] for kind, types in _KINDS.items()}
    return Sentence(" ".join(token for token, _ in tokens), names)
