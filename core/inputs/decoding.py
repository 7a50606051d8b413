"""Bytes to text. chardet names the encoding, once for a whole input, and nothing is replaced or skipped."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

from llmkit.core.errors import InputError, UsageError
from llmkit.core.notices import log

MAX_INPUT_BYTES = 64 * 2**20
BYTE_ORDER_MARK = "\ufeff"

_CHUNK_BYTES = 2**16
_NOT_ASCII = re.compile(rb"[^\x01-\x7f]")  # A zero byte counts, since UTF-16 has one beside each ASCII letter.
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Line(str):
    """A line without its end."""

    source = ""
    """The same as it stands in its stream."""


class UndecodedLineError(InputError):
    """A line with bytes that do not fit its stream's encoding."""

    def __init__(self, line: str, cause: InputError) -> None:
        super().__init__(str(cause))
        self.text = _UNDECODED.sub(lambda found: f"\\x{ord(found[0]) - 0xDC00:02x}", line)
        """The line, with those bytes spelled out."""


def read_text(path: str | PathLike[str], encoding: str | None = None) -> str:
    """A file's text, with `\\n` line ends."""
    return decode_text(read_bytes(path), str(path), encoding)


def read_bytes(path: str | PathLike[str]) -> bytes:
    return joined(read_chunks(path))


def read_chunks(path: str | PathLike[str]) -> Iterator[bytes]:
    try:
        with Path(path).open("rb", buffering=0) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path and its permissions") from error


def joined(chunks: Iterable[bytes]) -> bytes:
    """All the bytes, or enough of them to show that the input is over the limit."""
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_INPUT_BYTES:
            break
    return bytes(data)


def decode_text(data: bytes, name: str = "the input", encoding: str | None = None) -> str:
    """The text of `data`, without a byte-order mark and with `\\n` line ends. `name` is for messages."""
    return normalised(data.decode(detect_encoding(data, name, encoding)))


def normalised(text: str) -> str:
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n")


def detect_encoding(data: bytes, name: str, encoding: str | None = None) -> str:
    """A codec that decodes all of `data`, and leaves a byte-order mark in the text so that it is written back."""
    require_within_limit(len(data), name)
    codec = choose_codec(data, name, encoding)
    try:
        data.decode(codec)
    except UnicodeError as error:
        raise _damaged(name, codec) from error
    return codec


def choose_codec(data: bytes, name: str, encoding: str | None = None) -> str:
    """The codec for an input that begins with `data`: the one that the user named, or else chardet's."""
    if encoding is None:
        if not (sample := _sample(data)):
            return "utf-8"
        import chardet

        encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]
        if encoding is None:
            raise InputError(f"{name} is binary, not text; convert it to plain text first")
        if not encoding.lower().startswith("utf"):
            log.warning(
                "%s is not Unicode, and was read as %s; if that is wrong, give --encoding or save it as UTF-8",
                name,
                encoding,
            )
    codec = checked_encoding(encoding).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):  # Under these names Python would drop the mark, and forget the byte order.
        return f"{codec}-be" if data.startswith(BYTE_ORDER_MARK.encode(f"{codec}-be")) else f"{codec}-le"
    return codec


def checked_encoding(encoding: str) -> str:
    """Python's own name for it."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise UsageError(f"there is no encoding '{encoding}'; give one such as utf-8 or windows-1250") from error
    return codecs.lookup(encoding).name


def require_within_limit(size: int, name: str) -> None:
    if size > MAX_INPUT_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_INPUT_BYTES // 2**20} MiB; split it")


def decode_lines(
    chunks: Iterable[bytes], name: str = "the input", encoding: str | None = None
) -> Iterator[str | InputError]:
    """Each line of a stream as soon as it is whole. A line that cannot be read gives its error in its place."""
    return iter(LineDecoder(chunks, name, encoding))


class LineDecoder:
    """The lines of a stream, whose encoding is decided at its first bytes that are not ASCII."""

    def __init__(self, chunks: Iterable[bytes], name: str, encoding: str | None) -> None:
        self._chunks, self._name, self._encoding = iter(chunks), name, encoding
        self._codec = "utf-8"
        self._has_byte_order_mark = False

    def __iter__(self) -> Iterator[Line | InputError]:
        line_end = "\n"
        for number, (line, end) in enumerate(_split_lines(self._texts()), 1):
            line_end = end or line_end  # A last line gets one, as in grep, so that nothing can be joined to it.
            if number == 1 and line.startswith(BYTE_ORDER_MARK):
                self._has_byte_order_mark, line = True, line[1:]
            try:
                require_within_limit(len(line), f"line {number}")
                if _UNDECODED.search(line):
                    raise UndecodedLineError(line, _damaged(f"line {number}", self._codec))
            except InputError as error:
                yield error
            else:
                # Files that were joined with cat each bring their own mark.
                whole = Line(line.removeprefix(BYTE_ORDER_MARK))
                whole.source = line + line_end
                yield whole

    def encoded(self, source: str, *, is_start: bool = False) -> bytes:
        """Text that it gave, as the stream's own bytes. `is_start` adds the stream's byte-order mark, if it has one."""
        mark = BYTE_ORDER_MARK if is_start and self._has_byte_order_mark else ""
        return (mark + source).encode("utf-8" if self._codec == "ascii" else self._codec)

    @property
    def is_plain_utf8(self) -> bool:
        """As far as it has been read."""
        return self._codec in ("utf-8", "ascii") and not self._has_byte_order_mark

    def _texts(self) -> Iterator[str]:
        line_start = b""
        for chunk in self._chunks:
            if self._encoding or _NOT_ASCII.search(chunk):
                yield from self._decoded(line_start + chunk)
                return
            # The unfinished line is held back, since it is part of the evidence if an accent follows in it.
            whole = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
            if whole or len(line_start) > _CHUNK_BYTES:
                yield (line_start + chunk[:whole]).decode("ascii")
                line_start = b""
            line_start += chunk[whole:]
        yield line_start.decode("ascii")

    def _decoded(self, start: bytes) -> Iterator[str]:
        # chardet needs at least the rest of that line, and no result could be given before its end anyway.
        while len(start) < 2 * _CHUNK_BYTES and not start.rstrip(b"\0").endswith((b"\n", b"\r")):
            if (chunk := next(self._chunks, None)) is None:
                break
            start += chunk
        # A chunk can end inside a character, and chardet knows UTF-32 only by whole ones.
        whole = start[: len(start) - len(start) % 4] if b"\0" in start else start
        self._codec = choose_codec(whole or start, self._name, self._encoding)
        try:
            # Bytes that do not fit the codec become surrogates, so that only their own line fails.
            yield from codecs.iterdecode(chain([start], self._chunks), self._codec, "surrogateescape")
        except UnicodeError as error:
            raise _damaged(self._name, self._codec) from error


def _sample(data: bytes) -> bytes:
    """What chardet is shown: the lines that are not ASCII, since pages of English would outvote a Polish name."""
    if b"\0" in data:  # UTF-16 and binary files have no such lines.
        return data
    if data.isascii():
        return b""
    sample = b"".join(line for line in data.splitlines(keepends=True) if not line.isascii())
    # chardet would take a text that begins "BMW" for an image, by its first two letters.
    return b"\n" + sample if sample[:1].isascii() else sample


def _damaged(name: str, codec: str) -> InputError:
    return InputError(f"{name} is damaged {codec.upper()}; save it again, or name its encoding with --encoding")


def _split_lines(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each line and its end. A text's last carriage return waits, since the next may begin with its line feed."""
    parts: list[str] = []
    size, held = 0, ""
    for text in filter(None, texts):
        *ended, rest = _LINE_END.split(held + text.removesuffix("\r"))
        held = "\r" if text.endswith("\r") else ""
        for part, end in zip(ended[::2], ended[1::2], strict=True):
            yield "".join([*parts, part]), end
            parts, size = [], 0
        if size <= MAX_INPUT_BYTES:  # Beyond that it will be refused, so the rest need not be held.
            parts.append(rest)
            size += len(rest)
    if size or held:
        yield "".join(parts), held
