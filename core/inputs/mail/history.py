"""Which lines of a mail's text its sender wrote or forwarded, and which are quoted history or a signature."""

import datetime
import re
from dataclasses import dataclass, field
from itertools import accumulate

from llmkit.core.inputs.mail.introductions import Introduction, find_introduction, sender_name, sent_date
from llmkit.core.inputs.passage import Span
from llmkit.core.language import lexicon

_QUOTE_MARKS = re.compile(r"(?: {0,3}>)*")
_ESCAPED_FROM = ">From "  # A mailbox marks such a line, so that it does not begin a new message.
_ATTRIBUTION_LINES, _INTRODUCTION_LINES = 3, 40
_FOOTER_RULE, _FOOTER_LINES = re.compile(r"_{20,}|#{20,}"), 7
_INVISIBLE = str.maketrans("", "", "\ufeff\u200b\u200e\u200f")


@dataclass
class Voice:
    """What one person wrote in a mail: its sender, or the sender of a mail that it forwards."""

    author: str | None
    date: datetime.date | None
    depth: int = 0
    """How many quote marks its lines have."""
    introduction: Span = (0, 0)
    """The forwarded mail's headers."""
    spans: list[Span] = field(default_factory=list)


def is_forward(subject: str) -> bool:
    prefix = re.match(r"\s*(?:\[[^\]]*\]\s*)*\[?([^\s:：]+)\s?[:：]", subject)
    return prefix is not None and prefix[1].casefold() in lexicon.anywhere().forward_prefixes


def voices(text: str, author: str | None, date: datetime.date | None, *, forwards: bool) -> list[Voice]:
    """In the order of the text. `forwards` says that the subject announces a forwarded mail."""
    lines = _Lines(text)
    found = [Voice(author, date)]
    is_signature, at = False, 0
    while at < len(lines.texts):
        voice, depth = found[-1], lines.depths[at]
        if depth < voice.depth and lines.texts[at]:  # The sender writes on below the forwarded mail.
            found.append(voice := Voice(author, date))
        introduction = lines.introduction(at) if depth <= voice.depth or forwards else None
        if introduction:
            end = at + introduction.length
            body_depth = lines.next_depth(end)
            if introduction.says_forwarded or forwards:
                name, sent = sender_name(introduction.sender), sent_date(introduction.sent, voice.date)
                found.append(Voice(name, sent or voice.date, body_depth, lines.span(at, end)))
                is_signature = forwards = False
            elif body_depth <= voice.depth:  # The history has no quote marks, so nothing tells where it ends.
                end = lines.end_of_depth(end, voice.depth)
            at = end
            continue
        is_signature |= depth == voice.depth and lines.is_signature_mark(at)
        if depth <= voice.depth and not is_signature:
            _add(voice.spans, lines.own_span(at))
        at += 1
    return found


def _add(spans: list[Span], span: Span) -> None:
    spans.append((spans.pop()[0], span[1]) if spans and spans[-1][1] == span[0] else span)


class _Lines:
    def __init__(self, text: str) -> None:
        self._raw = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._raw)]
        self._starts[-1] = len(text)
        marks = [self._marks(at) for at in range(len(self._raw))]
        self.depths = [mark.count(">") for mark in marks]
        self.texts = [
            line[len(mark) :].translate(_INVISIBLE).strip() for line, mark in zip(self._raw, marks, strict=True)
        ]

    def span(self, start: int, end: int) -> Span:
        return self._starts[start], self._starts[end]

    def own_span(self, at: int) -> Span:
        start, end = self.span(at, at + 1)
        return (start + 1, end) if self._raw[at].startswith(_ESCAPED_FROM) and not self.depths[at] else (start, end)

    def introduction(self, at: int) -> Introduction | None:
        if not self.texts[at]:
            return None
        depth, end = self.depths[at], at + 1
        while end < min(at + _ATTRIBUTION_LINES, len(self.texts)) and self.depths[end] == depth:
            end += 1
        quote_follows = [self.next_depth(line + 1) > depth for line in range(at, end)]
        return find_introduction(self.texts[at : at + _INTRODUCTION_LINES], quote_follows)

    def next_depth(self, start: int) -> int:
        """Of the next line that is not blank."""
        nearby = range(start, min(start + 8, len(self.texts)))
        return next((self.depths[at] for at in nearby if self.texts[at]), 0)

    def end_of_depth(self, start: int, depth: int) -> int:
        outside = (at for at in range(start, len(self.texts)) if self.texts[at] and self.depths[at] < depth)
        return next(outside, len(self.texts))

    def is_signature_mark(self, at: int) -> bool:
        """The sender's own `-- `, or the rule above what a mailing list adds."""
        if _FOOTER_RULE.fullmatch(self.texts[at]):
            footer = " ".join(self.texts[at + 1 : at + 1 + _FOOTER_LINES])
            is_last = not any(self.texts[at + 1 + _FOOTER_LINES : at + _INTRODUCTION_LINES])
            return is_last and bool(lexicon.anywhere().list_footer.search(footer))
        return self.texts[at] == "--" and self._raw[at].endswith(("-- ", "--\xa0"))

    def _marks(self, at: int) -> str:
        neighbours = self._raw[max(0, at - 1) : at] + self._raw[at + 1 : at + 2]
        if self._raw[at].startswith(_ESCAPED_FROM) and not any(line.startswith(">") for line in neighbours):
            return ""
        found = _QUOTE_MARKS.match(self._raw[at])
        return found[0] if found else ""
