"""What the sender of an email wrote: its MIME encodings undone, and the quoted replies left out."""

import email.policy
import email.utils
import re
from contextlib import suppress
from html.parser import HTMLParser
from typing import cast

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import decode_text
from llmkit.core.inputs.document import Document

_HEADER = re.compile(rb"[\w-]+:[ \t]")
# Everything below one of these is an earlier message, or the signature.
_HISTORY = re.compile(
    r"^(?:-{2,} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine) ?-{2,}"
    r"|(?:_{10,}\n+)?\*?(?:From|Von|De) ?:.*\n\*?(?:Sent|Gesendet|Envoyé|Enviado) ?:|-- $)",
    re.MULTILINE | re.IGNORECASE,
)
_ATTRIBUTION = re.compile(
    r"^(?:On|Am|Le|El) .{5,200}\n?.{0,200}(?:wrote|schrieb.*|écrit|escribió) ?:[ \t]*$", re.MULTILINE
)


def read_mail(data: bytes, name: str) -> Document:
    if not _HEADER.match(data) and not data.startswith(b"From "):
        data = decode_text(data, name).lstrip().encode()  # Saved again by an editor: a byte-order mark, or UTF-16.
    message = email.message_from_bytes(data, policy=email.policy.default)
    if not (body := message.get_body(("plain", "html"))):
        raise InputError(f"{name} has no text part; save its attachment and give that instead")
    payload = cast(bytes, body.get_payload(decode=True) or b"")
    with suppress(LookupError, ValueError):  # A missing or wrong charset is common, and is then guessed.
        charset = body.get_content_charset("utf-8")
        payload = payload.decode("cp1252" if charset == "iso-8859-1" else charset).encode()
    text = decode_text(payload, name)
    if body.get_content_subtype() == "html":
        text = _HtmlText.of(text)
    headers = {key.lower(): value for key, value in message.raw_items()}
    date = sender = None
    with suppress(TypeError, ValueError):
        date = email.utils.parsedate_to_datetime(headers.get("date", "")).date()
    with suppress(AttributeError, IndexError, ValueError):
        sender = message["from"].addresses[0].display_name or None
    return Document(_without_history(text), date=date, author=sender)


def _without_history(text: str) -> str:
    own = _ATTRIBUTION.sub("", _HISTORY.split(text, maxsplit=1)[0])
    return re.sub(r"(?m)^>.*\n?", "", own).strip() + "\n"


class _HtmlText(HTMLParser):
    _HIDDEN = ("blockquote", "head", "script", "style")
    _BREAKS = ("div", "p", "tr", "h1", "h2", "h3", "h4", "ul", "ol")

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._hidden_depth = 0

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        parser.feed(html)
        parser.close()
        return re.sub(r"\n{3,}", "\n\n", re.sub(r" *\n *", "\n", "".join(parser._parts)))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._hidden_depth += tag in self._HIDDEN
        self._parts.append("\n\n" if tag in self._BREAKS else {"br": "\n", "li": "\n- ", "td": " "}.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._hidden_depth = max(0, self._hidden_depth - (tag in self._HIDDEN))
        self._parts.append("\n\n" * (tag in self._BREAKS))

    def handle_data(self, data: str) -> None:
        if not self._hidden_depth:
            self._parts.append(re.sub(r"\s+", " ", data))
