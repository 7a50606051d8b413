"""The labelled documents on which the weights of `extract-tasks` are fitted."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpora import ami
from corpora.ami import Span
from corpora.clones import Clones
from llmkit import Document, read_document

LABELS = Path(__file__).with_name("labels")
# Only these teams' meetings set a weight.
AMI_TEAMS = """ES2004 ES2005 ES2011 ES2012 ES2013 ES2014 ES2015 ES2016 IS1001 IS1003 IS1006 IS1009 TS3004 TS3006 TS3008
    TS3009 TS3011 TS3012""".split()


@dataclass
class Labelled:
    name: str
    document: Document
    actions: list[Span]
    """The spans of the text that state a task."""
    doubtful: list[Span] = field(default_factory=list)
    """Spans that may count as either."""
    talk: list[Span] | None = None
    """Where only some sentences were labelled: the spans of those that hold no task."""


def calls(clones: Clones) -> Iterator[Labelled]:
    for row in _rows("zoom.jsonl"):
        actions = [span for spans in row["actions"] for span in spans]
        yield Labelled(row["meeting"], _call(clones, row["meeting"]), actions, row["doubtful"])


def design_meetings(clones: Clones) -> Iterator[Labelled]:
    for name in ami.names(clones):
        if name[:-1] in AMI_TEAMS and name not in ami.SCORED:
            meeting = ami.meeting(clones, name)
            if len(meeting.actions) >= 2:
                yield Labelled(name, Document(meeting.text), [span for spans in meeting.actions for span in spans])


def meetings_in_part(clones: Clones) -> Iterator[Labelled]:
    """More calls, the weekly meetings of research groups, a parliament's committee and a city council."""
    qmsum = clones.path("Yale-LILY/QMSum") / "data"
    council = clones.path("Caden-Helbling/hsv-city-council-transcripts") / "meetings"
    yield from _in_part("zoom", lambda name: _call(clones, name))
    yield from _in_part("icsi", lambda name: _qmsum_document(qmsum / "Academic/all" / f"{name}.json"))
    yield from _in_part("committee", lambda name: _qmsum_document(qmsum / "Committee/all" / f"{name}.json"))
    yield from _in_part("council", lambda name: read_document(council / name / "transcript/whisper-medium.srt"))


def minutes_in_part(clones: Clones) -> Iterator[Labelled]:
    def read(name: str) -> Document:
        owner, repository, path = name.split("/", 2)
        return read_document(clones.path(f"{owner}/{repository}") / path)

    return _in_part("minutes", read)


def sentences(path: Path) -> Iterator[Labelled]:
    """Each line has `Yes` or `No`, a tab and a sentence, as in the Email Intent Data Set."""
    for number, line in enumerate(path.read_text(encoding="utf-8", errors="replace").splitlines()):
        label, _, text = line.partition("\t")
        yield Labelled(str(number), Document(text), [(0, len(text))] if label == "Yes" else [])


def mail_file(clones: Clones) -> Path:
    """The training file of the Email Intent Data Set."""
    return clones.path("ParakweetLabs/EmailIntentDataSet") / "src/resources/Ask0729-fixed.txt"


def _rows(name: str) -> Iterator[Any]:
    return map(json.loads, (LABELS / name).read_text(encoding="utf-8").splitlines())


def _call(clones: Clones, name: str) -> Document:
    return read_document(clones.path("ethereum/pm") / ".github/ACDbot/artifacts" / name / "transcript.vtt")


def _in_part(kind: str, read: Callable[[str], Document]) -> Iterator[Labelled]:
    """Only the sentences that looked most like tasks were labelled, each by the place of its first character."""
    for row in _rows(f"{kind}_in_part.jsonl"):
        actions, talk = ([(at, at + 1) for at in row[label]] for label in ("actions", "talk"))
        yield Labelled(row["meeting"], read(row["meeting"]), actions, talk=talk)


def _qmsum_document(path: Path) -> Document:
    """QMSum has a blank before each mark and each ending, and notes on sounds in braces."""
    lines = []
    for turn in json.loads(path.read_bytes())["meeting_transcripts"]:
        said = " ".join(re.sub(r"\{\w+\}", "", turn["content"]).split())
        said = re.sub(r" ([,.?!;:]|'\w+|n't)", r"\1", said).replace(" - ", "-")
        if re.search(r"\w", said):
            lines.append(f"{turn['speaker']}: {said}")
    return Document("\n".join(lines))
