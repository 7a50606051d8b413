"""Where the prose of a Markdown text lies, as markdown-it-py parses its blocks."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple

from llmkit.core.inputs.passage import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# Blocks that note apps add, each with what closes it: comments, formulas, and Logseq's and Org's blocks and drawers.
_APP_BLOCKS = (
    (re.compile(r"%%"), "%%"),
    (re.compile(r"\$\$"), "$$"),
    (re.compile(r"#\+BEGIN_(?!QUOTE|NOTE|TIP|IMPORTANT|WARNING|CAUTION)", re.IGNORECASE), "#+END_"),
    (re.compile(r":(?:LOGBOOK|PROPERTIES):"), ":END:"),
)
_LONGEST_APP_BLOCK_LINES = 2000
_MOST_NESTING = 100  # An outline uses two levels for each of its own.
_LIST_MARKER = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s")
_LIST_LINE = re.compile(r"^[ \t]*(?:[-*+•]|\d{1,3}[.)]) ", re.MULTILINE)
_CLOSING_TAG_LINE = re.compile(r"^[ \t]*</\w+>[ \t]*$", re.MULTILINE)
_HIDDEN_HTML = re.compile(r"\s*<(?:[!?]|script|style|pre|textarea)", re.IGNORECASE)
_CLOSING_TILDES = re.compile(r"^[> \t]*~{3,}[ \t]*$", re.MULTILINE)
_ONE_PLAIN_LINE = re.compile(r"[^\W\d_].*\n*")
_CELL = re.compile(r"(?:\\.?|[^|\\])+|(?<=\|)(?=\|)")


class Block(NamedTuple):
    kind: Literal["paragraph", "item", "heading", "row"]
    spans: list[Span]
    """Each of its lines, or a row's cells, without the block's own marks."""
    columns: tuple[str, ...] = ()
    level: int = 0
    """Of a heading."""
    depth: int = 0
    """How many list items it stands in."""


def blocks(text: str, *, indented_code: bool) -> Iterator[Block]:
    """`indented_code` is false for text whose writer knew no Markdown, and means no code by indents or tildes."""
    if _ONE_PLAIN_LINE.fullmatch(text):  # A short memo would take longer to import the parser than to be read.
        yield Block("paragraph", [(0, len(text.rstrip()))])
        return
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    tokens = _parser(indented_code).parse(text, {"tildes_fence_code": indented_code})
    columns: tuple[str, ...] = ()
    depth = 0
    for index, token in enumerate(tokens):
        if token.tag == "li":
            depth += token.nesting
        if not token.map:
            continue
        first, end = token.map
        if token.type == "tr_open":
            cells = _cells(lines[first], starts[first])
            if tokens[index - 1].type == "thead_open":
                columns = tuple(text[left:right].strip(" \t*_") for left, right in cells)
            else:
                yield Block("row", cells[: len(columns)], columns, depth=depth)
        elif token.type == "code_block" and _LIST_MARKER.match(token.content):  # A list that was pasted indented.
            yield Block("paragraph", list(_located(token.content, lines, starts, first, end)))
        elif token.type == "html_block" and (items := _list_within(token.content)):
            yield Block("paragraph", list(_located(items, lines, starts, first, end)))
        elif token.type == "inline" and tokens[index - 1].type not in ("th_open", "td_open"):
            kind, spans = _kind(tokens, index), list(_located(token.content, lines, starts, first, end))
            yield Block(kind, spans, level=int(tokens[index - 1].tag[1]) if kind == "heading" else 0, depth=depth)


@cache
def _parser(indented_code: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _MOST_NESTING}).enable("table").disable("inline")
    for name, rule in (("app_block", _app_block), ("divider", _divider)):
        parser.block.ruler.before("fence", name, rule, {"alt": ["paragraph", "blockquote", "list"]})
    return parser if indented_code else parser.disable("code")


def _app_block(state: "StateBlock", first: int, end: int, silent: bool) -> bool:
    """A rule for the parser, which passes over a block of `_APP_BLOCKS`."""
    start = state.bMarks[first] + state.tShift[first]
    for opener, closer in _APP_BLOCKS:
        if not (opened := opener.match(state.src, start)):
            continue
        for line in range(first, min(end, first + _LONGEST_APP_BLOCK_LINES)):
            rest = state.src[max(opened.end(), state.bMarks[line]) : state.eMarks[line]].rstrip().upper()
            if closer in rest:
                if line == first and not rest.endswith(closer):
                    return False  # Prose follows on the same line.
                if not silent:
                    state.line = line + 1
                return True
    return False


def _divider(state: "StateBlock", first: int, end: int, silent: bool) -> bool:
    """A rule for the parser, which would take a line of tildes for a fence, and all the text below it for code."""
    if not state.src.startswith("~~~", state.bMarks[first] + state.tShift[first]):
        return False
    if state.env["tildes_fence_code"] and _CLOSING_TILDES.search(state.src, state.eMarks[first]):
        return False
    if not silent:
        state.line = first + 1
    return True


def _list_within(html: str) -> str:
    """Markdown takes all up to a blank line for more of a tag such as `<br>`, though its writer has begun a list."""
    found = None if _HIDDEN_HTML.match(html) else _LIST_LINE.search(html)
    return _CLOSING_TAG_LINE.sub("", html[found.start() :]) if found else ""


def _kind(tokens: list["Token"], index: int) -> Literal["paragraph", "item", "heading"]:
    if tokens[index - 1].type == "heading_open":
        return "heading"
    return "item" if index > 1 and tokens[index - 2].type == "list_item_open" else "paragraph"


def _located(content: str, lines: list[str], starts: list[int], first: int, end: int) -> Iterator[Span]:
    """The parser gives a block's lines and its text, but no columns."""
    for prose in filter(None, map(str.strip, content.split("\n"))):
        while first < end:
            column = lines[first].replace("\0", "\ufffd").rfind(prose)
            first += 1
            if column >= 0:
                yield starts[first - 1] + column, starts[first - 1] + column + len(prose)
                break


def _cells(line: str, offset: int) -> list[Span]:
    start = len(line) - len(line.lstrip("> \t").removeprefix("|"))
    return [(offset + cell.start(), offset + cell.end()) for cell in _CELL.finditer(line.rstrip(), start)]
