"""Making a transcript something to read: each speaker's turns merged, and long ones broken into paragraphs."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from llmkit.core.inputs.document import Document
from llmkit.core.inputs.edits import Edit, edited_part
from llmkit.core.inputs.passage import Passage, clock
from llmkit.core.jobs.cleanup.words import Word, sentences_of, standing
from llmkit.core.language import lexicon

# A paragraph ends at the first good place after the shorter length, and at any sentence's end after the longer.
_ENOUGH_WORDS, _LONG_WORDS, _LEAST_LAST_WORDS = 60, 110, 25
_SPACELESS_CHARACTERS_PER_WORD = 3


def is_transcript(passages: Sequence[Passage]) -> bool:
    return bool(passages) and all(each.kind == "speech" or (each.speaker and each.label) for each in passages)


def transcript(passages: Sequence[Passage], said: Sequence[list[Word]], edits: Sequence[list[Edit]]) -> str:
    """`said` and `edits` have each passage's words and what was done to its text."""
    spoken = [each for each in zip(passages, said, edits, strict=True) if any(not word.dropped for word in each[1])]
    paragraphs = []
    for speaker, turn in groupby(spoken, key=lambda each: each[0].speaker):
        sentences = [
            (passage, sentence, own) for passage, words, own in turn for sentence in _sentences(words) if sentence
        ]
        starts = [0, *_paragraph_starts([sentence for _, sentence, _ in sentences])]
        for start, end in zip(starts, [*starts[1:], len(sentences)], strict=True):
            passage, first, _ = sentences[start]
            seconds = passage.time_at(next(word for word in first if not word.dropped).start)
            heading = "" if seconds is None else f"[{clock(seconds)}] "
            heading += f"{speaker}: " if speaker else ""
            text = " ".join(_cleaned(*each) for each in sentences[start:end])
            paragraphs.append(text if start and speaker else heading + text)
    return "\n\n".join(paragraphs) + "\n" if paragraphs else ""


def breaks(document: Document, passage: Passage, said: list[Word]) -> Iterator[Edit]:
    """For text that is no transcript: edits to the document that break a long paragraph."""
    if passage.kind != "paragraph" or passage.lines[0].in_json or passage.lines[0].bare_cell:
        return
    sentences = _sentences(said)
    for start in _paragraph_starts(sentences):
        end, following = sentences[start - 1][-1].outer[1], sentences[start][0].outer[0]
        left, right = passage.spans(end - 1, end), passage.spans(following, following + 1)
        is_simple = not sentences[start][0].dropped and not sentences[start - 1][-1].ends_line
        if is_simple and left and right and not document.text[left[0][1] : right[0][0]].strip():
            line_start = document.text.rfind("\n", 0, left[0][0]) + 1
            if not document.text.startswith((">", " ", "\t"), line_start):
                yield Edit(left[0][1], right[0][0], "\n\n")


def _sentences(words: list[Word]) -> list[list[Word]]:
    return [each for each in sentences_of(list(standing(words))) if any(not word.dropped for word in each)]


def _paragraph_starts(sentences: list[list[Word]]) -> Iterator[int]:
    sizes = [sum(_size(word) for word in sentence if not word.dropped) for sentence in sentences]
    length, left = 0, sum(sizes)
    for at, sentence in enumerate(sentences):
        first = next(word for word in sentence if not word.dropped)
        turns = first.key in lexicon.anywhere().topic_openers
        if length >= (_ENOUGH_WORDS if turns else _LONG_WORDS) and left >= _LEAST_LAST_WORDS:
            yield at
            length = 0
        length, left = length + sizes[at], left - sizes[at]


def _size(word: Word) -> int:
    return 1 if word.text.isascii() or len(word.text) < 20 else len(word.text) // _SPACELESS_CHARACTERS_PER_WORD


def _cleaned(passage: Passage, sentence: list[Word], edits: list[Edit]) -> str:
    text = edited_part(passage.text, sentence[0].outer[0], sentence[-1].outer[1], edits)
    return " ".join(text.split())
