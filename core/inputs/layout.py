"""Which parts of a note, transcript or subtitle file are prose, and which are structure that must stay as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_TIME = r"(?:\d+:)?\d+:\d\d(?:[.,]\d+)?"
_CUE_TIMES = re.compile(rf"^ *{_TIME} *--> *{_TIME}.*\n?", re.MULTILINE)
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?:[\w\"'#][^\n]*\n(?:.*\n)*?)?(?:\1|\.\.\.)[ \t]*(?:\n|\Z)")
_FENCE = re.compile(r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,}|\$\$(?=\s*$))")
_NOT_PROSE = re.compile(r"\s*(?:\||\[[^\]]+\]: |</?[a-zA-Z][^>]*>\s*$|<!--|[-=*_ ]+$|$)")
_NAME = r"[^\W\d_][\w.'’-]*(?: (?:[A-ZÀ-Þ][\w.'’-]*|\d+)){0,3}"
_LABEL_END = r"(?::[*_]{0,2}(?:\s+|$)|：)"
_GAP = r"[ \t\xa0]+"  # Word and web mail put a tab or a no-break space after a list's marker.
_PREFIX = re.compile(
    rf"""[ \t]*(?P<quote>(?:>[ \t]?)*)[ \t]*
    (?P<marker>\#{{1,6}}{_GAP}|(?:[-*+•]|\d{{1,3}}[.)]){_GAP}(?:\[.\]{_GAP})?|\[[ \xa0xX]\]{_GAP})?
    (?P<time>[\[(]{_TIME}(?:[ ]*-+>?[ ]*{_TIME})?[\])][ ]*|{_TIME}[ ]+(?=\S+:[ ]))?
    (?:[*_\[]{{0,2}}(?P<speaker>(?-x:{_NAME}))[*_\]]{{0,2}}(?:[ ][\[(]{_TIME}[\])])?{_LABEL_END})?""",
    re.VERBOSE,
)
_CUE_PREFIX = re.compile(r"(?:- ?|>> ?)?(?:<v(?:\.\S+)? (?P<voice>[^>]*)>|(?P<speaker>[A-Z][\w ]{0,20}): )?")


@dataclass
class Block:
    """One paragraph, list item, heading or speaker's turn."""

    spans: list[tuple[int, int]]
    """Where its prose lies, line by line. In subtitles a block runs on across cues."""
    kind: Literal["paragraph", "item", "heading"] = "paragraph"
    marker: str = ""
    speaker: str | None = None


def blocks(text: str) -> Iterator[Block]:
    return _subtitle_blocks(text) if is_subtitles(text) else _markdown_blocks(text)


def is_subtitles(text: str) -> bool:
    first = _CUE_TIMES.search(text)
    return bool(first and (text.lstrip().startswith("WEBVTT") or text[: first.start()].strip().count("\n") == 0))


def _lines(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    return re.compile("^.*$", re.MULTILINE).finditer(text, start)


def _subtitle_blocks(text: str) -> Iterator[Block]:
    block, in_cue = Block([]), False
    for line in _lines(text):
        if not line[0].strip() or _CUE_TIMES.match(line[0]):
            in_cue = bool(line[0].strip())
        elif in_cue and not (line[0].strip().isdigit() and _CUE_TIMES.match(text, line.end() + 1)):
            prefix = _CUE_PREFIX.match(line[0])
            if prefix and prefix[0]:
                yield from [block] * bool(block.spans)
                block = Block([], speaker=prefix["voice"] or prefix["speaker"])
            block.spans.append((line.start() + (prefix.end() if prefix else 0), line.end()))
    yield from [block] * bool(block.spans)


def _markdown_blocks(text: str) -> Iterator[Block]:
    front_matter = _FRONT_MATTER.match(text)
    block: Block | None = None
    fence, quote = "", ""
    for line in _lines(text, front_matter.end() if front_matter else 0):
        opens, prefix = _FENCE.match(line[0]), _PREFIX.match(line[0])
        assert prefix
        is_code = bool(fence or opens) or (line[0].startswith(("    ", "\t")) and not block and not prefix["marker"])
        if opens and (not fence or (opens[1].startswith(fence) and not line[0][opens.end() :].strip())):
            fence = "" if fence else opens[1]
        is_prose = not is_code and not _NOT_PROSE.match(line[0], prefix.end("quote"))
        starts = (
            prefix["marker"] or prefix["time"] or prefix["speaker"] or prefix["quote"].count(">") != quote.count(">")
        )
        if block and (not is_prose or starts or block.kind == "heading"):
            yield block
            block = None
        if is_prose:
            marker, quote = (prefix["marker"] or "").strip(), prefix["quote"]
            kind: Literal["paragraph", "item", "heading"]
            kind = "heading" if marker.startswith("#") else "item" if marker else "paragraph"
            block = block or Block([], kind, marker, prefix["speaker"])
            block.spans.append((line.start() + prefix.end(), line.end()))
    if block:
        yield block
