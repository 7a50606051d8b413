"""From a file or a pipe to its documents: one, or for a mailbox one for each message."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import detect_encoding, joined, normalised, read_chunks
from llmkit.core.inputs.document import Document
from llmkit.core.inputs.mail.mailboxes import is_in_maildir, is_mbox, is_message, mbox_messages
from llmkit.core.inputs.office.conversion import converted_document
from llmkit.core.inputs.records import MailboxMessage, Record
from llmkit.core.inputs.saved import SavedText

_START_BYTES = 2**14


def read_document(path: str | PathLike[str], encoding: str | None = None, *, sheet: str | None = None) -> Document:
    """A file as one document. A mailbox is then one text; `read_documents` gives its messages."""
    return _document(joined(read_chunks(path)), os.fspath(path), encoding, sheet)


def read_documents(
    source: str | PathLike[str] | Iterable[bytes],
    encoding: str | None = None,
    *,
    name: str = "the input",
    sheet: str | None = None,
) -> Iterator[Record]:
    """The documents of a file, or of a stream that is called `name`. A mailbox is read one message at a time.

    A record's id is the path, or `-` for a stream, with `#1` and so on for the messages of a mailbox.
    """
    path = "-"
    if isinstance(source, str | PathLike):
        path = name = os.fspath(source)
        source = read_chunks(path)
    try:
        chunks, start = iter(source), b""
        while len(start) < _START_BYTES and (chunk := next(chunks, None)) is not None:
            start += chunk
        if is_mbox(start) and not path.lower().endswith(".eml") and not is_in_maildir(path):
            yield from _messages(chain([start], chunks), path, name, encoding)
        else:
            yield Record(path, _document(joined(chain([start], chunks)), name, encoding, sheet))
    except InputError as error:
        yield Record(path, error)


def _messages(chunks: Iterable[bytes], path: str, name: str, encoding: str | None) -> Iterator[Record]:
    from llmkit.core.inputs.mail.message import read_mail

    for number, data in enumerate(mbox_messages(chunks), 1):
        document: Document | InputError
        try:
            document = read_mail(data, f"{name}#{number}", encoding)
        except InputError as error:
            document = error
        yield Record(f"{path}#{number}", document, message=MailboxMessage(path, data))


def _document(data: bytes, name: str, encoding: str | None, sheet: str | None) -> Document:
    if converted := converted_document(data, name, sheet):
        return converted
    if name.lower().endswith(".eml") or is_message(data[:_START_BYTES]) or is_in_maildir(name):
        from llmkit.core.inputs.mail.message import read_mail

        return read_mail(data, name, encoding)
    codec = detect_encoding(data, name, encoding)
    original = data.decode(codec)
    return Document(normalised(original), name=name, saved=SavedText(original, codec, name))
