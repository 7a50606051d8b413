"""The text parts of a MIME message, and how an edited one is put back into the message's bytes."""

import base64
import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.message import EmailMessage
from typing import cast

from llmkit.core.errors import InputError, UsageError
from llmkit.core.inputs.decoding import detect_encoding, normalised
from llmkit.core.inputs.edits import Edit, applied
from llmkit.core.inputs.mail.flowed import before_unwrapping, unwrapping
from llmkit.core.inputs.saved import SavedText

# Mail programs write these names for Windows-1252, or for whatever the user typed.
_WESTERN, _UNRELIABLE = "iso-8859-1", "us-ascii"
_QUOTED_PRINTABLE_LINE = re.compile(rb"(?:[^\n]*=\r?\n)*[^\n]*\n?")


@dataclass(frozen=True)
class TextPart:
    is_html: bool
    saved: SavedText
    transfer_encoding: str
    span: tuple[int, int]
    """Where its encoded body lies in the message's bytes."""
    unwrapped_by: tuple[Edit, ...] = ()
    """For flowed text, what joins its lines."""

    @property
    def text(self) -> str:
        return applied(normalised(self.saved.original), self.unwrapped_by)

    def rewritten(self, data: bytes, edits: list[Edit]) -> bytes:
        """What takes the place of `data[span]`."""
        wrapped = [before_unwrapping(edit, self.unwrapped_by) for edit in edits]
        old, new = data[self.span[0] : self.span[1]], self.saved.written(wrapped)
        newline = b"\r\n" if data[: self.span[0]].endswith(b"\r\n") else b"\n"
        if self.transfer_encoding == "base64":
            return base64.encodebytes(new).rstrip().replace(b"\n", newline) + old[len(old.rstrip()) :]
        if self.transfer_encoding == "quoted-printable":
            # The lines that did not change keep their own spelling and soft line breaks.
            spelled = {binascii.a2b_qp(line): line for line in _QUOTED_PRINTABLE_LINE.findall(old)}
            return b"".join(
                spelled.get(line) or _quoted_printable(line, newline) for line in new.splitlines(keepends=True)
            )
        return new


class PartReader:
    """Decodes the parts of one message, which it must be given in the order in which they stand."""

    def __init__(self, data: bytes, name: str, encoding: str | None) -> None:
        self._data, self._name, self._encoding = data, name, encoding
        self._position = 0

    def read(self, part: EmailMessage) -> TextPart:
        body = cast(bytes, part.get_payload(decode=True) or b"")
        codec = self._codec(body, part.get_content_charset())
        transfer_encoding = str(part.get("content-transfer-encoding", "")).strip().lower()
        saved = SavedText(body.decode(codec), codec, self._name)
        is_html, unwrapped_by = part.get_content_subtype() == "html", []
        if not is_html and str(part.get_param("format", "")).lower() == "flowed":
            deletes_space = str(part.get_param("delsp", "")).lower() == "yes"
            unwrapped_by = unwrapping(normalised(saved.original), deletes_space=deletes_space)
        return TextPart(is_html, saved, transfer_encoding, self._span(part), tuple(unwrapped_by))

    def _codec(self, body: bytes, charset: str | None) -> str:
        if charset and charset != _UNRELIABLE and not self._encoding:
            with suppress(InputError, UsageError):  # A part that its own header misnames is read like any file.
                return detect_encoding(body, self._name, "cp1252" if charset == _WESTERN else charset)
        return detect_encoding(body, self._name, self._encoding)

    def _span(self, part: EmailMessage) -> tuple[int, int]:
        """The parser gives no positions, so the body is looked for, as it stands, after a blank line."""
        undecoded = EmailMessage()
        undecoded.__dict__.update(vars(part))
        del undecoded["content-transfer-encoding"]
        body = cast(bytes, undecoded.get_payload(decode=True) or b"")
        starts = [
            start + len(blank)
            for blank in (b"\n\n", b"\n\r\n", b"\r\r")
            if (start := self._data.find(blank + body, self._position)) >= 0
        ]
        start = min(starts, default=max(0, self._data.find(body, self._position)))
        self._position = start + len(body)
        return start, self._position


def is_inline_text(part: EmailMessage) -> bool:
    return part.get_content_type() in ("text/plain", "text/html") and part.get_content_disposition() != "attachment"


def subparts(part: EmailMessage) -> Iterator[EmailMessage]:
    if part.is_multipart():
        yield from cast(list[EmailMessage], part.get_payload())


def _quoted_printable(line: bytes, newline: bytes) -> bytes:
    body = line.rstrip(b"\r\n")
    return binascii.b2a_qp(body).replace(b"\n", newline) + line[len(body) :]
