"""The text of a mail's HTML, by markdownify, and the way from that text back into the HTML."""

import html
import re
import warnings
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

from bs4 import BeautifulSoup, Declaration, ProcessingInstruction, UnusualUsageWarning
from markdownify import MarkdownConverter

from llmkit.core.inputs.edits import Edit
from llmkit.core.inputs.passage import Span

_LAYOUT = ["blockquote", "br", "div", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p", "pre", "ul"]
_BLOCK_TAG = re.compile(rf"</?(?:{'|'.join(_LAYOUT)}|t[dhr])\b", re.IGNORECASE)
_TOKEN = re.compile(
    r"(?P<markup><!--.*?-->|<(head|script|style)\b.*?</\2\s*>|<[!?/a-z](?:\"[^\"<]*\"|[^<>])*>)|&#?\w+;|.",
    re.IGNORECASE | re.DOTALL,
)
_WORD = re.compile(r"\w+|\S")
_HIDDEN_STYLE = re.compile(r"display:\s*none", re.IGNORECASE)


class _Converter(MarkdownConverter):
    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Some programs put a whole mail into `<pre>`, so that alone does not make it code."""
        return f"\n\n```\n{text}\n```\n\n" if el.find("code") else f"\n\n{text}\n\n"


def html_to_text(source: str) -> str:
    """Quotes and lists come out as in plain mail, with `>` and `-`."""
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        soup = BeautifulSoup(source, "html.parser")
    for unseen in [*soup.find_all(["head", "script", "style", "title"]), *soup.find_all(style=_HIDDEN_STYLE)]:
        unseen.extract()
    for node in list(soup.descendants):
        if isinstance(node, Declaration | ProcessingInstruction):
            node.extract()
    for cell in soup.find_all(["td", "th"]):  # In mail a table is nearly always the page's layout.
        cell.name = "div"
    for quote in soup.find_all("blockquote"):
        if _is_indentation(quote):
            quote.name = "div"
    converter = _Converter(
        convert=_LAYOUT,
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        wrap=True,
        wrap_width=None,
    )
    text: str = converter.convert_soup(soup)
    return re.sub(r"(?m) {2}$", "", text).replace("\xa0", " ")


def _is_indentation(quote: Any) -> bool:
    """Gmail's button for indenting makes a quote without a border."""
    return bool(re.search(r"border:\s*none;\s*padding:\s*0", quote.get("style") or ""))


def carried_over(edits: Iterable[Edit], text: str, source: str) -> tuple[list[Edit], bool]:
    """Edits to `text` as edits to HTML that says the same, and whether all of them found their place."""
    places = _places(text, source)
    carried: list[Edit] = []
    is_whole = True
    for edit in edits:
        spans = [places.get(at) for at in range(edit.start, edit.end)]
        if edit.start == edit.end and (before := places.get(edit.start - 1)):
            spans = [(before[1], before[1])]
        found = [span for span in spans if span]
        if not found or any(not span and not text[at].isspace() for at, span in enumerate(spans, edit.start)):
            is_whole = is_whole and text[edit.start : edit.end].isspace()
            continue
        carried += [Edit(*found[0], html.escape(edit.text, quote=False)), *(Edit(*span) for span in found[1:])]
    return carried, is_whole


def _places(text: str, source: str) -> dict[int, Span]:
    """Where each character of `text` stands in the HTML. markdownify keeps no positions, so words are matched."""
    shown: list[str] = []
    spans: list[Span | None] = []
    for token in _TOKEN.finditer(source):
        if not token["markup"]:
            for character in html.unescape(token[0]):
                shown.append(character)
                spans.append(token.span())
        elif _BLOCK_TAG.match(token[0]):
            shown.append("\n")
            spans.append(None)
    own, theirs = list(_WORD.finditer(text)), list(_WORD.finditer("".join(shown)))
    matcher = SequenceMatcher(None, [word[0] for word in own], [word[0] for word in theirs])
    places: dict[int, Span] = {}
    for first, other, count in matcher.get_matching_blocks():
        for word, twin in zip(own[first : first + count], theirs[other : other + count], strict=True):
            is_spaced = (
                text[word.end() : word.end() + 1] == " " and "".join(shown[twin.end() : twin.end() + 1]).isspace()
            )
            for offset in range(len(word[0]) + is_spaced):
                if span := spans[twin.start() + offset]:
                    places[word.start() + offset] = span
    return places
