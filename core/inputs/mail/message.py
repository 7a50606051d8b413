"""One mail as a document: what its sender wrote or forwarded, in all its text parts."""

import datetime
import email.headerregistry
import email.policy
import email.utils
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from email.message import EmailMessage
from typing import NamedTuple

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import BYTE_ORDER_MARK, detect_encoding, require_within_limit
from llmkit.core.inputs.document import Document
from llmkit.core.inputs.edits import Edit
from llmkit.core.inputs.mail.history import Voice, is_forward, voices
from llmkit.core.inputs.mail.parts import PartReader, TextPart, is_inline_text, subparts
from llmkit.core.inputs.passage import Section
from llmkit.core.notices import log

_HEADER = re.compile(rb"[!-9;-~]+:|From ")
# Parsed strictly, a boundary without quotes such as `----=_Part_1` ends at its `=`, and then no part is found.
_HEADER_TYPES = email.headerregistry.HeaderRegistry()
_HEADER_TYPES.map_to_type("content-type", email.headerregistry.UnstructuredHeader)  # type: ignore[arg-type]
_POLICY = email.policy.default.clone(header_factory=_HEADER_TYPES)


class _Body(NamedTuple):
    """A part that is read, its text, and the HTML parts that say the same."""

    part: TextPart
    text: str
    twins: tuple[TextPart, ...] = ()


class _Excerpt(NamedTuple):
    """`body.text[start:end]`, which stands at `position` in the document."""

    position: int
    body: _Body
    start: int
    end: int


@dataclass(frozen=True)
class SavedMail:
    """The way from a mail's document back into its MIME parts."""

    data: bytes
    name: str
    excerpts: tuple[_Excerpt, ...]
    outer_encoding: str | None
    """For a mail that an editor saved again, with a byte-order mark or as UTF-16. `data` is then UTF-8."""
    lead: str = ""

    def written(self, edits: Iterable[Edit]) -> bytes:
        by_body: dict[_Body, list[Edit]] = {}
        for edit in edits:
            excerpt = next(each for each in reversed(self.excerpts) if each.position <= edit.start)
            shift = excerpt.start - excerpt.position
            by_body.setdefault(excerpt.body, []).append(
                Edit(edit.start + shift, min(edit.end + shift, excerpt.end), edit.text)
            )
        changes = [change for body, own in by_body.items() for change in self._changes(body, own)]
        data = self.data
        for part, part_edits in sorted(changes, key=lambda change: change[0].span, reverse=True):
            data = data[: part.span[0]] + part.rewritten(self.data, part_edits) + data[part.span[1] :]
        return (self.lead + data.decode()).encode(self.outer_encoding) if self.outer_encoding else data

    def _changes(self, body: _Body, edits: list[Edit]) -> Iterator[tuple[TextPart, list[Edit]]]:
        for part in (body.part, *body.twins):
            if not part.is_html:
                yield part, edits
                continue
            from llmkit.core.inputs.mail.html_text import carried_over

            carried, is_whole = carried_over(edits, body.text, part.text)
            if not is_whole:
                log.warning("some changes to %s found no place in its HTML, which keeps those words", self.name)
            yield part, carried


def read_mail(data: bytes, name: str, encoding: str | None = None) -> Document:
    require_within_limit(len(data), name)
    outer_encoding, lead = None, ""
    if not _HEADER.match(data) or b"\0" in data[:4]:
        outer_encoding = detect_encoding(data, name, encoding)
        text = data.decode(outer_encoding)
        rest = text.lstrip(f"{BYTE_ORDER_MARK} \t\r\n")
        data, lead, encoding = rest.encode(), text[: len(text) - len(rest)], None
    try:
        message = email.message_from_bytes(data, policy=_POLICY)
        assembly = _Assembly(PartReader(data, name, encoding))
        assembly.add_message(message, None)
    except RecursionError as error:
        raise InputError(f"{name} is nested too deeply; save its text and give that instead") from error
    if not assembly.has_text_part:
        if any(part.get_filename() for part in message.walk()):
            raise InputError(f"{name} has no text part; save its attachment and give that instead")
        raise InputError(f"{name} has no text part, and may have been cut short; save it again")
    saved = SavedMail(data, name, tuple(assembly.excerpts), outer_encoding, lead)
    text = assembly.text.rstrip() + "\n"
    sections = tuple(replace(each, end=min(each.end, len(text))) for each in assembly.sections)
    subject = " ".join(_readable(_header(message, "subject")).split())
    date, sender = _date(message), _sender(message)
    return Document(text, date, sender, name=name, sections=sections, subject=subject or None, saved=saved)


class _Assembly:
    """The document's text, as it is put together from the parts."""

    def __init__(self, reader: PartReader) -> None:
        self._reader = reader
        self.text = ""
        self.excerpts: list[_Excerpt] = []
        self.sections: list[Section] = []
        self.has_text_part = False

    def add_message(self, message: EmailMessage, outer_date: datetime.date | None) -> None:
        author, date = _sender(message), _date(message) or outer_date
        forwards = is_forward(_header(message, "subject"))
        for item in self._contents(message):
            if not isinstance(item, _Body):
                self.add_message(item, date)
                continue
            self.has_text_part = True
            while self.text and not self.text.endswith("\n\n"):
                self.text += "\n"
            found = voices(item.text, author, date, forwards=forwards)
            for voice in found:
                self._add_voice(item, voice, _addressee(message) if voice.author == _sender(message) else None)
            # A forwarded mail goes on in the next part, after a picture.
            author, date, forwards = found[-1].author, found[-1].date, forwards and len(found) == 1

    def _contents(self, part: EmailMessage) -> Iterator[_Body | EmailMessage]:
        """The bodies to read, and the mails that are attached."""
        if part.get_content_type() == "message/rfc822":
            yield from subparts(part)
        elif part.get_content_type() == "multipart/alternative":
            yield from _best([list(self._contents(each)) for each in subparts(part)])
        elif part.is_multipart():
            for each in subparts(part):
                yield from self._contents(each)
        elif is_inline_text(part):
            yield _body(self._reader.read(part))

    def _add_voice(self, body: _Body, voice: Voice, addressee: str | None) -> None:
        self._add_excerpt(body, *voice.introduction)
        start = len(self.text)
        for span in voice.spans:
            self._add_excerpt(body, *span)
        if self.text[start:].strip():
            self.sections.append(Section(start, len(self.text), voice.author, voice.date, addressee))

    def _add_excerpt(self, body: _Body, start: int, end: int) -> None:
        if not self.text:
            start = end - len(body.text[start:end].lstrip(" \t\n"))
        if start < end:
            self.excerpts.append(_Excerpt(len(self.text), body, start, end))
            self.text += body.text[start:end]


def _body(part: TextPart) -> _Body:
    if not part.is_html:
        return _Body(part, part.text)
    from llmkit.core.inputs.mail.html_text import html_to_text

    return _Body(part, html_to_text(part.text))


def _best(alternatives: list[list[_Body | EmailMessage]]) -> list[_Body | EmailMessage]:
    """The first alternative that is not blank, which is the plain one if there is one."""
    bodies = [item for items in alternatives for item in items if isinstance(item, _Body)]
    for items in alternatives:
        if any(not isinstance(item, _Body) or item.text.strip() for item in items):
            twins = tuple(body.part for body in bodies if body.part.is_html and body not in items)
            return [item._replace(twins=twins) if isinstance(item, _Body) else item for item in items]
    return list(bodies[:1])


def _header(message: EmailMessage, name: str) -> str:
    with suppress(AttributeError, IndexError, ValueError):  # The parser fails on some broken headers.
        return str(message.get(name, ""))
    return ""


def _date(message: EmailMessage) -> datetime.date | None:
    with suppress(TypeError, ValueError, OverflowError):
        return email.utils.parsedate_to_datetime(_header(message, "date")).date()
    return None


def _addressee(message: EmailMessage) -> str | None:
    """The name of the only person to whom it was sent. A mailing list is none."""
    with suppress(AttributeError, IndexError, ValueError):
        (address,) = message["to"].addresses
        if address.display_name and "list-id" not in message:
            return _readable(address.display_name)
    return None


def _readable(header: str) -> str:
    return str(header).encode(errors="surrogateescape").decode(errors="replace")


def _sender(message: EmailMessage) -> str | None:
    with suppress(AttributeError, IndexError, ValueError):
        if name := message["from"].addresses[0].display_name:
            return _readable(name)
    # Archives of mailing lists write "ann at example.org (Ann Lee)".
    raw = next((value for key, value in message.raw_items() if key.lower() == "from"), "")
    comment = re.search(r"\((.+)\)\s*$", raw)
    return str(email.policy.default.header_factory("comments", comment[1])) if comment else None
