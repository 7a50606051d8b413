"""A reply shown on a terminal as Markdown while it is written.

Finished blocks are printed once, and only the last one is drawn again, so a long reply is no slower than a short one.
"""

import time
from collections.abc import Iterable

from markdown_it import MarkdownIt
from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import Segment, SegmentLines

from llmkit.cli import output

_REDRAW_SECONDS = 0.08
# Rich shows nothing for HTML, images or link definitions, so they are left as text.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["image", "reference"])


def stream(pieces: Iterable[str]) -> None:
    console = output.console()
    pending, drawn_at = "", 0.0
    gap: list[list[Segment]] = []  # An empty line between blocks, once the first has been shown.

    def show(text: str) -> None:
        nonlocal gap
        lines = _lines(console, text)
        console.print(SegmentLines(gap + lines, new_lines=True), end="")
        gap = [[]]

    with Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as live:
        try:
            for piece in pieces:
                pending += output.harmless(piece)
                if time.monotonic() - drawn_at >= _REDRAW_SECONDS:
                    finished, pending = split_finished(pending) if "\n" in pending else ("", pending)
                    rows = max(1, console.height - 2)
                    tail = (gap + _lines(console, _last_lines(pending, rows)))[-rows:]
                    live.update(SegmentLines(tail, new_lines=True), refresh=not finished)
                    if finished:
                        show(finished)
                    drawn_at = time.monotonic()
        finally:
            live.update("", refresh=True)
            if pending.strip():
                show(pending)


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that no later text can change, and the rest."""
    lines = text.split("\n")
    tokens = _PARSER.parse("\n".join(lines[:-1]))  # The last line is not whole, and may yet join the block before it.
    last = max((token.map[0] for token in tokens if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:])


def _last_lines(text: str, rows: int) -> str:
    """Enough of a block to fill the screen. Its first lines say what kind of block it is."""
    lines = text.split("\n")
    return text if len(lines) <= 2 * rows else "\n".join(lines[:2] + lines[-rows:])


def _lines(console: Console, text: str) -> list[list[Segment]]:
    markdown = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    markdown.parsed = _PARSER.parse(text)
    for token in markdown.parsed:
        for child in token.children or []:
            child.content = output.harmless(child.content)  # An entity such as &#27; has just become its character.
            if child.type == "softbreak":  # A model that ends a line means it: in a poem, an address, a plain list.
                child.type = "hardbreak"
    lines = console.render_lines(markdown, pad=False)
    while lines and not any(segment.text.strip() for segment in lines[0]):
        del lines[0]
    return lines
