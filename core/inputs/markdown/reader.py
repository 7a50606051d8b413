"""Reading a note or a plain text. Where its lines carry times, that part is read as a transcript."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from llmkit.core.inputs.markdown.block_passages import written_passages
from llmkit.core.inputs.markdown.blocks import Block, blocks
from llmkit.core.inputs.markdown.inline import inline_markup
from llmkit.core.inputs.marks import Mark, marked_line
from llmkit.core.inputs.passage import Line, Passage, Span
from llmkit.core.inputs.transcripts.labels import Labels
from llmkit.core.inputs.transcripts.stamped_speech import StampedSpeech
from llmkit.core.inputs.transcripts.turn_taking import named_turns
from llmkit.core.inputs.transcripts.turns import ends_sentence


def read_markdown(text: str, span: Span, *, indented_code: bool = True) -> list[Passage]:
    """The passages in `span` of the text."""
    parsed = [
        (block, list(_lines(text, block, offset=span[0])))
        for block in blocks(text[span[0] : span[1]], indented_code=indented_code)
    ]
    parsed = _with_speakers_as_paragraphs(parsed)
    in_paragraphs = [line.text for block, lines in parsed if block.kind == "paragraph" for line in lines]
    labels, speech = Labels(in_paragraphs), StampedSpeech(in_paragraphs)
    passages: list[Passage] = []
    for block, lines in parsed:
        is_preamble = speech.is_to_come
        written = speech.take(lines) if block.kind == "paragraph" else lines
        if not written:
            continue
        found = [_row(block, written)] if block.kind == "row" else written_passages(written, block.kind, labels)
        if block.level or block.depth:
            found = [replace(each, level=block.level, depth=block.depth) for each in found]
        passages += map(_as_preamble, found) if is_preamble else found
        if block.kind != "paragraph":
            speech.end_turn()
    return sorted((passage for passage in (*passages, *speech.passages()) if passage.lines), key=_position)


def _with_speakers_as_paragraphs(parsed: list[tuple[Block, list[Line]]]) -> list[tuple[Block, list[Line]]]:
    """Where each turn has a heading such as `### Ann - 07:52`, those headings are a part of the transcript."""
    headings = [at for at, (block, lines) in enumerate(parsed) if block.kind == "heading" and len(lines) == 1]
    of_turns = {headings[turn.line] for turn in named_turns([parsed[at][1][0].text for at in headings])}
    return [
        (block._replace(kind="paragraph", level=0) if at in of_turns else block, lines)
        for at, (block, lines) in enumerate(parsed)
    ]


def _lines(text: str, block: Block, offset: int) -> Iterator[Line]:
    spans = [(offset + start, offset + end) for start, end in block.spans]
    if block.kind == "row" or not spans:
        yield from (marked_line(text, cell, *inline_markup(text, cell)) for cell in spans)
        return
    # Emphasis and comments can span lines, so the block is parsed whole, and each line then takes its share.
    marks, wrappers = inline_markup(text, (spans[0][0], spans[-1][1]))
    marks.sort(key=lambda mark: mark.start)
    wrappers.sort()
    mark_starts, wrapper_starts = [mark.start for mark in marks], [wrapper.opening[0] for wrapper in wrappers]
    own_marks: list[Mark] = []
    taken = 0
    for start, end in spans:
        following = bisect_left(mark_starts, end)
        own_marks = [mark for mark in (*own_marks, *marks[taken:following]) if mark.end > start]
        taken = following
        opened = wrappers[bisect_left(wrapper_starts, start) : bisect_left(wrapper_starts, end)]
        line = marked_line(text, (start, end), own_marks, (each for each in opened if each.closing[1] <= end))
        yield replace(line, is_indented=True) if text.endswith(("  ", "\t"), 0, start) else line


def _row(block: Block, cells: list[Line]) -> Passage:
    filled = [(column, cell) for column, cell in zip(block.columns, cells, strict=False) if cell.pieces]
    lines = tuple(replace(cell, gap="\n") for _, cell in filled)
    return Passage(lines, "row", columns=tuple(column for column, _ in filled), header=block.columns)


def _as_preamble(passage: Passage) -> Passage:
    """An app's export begins with a title, a date and keywords, which are no sentences."""
    is_fragment = passage.kind == "paragraph" and not ends_sentence(passage.text)
    return replace(passage, kind="fragment") if is_fragment else passage


def _position(passage: Passage) -> int:
    return passage.lines[0].pieces[0].start
