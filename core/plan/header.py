"""A GGUF file's header: its metadata and the list of its tensors.

`gguf.GGUFReader` builds an array for every token, which takes seconds. This reader steps over long arrays.
"""

import math
import re
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from llmkit.core.errors import ModelError

MAX_HEADER_BYTES = 256 * 2**20
_MAX_ENTRIES = 2**17
_MAX_KEPT_ARRAY = 1024  # Enough for one value a layer.
_READ_BYTES = 2**20

_STRING, _ARRAY = 8, 9
_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_SHARD = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$", re.IGNORECASE)

ReadAt = Callable[[int, int], bytes]
"""Given an offset and a size, return those bytes, or fewer at the end of the file."""


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    ggml_type: int
    size_bytes: int

    @property
    def elements(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class SkippedArray:
    length: int


@dataclass(frozen=True)
class Header:
    metadata: Mapping[str, Any]
    tensors: Sequence[Tensor]

    @property
    def architecture(self) -> str:
        return str(self.metadata.get("general.architecture", ""))

    @property
    def weight_bytes(self) -> int:
        return sum(tensor.size_bytes for tensor in self.tensors)

    @property
    def vocabulary_size(self) -> int:
        tokens = self.metadata.get("tokenizer.ggml.tokens", ())
        return tokens.length if isinstance(tokens, SkippedArray) else len(tokens)

    def number(self, key: str, default: int = 0, layer: int = 0) -> int:
        """The architecture's value for `key`, which may be one number or one a layer."""
        value = self.metadata.get(f"{self.architecture}.{key}", default)
        if isinstance(value, tuple) and layer < len(value):
            value = value[layer]
        return value if isinstance(value, int) else default


def shard_names(name: str) -> list[str]:
    """All the files of the model that the file `name` belongs to, in order."""
    shard = _SHARD.search(name)
    if not shard:
        return [name]
    return [f"{name[: shard.start(1)]}{n:05}{name[shard.end(1) :]}" for n in range(1, int(shard[2]) + 1)] or [name]


def read_header(path: Path) -> Header:
    """The header of the model at `path`, with the tensors of all its shards."""
    return join_shards([_read_file(path.with_name(name)) for name in shard_names(path.name)])


def join_shards(shards: Sequence[Header]) -> Header:
    return Header(shards[0].metadata, [tensor for shard in shards for tensor in shard.tensors])


def _read_file(path: Path) -> Header:
    try:
        with path.open("rb") as file:

            def read_at(offset: int, size: int) -> bytes:
                file.seek(offset)
                return file.read(size)

            return parse_header(read_at, path.stat().st_size, str(path))
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}; check the path") from error


def parse_header(read_at: ReadAt, file_bytes: int, name: str) -> Header:
    cursor = _Cursor(read_at, min(file_bytes, MAX_HEADER_BYTES))
    try:
        if file_bytes >= 4 and cursor.take(4) == b"GGUF":
            return _parse(cursor, file_bytes)
    except ValueError as error:
        raise ModelError(f"{name} is damaged or cut short: {error}; download it again") from error
    raise ModelError(f"{name} is not a GGUF model (it may be a web page or a Git LFS pointer); download it again")


def _parse(cursor: "_Cursor", file_bytes: int) -> Header:
    version, tensor_count, key_count = cursor.unpack("IQQ")
    if version not in (2, 3):
        raise ValueError(f"it claims GGUF version {version}, and only 2 and 3 are known")
    if max(tensor_count, key_count) > _MAX_ENTRIES:
        raise ValueError(f"it claims {tensor_count} tensors and {key_count} keys, and the limit is {_MAX_ENTRIES}")
    metadata = {cursor.string(): cursor.value(*cursor.unpack("I")) for _ in range(key_count)}
    entries = sorted(cursor.tensor_entry() for _ in range(tensor_count))
    alignment = metadata.get("general.alignment", 32)
    if not isinstance(alignment, int) or alignment < 1:
        raise ValueError("its alignment is not a positive number")
    data_start = math.ceil(cursor.position / alignment) * alignment
    data_bytes = file_bytes - data_start
    # Sizes come from the offsets, so a tensor type newer than this code needs no table entry.
    ends = [entry[0] for entry in entries[1:]] + [data_bytes]
    if entries and data_bytes <= entries[-1][0]:
        raise ValueError("its last tensors are missing")
    sized = zip(entries, ends, strict=False)
    return Header(metadata, [Tensor(name, shape, kind, end - offset) for (offset, name, shape, kind), end in sized])


class _Cursor:
    def __init__(self, read_at: ReadAt, limit: int) -> None:
        self.position = 0
        self._read_at = read_at
        self._limit = limit
        self._data = bytearray()

    def take(self, size: int) -> bytes:
        self._skip(size)
        return bytes(self._data[self.position - size : self.position])

    def unpack(self, form: str) -> tuple[Any, ...]:
        return struct.unpack("<" + form, self.take(struct.calcsize("<" + form)))

    def string(self) -> str:
        return self.take(*self.unpack("Q")).decode(errors="replace")

    def value(self, kind: int) -> Any:
        if kind == _STRING:
            return self.string()
        if kind != _ARRAY:
            return self.unpack(_scalar_form(kind))[0]
        kind, length = self.unpack("IQ")
        form = "" if kind == _STRING else _scalar_form(kind)
        if length <= _MAX_KEPT_ARRAY:
            return tuple(self.value(kind) for _ in range(length))
        if form:
            self._skip(length * struct.calcsize("<" + form))
        else:
            self._skip_strings(length)
        return SkippedArray(length)

    def tensor_entry(self) -> tuple[int, str, tuple[int, ...], int]:
        name, (dimensions,) = self.string(), self.unpack("I")
        if dimensions > 4:
            raise ValueError(f"a tensor claims {dimensions} dimensions")
        *shape, kind, offset = self.unpack("Q" * dimensions + "IQ")
        return offset, name, tuple(shape), kind

    def _skip_strings(self, count: int) -> None:
        self._check(self.position + 8 * count)
        length_at, data, position = struct.Struct("<Q").unpack_from, self._data, self.position
        for _ in range(count):
            try:
                position += 8 + length_at(data, position)[0]
            except (struct.error, OverflowError):
                self._load(position + 8)
                position += 8 + length_at(data, position)[0]
        self._skip(position - self.position)

    def _skip(self, size: int) -> None:
        self.position += size
        self._load(self.position)

    def _check(self, end: int) -> None:
        if end > self._limit:
            raise ValueError(f"its header runs past the end of the file, or the limit of {MAX_HEADER_BYTES >> 20} MiB")

    def _load(self, end: int) -> None:
        self._check(end)
        if end > (loaded := len(self._data)):
            self._data += self._read_at(loaded, min(max(end - loaded, _READ_BYTES), self._limit - loaded))
            if len(self._data) < end:
                raise ValueError("it ends inside its header")


def _scalar_form(kind: int) -> str:
    if kind not in _SCALARS:
        raise ValueError(f"it has a value of the unknown type {kind}")
    return _SCALARS[kind]
