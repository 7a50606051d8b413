"""Texts in which tasks were marked: sentences of mail (Parakweet), design meetings (AMI) and calls (forkcast)."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.samples.drawing import at_random, balanced, files, shuffled
from benchmarks.words import letters
from corpora import ami
from corpora.clones import Clones

# No meeting of these teams set a weight.
UNSEEN_TEAMS = """ES2002 ES2003 ES2006 ES2007 ES2008 ES2009 ES2010 IS1000 IS1002 IS1004 IS1005 IS1007 IS1008
    TS3003 TS3005 TS3007 TS3010""".split()
_ADDRESS_OR_NUMBER = re.compile(r"@|https?:|www\.|\d{3}[-. ]\d{4}|\bx\d{4}|password", re.IGNORECASE)
_FEWEST_WORDS, _MOST_WORDS = 80, 160
# In characters, which makes about 30 utterances.
_FAR_FROM_AN_ACTION = 1000
_SCORED_CALLS = 8


class Judged(NamedTuple):
    text: str
    has_task: bool


class Call(NamedTuple):
    transcript: Path
    items: list[str]


def mail(clones: Clones, count: int) -> list[Judged]:
    """As many with a task as without. A sentence that is also in the training file, or has both labels, is left out."""
    folder = clones.path("ParakweetLabs/EmailIntentDataSet") / "src/resources"
    trained = {letters(row.text) for row in _sentences(folder / "Ask0729-fixed.txt")}
    copies: dict[str, list[Judged]] = {}
    for row in _sentences(folder / "testSet-qualifiedBatch-fixed.txt"):
        if letters(row.text) not in trained and len(row.text.split()) >= 3 and not _ADDRESS_OR_NUMBER.search(row.text):
            copies.setdefault(letters(row.text), []).append(row)
    rows = [same[0] for same in copies.values() if len({row.has_task for row in same}) == 1]
    with_task, without = [row for row in rows if row.has_task], [row for row in rows if not row.has_task]
    return balanced([with_task, without], min(count, 2 * len(with_task), 2 * len(without)))


def _sentences(path: Path) -> Iterator[Judged]:
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        label, _, text = line.partition("\t")
        yield Judged(text.strip(), label == "Yes")


def excerpts(clones: Clones, count: int) -> list[Judged]:
    """Each meeting gives as many with an action as without, and at most two of each."""
    rows: list[Judged] = []
    for name in shuffled(name for name in ami.names(clones) if name[:-1] in UNSEEN_TEAMS):
        clear = list(clear_excerpts(ami.meeting(clones, name)))
        with_action = at_random((row for row in clear if row.has_task), 2)
        without = at_random((row for row in clear if not row.has_task), 2)
        rows += [row for pair in zip(with_action, without, strict=False) for row in pair]
        if len(rows) >= count:
            break
    return rows[:count]


def clear_excerpts(meeting: ami.Meeting) -> Iterator[Judged]:
    """Those with ten words of an action, and those far from any. The opening and the close have unmarked tasks."""
    text, spans = meeting.text, {span for action in meeting.actions for span in action}
    for start, end in _stretches(text):
        line_start = text.rfind("\n", 0, start) + 1
        speaker = text[line_start : line_start + len("A: ")] if start > line_start else ""
        words_of_actions = sum(len(text[max(start, first) : min(end, last)].split()) for first, last in spans)
        is_far = all(max(first - end, start - last) > _FAR_FROM_AN_ACTION for first, last in spans)
        if words_of_actions >= 10:
            yield Judged(speaker + text[start:end], True)
        elif is_far and 0.15 * len(text) <= start and end <= 0.85 * len(text):
            yield Judged(speaker + text[start:end], False)


def _stretches(text: str) -> Iterator[ami.Span]:
    """They are cut at the end of a turn or a sentence."""
    start = 0
    for gap in re.finditer(r"\n|(?<=[.?]) |$", text):
        if (length := len(text[start : gap.start()].split())) >= _FEWEST_WORDS:
            if length <= _MOST_WORDS:
                yield start, gap.start()
            start = gap.end()


def meetings(clones: Clones, count: int) -> list[ami.Meeting]:
    """The shortest first, so that a few rows make a quick run."""
    return sorted((ami.meeting(clones, name) for name in ami.SCORED), key=lambda meeting: len(meeting.text))[:count]


def calls(clones: Clones, count: int) -> list[Call]:
    """Every second call, from the shortest up, and never more than eight. The others are kept for later tests."""
    summarised = []
    for summary in files(clones.path("ethereum/forkcast"), "public/artifacts/*/*/tldr.json"):
        transcript, items = summary.with_name("transcript.vtt"), json.loads(summary.read_bytes()).get("action_items")
        if items and transcript.exists():
            summarised.append(Call(transcript, [item["action"] for item in items]))
    summarised.sort(key=lambda call: call.transcript.stat().st_size)
    return summarised[0::2][: min(count, _SCORED_CALLS)]
