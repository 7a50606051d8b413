"""Where a JSON text that is still being written stands: in which arrays and objects, and whether in a string."""

import json
from dataclasses import dataclass, field

_QUOTE, _BACKSLASH, _COMMA, _COLON = b'"\\,:'
_CLOSERS = {ord("["): "]", ord("{"): "}"}


@dataclass
class Container:
    closer: str
    item_start: int
    items: list[bytes] = field(default_factory=list)
    """The finished items of an array, or members of an object, as text."""
    key: str | None = None


class JsonPosition:
    def __init__(self) -> None:
        self.text = bytearray()
        self.containers: list[Container] = []
        self.string_start: int | None = None
        self._is_escaped = False

    def path(self, depth: int) -> tuple[str | int, ...]:
        """The keys and indexes that lead through the outermost `depth` containers."""
        return tuple(len(each.items) if each.key is None else each.key for each in self.containers[:depth])

    def add(self, piece: bytes) -> None:
        for byte in piece:
            self.text.append(byte)
            if self._is_escaped:
                self._is_escaped = False
            elif byte == _QUOTE:
                self.string_start = len(self.text) if self.string_start is None else None
            elif self.string_start is not None:
                self._is_escaped = byte == _BACKSLASH
            elif byte in _CLOSERS:
                self.containers.append(Container(_CLOSERS[byte], len(self.text)))
            elif byte in b"]}":
                self.containers.pop()
            elif byte == _COLON:
                self.containers[-1].key = json.loads(self.text[self.containers[-1].item_start : -1])
            elif byte == _COMMA:
                container = self.containers[-1]
                container.items.append(bytes(self.text[container.item_start : -1].strip()))
                container.item_start = len(self.text)

    def comma_in(self, piece: bytes) -> tuple[int, int] | None:
        """Where `piece` would end an item of an open container with a comma, and that container's index."""
        in_string, is_escaped, index = self.string_start is not None, self._is_escaped, len(self.containers) - 1
        for at, byte in enumerate(piece):
            if is_escaped:
                is_escaped = False
            elif byte == _QUOTE:
                in_string = not in_string
            elif in_string:
                is_escaped = byte == _BACKSLASH
            elif byte in _CLOSERS:
                return None
            elif byte in b"]}":
                index -= 1
            elif byte == _COMMA:
                return at, index
        return None
