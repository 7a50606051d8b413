"""Bytes to text, as people really save it. Nothing is replaced or skipped: what cannot be read is refused."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

from llmkit.core.errors import InputError
from llmkit.core.notices import log

MAX_INPUT_BYTES = 64 * 2**20

# UTF-32 first, since its little-endian mark begins with UTF-16's.
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_BINARY_SIGNATURE = re.compile(rb"%PDF-\d|PK\x03\x04|\x89PNG|\xff\xd8\xff|\x1f\x8b|GIF8[79]a")
_CONTROL_BYTES = re.compile(rb"[\x01-\x06\x0e-\x19]")
# Read as Windows-1252, other code pages give long runs of accents, or symbols inside words.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[^\x00-\x7f]{6}|[^\W\d_][¡-¬¯-³¶¸¹¼-¿×÷ƒ†‡ˆ‰˜][^\W\d_]")
_LINE_END = re.compile(rb"\r\n|\r|\n")


def read_text(path: str | PathLike[str]) -> str:
    """A file's text, with `\\n` line ends."""
    return decode_text(read_bytes(path), str(path))


def read_bytes(path: str | PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path and its permissions") from error


def decode_text(data: bytes, name: str = "the input") -> str:
    """The text of `data`, without a byte-order mark and with `\\n` line ends. `name` is for messages."""
    text = data.decode(detect_encoding(data, name)).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def detect_encoding(data: bytes, name: str) -> str:
    """A codec that decodes all of `data`, and encodes the result back to the same bytes."""
    if len(data) > MAX_INPUT_BYTES:
        raise _too_large(name)
    marked = _marked_encoding(data)
    if not marked and _is_binary(data):
        raise InputError(f"{name} is binary, not text; convert it to plain text first")
    try:
        data.decode(marked or "utf-8")
    except UnicodeDecodeError as error:
        if marked or _is_mostly_utf8(data, error):
            raise InputError(
                f"{name} is damaged {(marked or 'utf-8').upper()} at byte {error.start}; "
                "save it again, or repair it with iconv -c"
            ) from error
        return _legacy_encoding(data, name)
    return marked or "utf-8"


def decode_lines(chunks: Iterable[bytes]) -> Iterator[str | InputError]:
    """Each line of a stream as soon as it is whole. A line that cannot be read gives its error in its place."""
    for number, line in enumerate(_split_lines(_without_wide_characters(iter(chunks))), 1):
        try:
            yield decode_text(line, f"line {number}")
        except InputError as error:
            yield error


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is larger than the limit of {MAX_INPUT_BYTES // 2**20} MiB; split it")


def _marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark declares, or that UTF-16's zero bytes give away."""
    for bom, encoding in _BOMS.items():
        if data.startswith(bom):
            return encoding
    even, odd = data[0:4096:2], data[1:4096:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) * 2 > len(high) > 1 and low.count(0) * 20 < len(low):
            return encoding
    return None


def _is_binary(data: bytes) -> bool:
    start = data[:4096]
    return (
        b"\0" in data or bool(_BINARY_SIGNATURE.match(data)) or len(_CONTROL_BYTES.findall(start)) > len(start) / 16 + 2
    )


def _is_mostly_utf8(data: bytes, error: UnicodeDecodeError) -> bool:
    if error.reason == "unexpected end of data" and error.end - error.start > 1:
        return True
    text = data.decode("utf-8", "replace")
    invalid = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - invalid >= invalid


def _legacy_encoding(data: bytes, name: str) -> str:
    western = data.decode("cp1252", "replace")
    if "\ufffd" not in western and not _NOT_WESTERN.search(western):
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(data).best()
    if guess is None or guess.encoding.startswith("utf"):
        raise InputError(f"{name} is in an unknown encoding; save it as UTF-8")
    log.warning("%s is not UTF-8, and was read as %s; save it as UTF-8 if that is wrong", name, guess.encoding)
    return guess.encoding


def _without_wide_characters(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Recode UTF-16 and UTF-32 as UTF-8, so that a line end is one byte."""
    start = b""
    while len(start) < 4 and not start.endswith(b"\n") and (chunk := next(chunks, None)) is not None:
        start += chunk
    encoding = _marked_encoding(start)
    if encoding in (None, "utf-8"):
        yield from chain([start], chunks)
        return
    try:
        for text in codecs.iterdecode(chain([start], chunks), str(encoding)):
            yield text.encode()
    except UnicodeDecodeError as error:
        raise InputError(f"the input is damaged {str(encoding).upper()}; save it again as UTF-8") from error


def _split_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    line = bytearray()
    after_return = False
    for chunk in filter(None, chunks):
        *ended, rest = _LINE_END.split(chunk.removeprefix(b"\n") if after_return else chunk)
        after_return = chunk.endswith(b"\r")
        for part in ended:
            yield bytes(line + part)
            line.clear()
        if len(line) <= MAX_INPUT_BYTES:  # Beyond that it will be refused, so the rest need not be held.
            line += rest
    if line:
        yield bytes(line)
