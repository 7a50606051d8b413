"""What kind of meeting a document records, and who chairs it."""

from collections import Counter
from collections.abc import Sequence

from llmkit.core.inputs.passage import Passage
from llmkit.core.jobs.tasks.candidate import Candidate
from llmkit.core.language import lexicon

_LEAST_SENTENCES = 4
_LEAST_PASSAGES = 15
_WHOLE_MEETING_WORDS = 600
_INTERJECTION_WORDS = 2
# Each pair is where a measure starts to count, and where it counts in full.
_INTERJECTIONS_PER_SENTENCE = (0.22, 0.34)
_PROPOSALS_PER_WORD = (0.011, 0.015)


def is_meeting(found: Sequence[Candidate]) -> bool:
    spoken = [candidate for candidate in found if candidate.is_spoken and candidate.passage.speaker]
    is_recording = any(candidate.passage.kind == "speech" for candidate in found)
    return (is_recording and is_whole(found)) or len(spoken) >= max(_LEAST_SENTENCES, len(found) / 2)


def is_minutes(passages: Sequence[Passage]) -> bool:
    """Whether it is a meeting's written record. A few lines on a meeting are read as any other note."""
    known = lexicon.anywhere()
    headings = [passage.text.strip(": ") for passage in passages if passage.kind == "heading"]
    labels = [*headings, *(passage.label for passage in passages if passage.label)]
    has_title = bool(headings and known.minutes_titles.search(headings[0]))
    return len(passages) >= _LEAST_PASSAGES and (has_title or any(map(known.attendee_labels.fullmatch, labels)))


def is_whole(found: Sequence[Candidate]) -> bool:
    """Anything short is taken for an excerpt, whose end is not that of its meeting."""
    return sum(len(candidate.text.split()) for candidate in found) >= _WHOLE_MEETING_WORDS


def chair(found: Sequence[Candidate]) -> str | None:
    """Whoever says the most in the first and the last tenth."""
    tenth = len(found) // 10 + 1
    words: Counter[str | None] = Counter()
    for candidate in (*found[:tenth], *found[-tenth:]):
        words[candidate.passage.speaker] += len(candidate.tidy.split())
    return words.most_common(1)[0][0]


def liveliness(found: Sequence[Candidate]) -> float:
    """From 0 where people report in turn to 1 where they keep interjecting."""
    interjections = sum(len(candidate.tidy.split()) <= _INTERJECTION_WORDS for candidate in found)
    return _between(interjections / len(found), *_INTERJECTIONS_PER_SENTENCE)


def workshop_degree(found: Sequence[Candidate]) -> float:
    """From 0 where people report or discuss to 1 where they keep interjecting and proposing what to do.

    In such a workshop "I'll draw it" is mostly done on the spot, and the work for afterwards is shared out at the end.
    """
    words = sum(len(candidate.tidy.split()) for candidate in found)
    proposals = sum(map(_proposes, found))
    return liveliness(found) * _between(proposals / max(words, 1), *_PROPOSALS_PER_WORD)


def _proposes(candidate: Candidate) -> bool:
    signs = candidate.phrasing.language.task_signs
    patterns = (signs.duty, signs.advice, signs.promise, signs.shared_plan, signs.possibility)
    return any(pattern.search(candidate.tidy) for pattern in patterns)


def _between(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high` on, and a straight line between them."""
    return min(max((value - low) / (high - low), 0), 1)
