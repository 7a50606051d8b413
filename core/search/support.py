"""Checking an answer against the passages that the model read, and finding the sentences that it rests on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from llmkit.core.language import lexicon
from llmkit.core.language.chunking import split
from llmkit.core.language.locate import Source
from llmkit.core.language.sentences import sentences
from llmkit.core.language.spelling import keys
from llmkit.core.search.excerpt import BETWEEN_PARAGRAPHS
from llmkit.core.search.search import Hit
from llmkit.core.search.terms import stems, telling_words

_LONGEST_QUOTE, _MOST_QUOTES = 400, 3
_LEAST_SUPPORTED_SHARE = 0.6
# A sentence with this share of a question's words, and at least so many, is plainly about what is asked.
_PLAIN_SHARE, _PLAIN_WORDS = 0.6, 3
_NAME_OR_NUMBER = re.compile(r"(?<![.!?:] )(?<!^)\b[A-ZÀ-Þ]\w+|\d+(?:[.,]\d+)*")
_BETWEEN_CELLS = re.compile(r"\t| \| ")  # A row without its headings answers nothing.
# A list's item or a table's row stands by itself, with or without a full stop.
_BEFORE_ITEM = re.compile(r"(?<=\n)(?= *(?:[-*+•|#]|\d+[.)] ))")


@dataclass(frozen=True)
class Citation:
    id: str
    at: int
    """The line on which the quote begins."""
    page: int | None
    quote: str
    """Word for word as it stands in the file."""


@dataclass(frozen=True)
class Answer:
    text: str | None
    """None if the files do not hold the answer."""
    sources: tuple[Citation, ...] = ()


class _Sentence(NamedTuple):
    citation: Citation
    stems: set[str]
    asked: set[str]
    """The question's stems that it or its title has."""


def supported(question: str, written: str, hits: Sequence[Hit]) -> Answer:
    """The model's answer with its sources, if the passages bear it out.

    Otherwise a sentence that is plainly about the question is the answer in its own words, and else there is none.
    """
    asked = stems(telling_words(question))
    found = [each for hit in hits for each in _sentences(hit, asked)]
    if not found:
        return Answer(None)
    support = _support(stems(telling_words(written)) - asked, found)
    if support and _adds_nothing(written, question, hits):
        return Answer(written, tuple(each.citation for each in support))
    nearest = max(found, key=lambda each: len(each.asked))
    is_plain = len(nearest.asked) >= max(_PLAIN_WORDS, _PLAIN_SHARE * len(asked))
    if is_plain and nearest.stems - asked and not _BETWEEN_CELLS.search(nearest.citation.quote):
        return Answer(" ".join(nearest.citation.quote.split()), (nearest.citation,))
    return Answer(None)


def _support(claimed: set[str], found: Sequence[_Sentence]) -> list[_Sentence]:
    """The fewest sentences that hold these stems. None do if too many of them stand nowhere."""
    chosen: list[_Sentence] = []
    missing = set(claimed)
    while missing and len(chosen) < _MOST_QUOTES:
        best = max(found, key=lambda each: (len(each.stems & missing), len(each.asked)))
        # A further sentence that shares one word is mostly chance.
        if len(best.stems & missing) < (min(2, len(missing)) if chosen else 1):
            break
        chosen.append(best)
        missing -= best.stems
    return chosen if len(claimed - missing) >= _LEAST_SUPPORTED_SHARE * len(claimed) else []


def _adds_nothing(written: str, question: str, hits: Sequence[Hit]) -> bool:
    """Whether each name and number stands in the passages or the question, and no negation is the model's own."""
    known = "\n".join([question, *(f"{hit.title}\n{hit.text}" for hit in hits)])
    source, grammar = Source(known), lexicon.fallback().grammar
    for word in _NAME_OR_NUMBER.findall(written):
        if not (source.numbers(word) if word[0].isdigit() else source.spans(word)) and not source.exactly(word):
            return False
    denies, text_denies = (any(map(grammar.is_negation, keys(text))) for text in (written, known))
    return text_denies or not denies


def _sentences(hit: Hit, asked: set[str]) -> Iterator[_Sentence]:
    title = stems(telling_words(hit.title))
    for line, paragraph in zip(hit.lines, hit.text.split(BETWEEN_PARAGRAPHS), strict=True):
        start = 0
        for item in _BEFORE_ITEM.split(paragraph):
            for piece in (each for sentence in sentences(item) for each in split(sentence, _LONGEST_QUOTE, len)):
                own = stems(telling_words(piece))
                if own:
                    citation = Citation(hit.id, line + paragraph.count("\n", 0, start), hit.page, piece.strip())
                    yield _Sentence(citation, own, asked & (own | title))
                start += len(piece)
