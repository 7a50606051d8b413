"""The record of what `cleanup` took out, and of what it wrote in another way."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from llmkit.core.inputs.passage import Passage
from llmkit.core.jobs.cleanup.words import Cause, Reason, Word, standing

# Where words went together for several reasons, the first of these is given.
_MAIN_REASONS: tuple[Reason, ...] = ("correction", "false_start")


@dataclass(frozen=True)
class Removal:
    """Words that were taken out, and their place in the input, in characters."""

    text: str
    start: int
    end: int
    reason: Reason


@dataclass(frozen=True)
class Replacement:
    """Words of the input, their place in it, and what stands there instead."""

    text: str
    start: int
    end: int
    written: str
    reason: Cause


def removals(source: str, passage: Passage, words: list[Word]) -> Iterator[Removal]:
    """Words that went together are one removal, unless a line end or markup stands between them in the `source`."""
    for (is_dropped, _), group in groupby(standing(words), key=_kind_of_removal):
        if not is_dropped:
            continue
        run = list(group)
        reasons = [word.dropped for word in run if word.dropped]
        reason = next((main for main in _MAIN_REASONS if main in reasons), reasons[0])
        start, end = (run[0].outer[0], run[-1].outer[1]) if reason == "blank_audio" else (run[0].start, run[-1].end)
        for text, at in _parts(source, passage, start, end):
            yield Removal(text, at, at + len(text), reason)


def replacements(source: str, passage: Passage, words: list[Word]) -> Iterator[Replacement]:
    """Where a line end or markup cuts the words, the first part has what is written, and the others nothing."""
    for word in standing(words):
        if word.replaced and not word.dropped and word.text != passage.text[word.start : word.end]:
            for index, (text, at) in enumerate(_parts(source, passage, word.start, word.end)):
                yield Replacement(text, at, at + len(text), "" if index else word.text, word.replaced)


def _kind_of_removal(word: Word) -> tuple[bool, Reason | None]:
    return bool(word.dropped), word.dropped if word.dropped in ("blank_audio", "loop") else None


def _parts(source: str, passage: Passage, start: int, end: int) -> Iterator[tuple[str, int]]:
    for first, last in passage.spans(start, end):
        if text := source[first:last].strip():
            yield text, source.index(text, first)
