"""What a program or a lawyer has added to a document. It is worded like a request, so its place must tell."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from llmkit.core.inputs.passage import Passage
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language.language import Language


def small_print(passages: Sequence[Passage], language: Language) -> Iterator[Passage]:
    """Legal wording, what follows a signature and is no postscript, and the paragraphs in italics at the very end."""
    phrasing = Phrasing(language)
    yield from (each for each in passages if each.kind == "paragraph" and phrasing.words.legal.search(each.text))
    for _, own in groupby(passages, key=lambda passage: (passage.date, passage.addressee)):
        after = _after_signature(list(own), phrasing)
        yield from (each for each in after if not phrasing.words.afterthought.match(each.label or each.text))
    if not all(map(_is_in_italics, passages)):
        yield from takewhile(_is_in_italics, reversed(passages))


def signatures(passages: Sequence[Passage], phrasing: Phrasing, *, is_letter: bool = False) -> list[tuple[int, str]]:
    """Each name under a closing such as "Regards", with the index of its passage. A letter may end in a bare name."""
    lines = [(index, line.text.strip(" -–—.")) for index, each in enumerate(passages) for line in each.lines]
    signed = [line for (_, closing), line in pairwise(lines) if phrasing.words.signing_off.fullmatch(closing)]
    if is_letter and not signed:
        signed = lines[-1:]
    return [(index, name) for index, name in signed if phrasing.words.name.fullmatch(name)]


def _after_signature(passages: list[Passage], phrasing: Phrasing) -> list[Passage]:
    signed = [index for index, _ in signatures(passages, phrasing)]
    after = passages[signed[-1] + 1 :] if signed else []
    # A greeting begins another mail, which was pasted below.
    return list(takewhile(lambda each: not phrasing.words.greeting.match(each.text), after))


def _is_in_italics(passage: Passage) -> bool:
    first, last = passage.lines[0].pieces[0], passage.lines[-1].pieces[-1]
    return passage.kind in ("paragraph", "fragment") and any(
        opening[1] - opening[0] == 1 and opening[1] <= first.start and last.end <= closing[0]
        for opening, closing in passage.lines[0].wrappers
    )
