"""The record of what `cleanup` took out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from llmkit.core.inputs.passage import Passage
from llmkit.core.jobs.cleanup.words import Reason, Word


@dataclass(frozen=True)
class Removal:
    """Words that were taken out, and their place in the input, in characters."""

    text: str
    start: int
    end: int
    reason: Reason


def removals(source: str, passage: Passage, words: list[Word]) -> Iterator[Removal]:
    """Words that went together are one removal, unless a line end or markup stands between them in the `source`."""
    for is_dropped, group in groupby(words, key=lambda word: bool(word.dropped)):
        if not is_dropped:
            continue
        run = list(group)
        reasons = [word.dropped for word in run if word.dropped]
        reason = "correction" if "correction" in reasons else reasons[0]
        for start, end in passage.spans(run[0].start, run[-1].end):
            if text := source[start:end].strip():
                start = source.index(text, start)
                yield Removal(text, start, start + len(text), reason)
