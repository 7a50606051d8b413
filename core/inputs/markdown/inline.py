"""The markup inside a block: emphasis, which a job never sees, and code and links, which it must leave alone."""

import html
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from llmkit.core.inputs.marks import Mark
from llmkit.core.inputs.passage import Span, Wrapper

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

    _Rule = Callable[[StateInline, bool], bool]

_MAY_BE_MARKDOWN = re.compile(r"[*_~`<\\]|\]\(|&#?\w+;")
_FORMATTING_TAG = re.compile(r"<!--|</?(?:a|b|big|em|font|i|ins|kbd|mark|small|span|strong|u)(?=[\s/>])", re.IGNORECASE)
_LINE_BREAK_TAG = re.compile(r"<br\s*/?>", re.IGNORECASE)
_APP_SYNTAX = re.compile(
    r"""(?P<literal>
        !?\[\[[^\[\]\n]{1,300}\]\] | \(\([\da-f-]{36}\)\) | \{\{[^{}\n]{1,300}\}\}   # links, references, macros
        | \[\^[^\]\s]{1,40}\] | [\[(][\w-]{1,40}::[^\]\n)]{1,200}[\])]               # footnotes, Dataview's fields
        | (?<![\w$])\$\$?(?=[^\s\d$])[^$\n]{1,300}(?<=\S)\$\$?(?!\d)                 # formulas, but not prices
        | (?<!\w)\w{2,9}://[^\s<>]*[^\s<>.,;:!?'")\]*_~]
    )
    | (?P<hidden> %%(?s:.*?)%% | (?<=\s)\^[A-Za-z\d-]+$ | \[\#[ABC]\][ ] )           # comments, ids, priorities
    | (?<![\w=])==(?=[^\s=])(?P<highlighted>[^\n]{1,500}?)(?<=[^\s=])==""",
    re.VERBOSE | re.MULTILINE,
)
_GOES_ON_AS_A_WORD = re.compile(r"\.?[A-Za-z\d]")


def inline_markup(text: str, span: Span) -> tuple[list[Mark], list[Wrapper]]:
    marks: list[Mark] = []
    wrappers: list[Wrapper] = []
    for found in _APP_SYNTAX.finditer(text, *span):
        if found["highlighted"]:
            wrappers.append(Wrapper((found.start(), found.start() + 2), (found.end() - 2, found.end())))
        else:
            marks.append(Mark(*found.span(), None if found["literal"] else ""))
    if _MAY_BE_MARKDOWN.search(text, *span):
        source, offset = text[span[0] : span[1]], span[0]
        tokens = _parser().inline.parse(source, _parser(), {"source": source, "offset": offset, "marks": marks}, [])
        for name, wrapper in _pairs(tokens):
            if name == "s":  # What is struck through is no longer meant.
                marks.append(Mark(wrapper.opening[0], wrapper.closing[1]))
            elif _is_emphasis(text, wrapper):
                wrappers.append(wrapper)
    return [*marks, *(Mark(*mark) for wrapper in wrappers for mark in wrapper)], wrappers


@cache
def _parser() -> "MarkdownIt":
    """The parser gives no positions inside a block, so its rules are wrapped to note them."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("strikethrough")
    ruler = parser.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name not in ("text", "newline"):
            ruler.at(name, _noting_positions(name, rule))
    return parser


def _noting_positions(name: str, rule: "_Rule") -> "_Rule":
    def noting(state: "StateInline", silent: bool) -> bool:
        start, count = state.pos, len(state.tokens) + bool(state.pending)
        if not rule(state, silent):
            return False
        if silent or state.src is not state.env["source"]:  # An image's text is parsed by itself.
            return True
        at, source = state.env["offset"] + start, state.src[start : state.pos]
        if name in ("emphasis", "strikethrough"):
            for token in state.tokens[count:]:
                token.meta["start"] = at
                at += len(token.content)
        elif source.strip("`") and (shown := _shown(name, source)) != source:
            state.env["marks"].append(Mark(at, at + len(source), shown))
        return True

    return noting


def _shown(name: str, source: str) -> str | None:
    """What a job sees of it, or None for a literal."""
    if name == "entity":
        return html.unescape(source)
    if name == "escape":
        is_escape = len(source) == 2 and source[1] in "\n!#$&()*+-.<>[]_`{|}~"  # Not the backslashes of a path.
        return source[1] if is_escape else source
    if name == "html_inline" and _LINE_BREAK_TAG.match(source):
        return " "
    return "" if name == "html_inline" and _FORMATTING_TAG.match(source) else None


def _pairs(tokens: list["Token"]) -> Iterator[tuple[str, Wrapper]]:
    opened: list[Span] = []
    for token in tokens:
        if token.tag not in ("em", "strong", "s"):
            continue
        # Of the two characters that open `**`, the parser keeps the second as the token.
        start = token.meta["start"] - (token.type == "strong_open")
        span = start, start + len(token.markup)
        if token.nesting > 0:
            opened.append(span)
        elif opened:
            yield token.tag, Wrapper(opened.pop(), span)


def _is_emphasis(text: str, wrapper: Wrapper) -> bool:
    """Markdown finds emphasis in `2*3*4` and `__init__.py`, where hiding it would change what is said."""
    before = text[max(0, wrapper.opening[0] - 1) : wrapper.opening[0]]
    return not (before.isascii() and before.isalnum()) and not _GOES_ON_AS_A_WORD.match(text, wrapper.closing[1])
