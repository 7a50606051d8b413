"""A row for each labelled sentence, with the features that `extract-tasks` sees in it."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpora.ami import Span
from llmkit.core.jobs.tasks import ranker
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.features import Features, features
from training.tasks import documents
from training.tasks.documents import Labelled

# How much a sentence with a task and one without count. AMI's summaries leave out most small tasks, so there a
# sentence without a label is a weak no. The notes are few, and stand for half of what people write. Most of
# what is in doubt in minutes is no task, and a missed task costs more than a needless one.
COUNTS = {
    "zoom": (1, 1),
    "in_part": (1, 1),
    "ami": (2.4, 0.5),
    "excerpt": (1, 0.5),
    "remarks": (1.5, 1.5),
    "mail": (1, 1),
    "notes": (10, 10),
    "minutes": (1.7, 1),
}
EXCERPT_SENTENCES = 12
EXCERPTS_WITH_TASK = 3


@dataclass
class Row:
    corpus: str
    meeting: str
    tidy: str
    sentence: str
    features: Features
    is_task: bool

    @property
    def group(self) -> str:
        """An AMI team's meetings share their speakers, and differ in the last letter of their names."""
        return self.meeting[:-1] if self.meeting[:-1] in documents.AMI_TEAMS else self.meeting

    @property
    def count(self) -> float:
        return COUNTS[self.corpus][0 if self.is_task else 1]


def meeting_rows(corpus: str, meetings: Iterable[Labelled]) -> Iterator[Row]:
    """Each meeting whole. One that is wholly labelled also gives as many excerpts with a task as without."""
    for meeting in meetings:
        found = list(candidates(meeting.document.passages))
        yield from _rows(corpus, meeting, found, "meeting")
        if meeting.talk is not None:
            continue
        parts = [found[start : start + EXCERPT_SENTENCES] for start in range(0, len(found), EXCERPT_SENTENCES)]
        excerpts = [list(_rows("excerpt", meeting, part, "meeting")) for part in parts]
        with_task = [each for each in excerpts if any(row.is_task for row in each)][-EXCERPTS_WITH_TASK:]
        without = [each for each in excerpts if not any(row.is_task for row in each)]
        for excerpt in with_task + random.Random(meeting.name).sample(without, len(with_task)):
            yield from excerpt


def minutes_rows(all_minutes: Iterable[Labelled]) -> Iterator[Row]:
    for minutes in all_minutes:
        yield from _rows("minutes", minutes, list(candidates(minutes.document.passages)), "minutes")


def sentence_rows(corpus: str, path: Path) -> Iterator[Row]:
    for sentence in documents.sentences(path):
        found = list(candidates(sentence.document.passages))
        if len(found) == 1:
            yield from _rows(corpus, sentence, found, "writing")


def _rows(corpus: str, labelled: Labelled, found: Sequence[Candidate], kind: str) -> Iterator[Row]:
    for candidate, shown in zip(found, features(found, kind), strict=True):
        is_task = _overlaps(candidate, labelled.actions)
        if labelled.talk is None:
            is_talk = not _overlaps(candidate, labelled.doubtful)
        else:
            is_talk = _overlaps(candidate, labelled.talk)
        if (is_task or is_talk) and not ranker.is_ruled_out(candidate):
            yield Row(corpus, labelled.name, candidate.tidy, candidate.sentence, shown, is_task)


def _overlaps(candidate: Candidate, spans: Sequence[Span]) -> bool:
    own = candidate.passage.spans(candidate.start, candidate.end)
    return any(start < right and left < end for start, end in own for left, right in spans)
