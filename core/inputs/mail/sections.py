"""The passages of a mail's text, each with the person who wrote it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from llmkit.core.inputs.markdown.reader import read_markdown
from llmkit.core.inputs.passage import Passage, Section
from llmkit.core.inputs.transcripts.turns import ends_sentence

_PASTED_HEADERS = re.compile(r"\s*(?:[^\W\d_][\w -]{0,24}:.*\n){2,}")
_FRAGMENT_WORDS = 6


def read_sections(text: str, sections: Iterable[Section]) -> list[Passage]:
    passages = []
    for section in sections:
        for passage in read_markdown(text, (section.start, section.end), indented_code=False):
            kind = "fragment" if _is_fragment(passage) else passage.kind
            speaker = passage.speaker or section.author
            passages.append(
                replace(passage, kind=kind, speaker=speaker, date=section.date, addressee=section.addressee)
            )
    return passages


def pasted_sections(text: str) -> list[Section] | None:
    """For a mail that was copied from its window with its headers. None for any other text."""
    headers = _PASTED_HEADERS.match(text, 0, 4096)
    if not headers or not re.search(r"@|\bSubject:", headers[0]):
        return None
    from llmkit.core.inputs.mail.history import voices

    # Its own headers look like those of a forwarded mail, and name its sender in the same way.
    first, *others = voices(text, None, None, forwards=True)
    if not others or any(text[start:end].strip() for start, end in first.spans):
        return None
    return [Section(start, end, voice.author, voice.date) for voice in others for start, end in voice.spans]


def _is_fragment(passage: Passage) -> bool:
    """A greeting, or the name and address under a mail, which must not be punctuated as a sentence."""
    if passage.kind != "paragraph" or ends_sentence(passage.text):
        return False
    return len(passage.lines[-1].text.split()) <= _FRAGMENT_WORDS and (
        len(passage.lines) == 1 or passage.lines[-1].gap == "\n"
    )
