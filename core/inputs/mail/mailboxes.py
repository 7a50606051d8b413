"""Telling mail from other files, and a mailbox's messages from each other."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

from llmkit.core.inputs.decoding import MAX_INPUT_BYTES

# Python's own mailbox module needs a file that it can seek in, and also splits at "From here on" in a body.
_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From (?:\S+\s*$|.*\d:\d\d.* \d{4}\b|.* \d{4} \d\d?:\d\d)")
_HEADER = re.compile(rb"[!-9;-~]+:")
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_TRANSPORT_HEADER = re.compile(rb"^(?:Content-Type|Message-ID|MIME-Version|Received|Return-Path):", re.I | re.M)
_SENDER_HEADER = re.compile(rb"^(?:From|Received):", re.IGNORECASE | re.MULTILINE)
_MAILDIR = ("cur", "new")
_MAILDIR_FILE = re.compile(r"\d")  # Its name begins with the time of delivery.


def is_mbox(start: bytes) -> bool:
    first, _, rest = start.lstrip().partition(b"\n")
    return bool(_SEPARATOR.match(first) and _HEADERS.match(rest))


def is_message(start: bytes) -> bool:
    """Whether it has the headers of a mail as it is sent, and not only those that a person sees."""
    headers = _HEADERS.match(start)
    return bool(headers and _TRANSPORT_HEADER.search(headers[0]) and _SENDER_HEADER.search(headers[0]))


def is_in_maildir(path: str) -> bool:
    file = Path(path).absolute()
    if file.parent.name not in _MAILDIR or not _MAILDIR_FILE.match(file.name):
        return False
    return all(file.parent.with_name(name).is_dir() for name in _MAILDIR)


def mbox_messages(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each message with its `From ` line, so that joined they are the mailbox again."""
    message, has_begun = bytearray(), False
    for line, following in pairwise(chain(_lines(chunks), [b""])):
        if _SEPARATOR.match(line) and _HEADER.match(following):
            if has_begun:
                yield bytes(message)
                message.clear()
            has_begun = True
        if len(message) <= MAX_INPUT_BYTES:  # Beyond that it will be refused, so the rest need not be held.
            message += line
    if message.strip():
        yield bytes(message)


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line + b"\n" for line in lines)
        if len(rest) > len(chunk):  # No separator is that long.
            yield rest
            rest = b""
    yield rest
