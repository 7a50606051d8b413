"""A passage as a list of words, which can be dropped, punctuated and capitalised, but never added to or reordered."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal
from unicodedata import normalize

from llmkit.core.inputs.layout import Block
from llmkit.core.language import lexicon
from llmkit.core.language.sentences import ends_sentence
from llmkit.core.language.spelling import capitalised

Reason = Literal["filler", "repeat", "false_start", "correction"]
SPACELESS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
MARKS = ".,;:!?…—–-。，、！？；："
_CLOSERS = "\"'”’)]}»」』）*_~"
_TAG = r"<[^<>\n]{1,80}>|\{\\[^{}\n]{1,40}\}"
_LITERAL = r"`+[^`\n]+`+|!?\[\[[^\]\n]{1,200}\]\]|!?\[[^\]\n]{0,200}\]\([^)\s]{0,999}\)|\w{2,9}://\S*[\w/]"


@cache
def _word_pattern(filler: str) -> re.Pattern[str]:
    """A word and the punctuation on each side. In a script without spaces, a `filler` is a word of its own."""
    return re.compile(
        rf"""(?P<lead>(?:(?!{_LITERAL})(?:{_TAG}|["'“‘(\[«「『（¿¡*_~])){{0,9}})
        (?P<body>{_LITERAL}|(?-x:{filler})|
            (?:(?!(?-x:{filler})|{_TAG}|\.\.\.|--|,(?=[^\W\d]))[^\s…—。，、！？；：])+|\S)
        (?P<trail>(?:{_TAG}|[{re.escape(MARKS + _CLOSERS)}]|[ ](?=(?:[-–—?!:;,]|--)(?:\s|$)))*)""",
        re.VERBOSE,
    )


@dataclass(eq=False, slots=True)
class Word:
    start: int
    end: int
    gap: str
    """What stands between this word and the one before: a space, a line end, a subtitle's times."""
    lead: str
    text: str
    trail: str
    key: str
    dropped: Reason | None = None
    hesitated: bool = False
    """Whether a filler stood just before it."""

    @property
    def mark(self) -> str:
        """The punctuation after it, without quotes and brackets."""
        return "".join(character for character in re.sub(_TAG, "", self.trail) if character in MARKS)

    @property
    def ends_sentence(self) -> bool:
        return ends_sentence(self.text, self.mark)

    @property
    def is_plain(self) -> bool:
        """Whether it is an ordinary word, whose case means nothing, unlike code, an address or `iPhone`."""
        return (
            bool(re.fullmatch(r"[^\W\d_]+(?:['’-][^\W\d_]+)*", normalize("NFC", self.text)))
            and self.text[1:] == self.text[1:].lower()
        )

    def set_mark(self, mark: str) -> None:
        closers = "".join(part for part in re.findall(rf"{_TAG}|\S", self.trail) if part not in MARKS)
        self.trail = mark + closers if closers.startswith("<") else closers + mark

    def capitalise(self) -> None:
        if self.is_plain:
            self.text = capitalised(self.text)


def phrase(words: Iterable[Word]) -> str:
    """The words as a language's file spells them."""
    return " ".join([word.key for word in words])


def phrase_length(words: list[Word], at: int, phrases: Iterable[str]) -> int:
    """The number of words in the longest of `phrases` that begins at `at`, or 0 if none does."""
    longest = 0
    for wanted in phrases:
        length = wanted.count(" ") + 1
        if length > longest and phrase(words[at : at + length]) == wanted:
            longest = length
    return longest


@dataclass(frozen=True)
class Removal:
    """Words that were taken out, and their place in the input, in characters."""

    text: str
    start: int
    end: int
    reason: Reason


class Passage:
    def __init__(self, source: str, block: Block) -> None:
        self.words: list[Word] = []
        self.start = self.end = block.spans[0][0]
        self._source = source
        pattern = _word_pattern(lexicon.anywhere().unspaced_fillers.source)
        for start, end in block.spans:
            for found in pattern.finditer(source, start, end):
                body = found["body"]
                text = body if re.fullmatch(_LITERAL, body) else body.rstrip(MARKS + _CLOSERS) or body
                trail, at = body[len(text) :] + found["trail"], found.start("body")
                gap, key = source[self.end : found.start()], normalize("NFC", text).lower().replace("’", "'")
                self.words.append(Word(at, at + len(text), gap, found["lead"], text, trail, key))
                self.end = found.end()

    def render(self) -> str:
        parts: list[str] = []
        gaps: list[str] = []
        for word in self.words:
            gaps.append(word.gap)
            if not word.dropped:
                parts += (_close_up(gaps, first=not parts), word.lead, word.text, word.trail)
                gaps = []
        return "".join(parts + [gap for gap in gaps if "-->" in gap])

    def removals(self) -> Iterator[Removal]:
        run: list[Word] = []
        for word in [*self.words, None]:
            if run and (not word or not word.dropped or "\n" in word.gap):
                reasons = [dropped.dropped for dropped in run if dropped.dropped]
                reason = "correction" if "correction" in reasons else reasons[0]
                yield Removal(self._source[run[0].start : run[-1].end], run[0].start, run[-1].end, reason)
                run = []
            if word and word.dropped:
                run.append(word)


def _close_up(gaps: list[str], *, first: bool) -> str:
    """One gap in place of those around dropped words. Every subtitle cue stays, and so does a line end."""
    if cues := [gap for gap in gaps if "-->" in gap]:
        return "".join(cues)
    return gaps[0] if first else max(gaps, key=lambda gap: ("\n" in gap, bool(gap)))
