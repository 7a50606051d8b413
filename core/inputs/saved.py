"""How a text was saved, so that it is written back with the same encoding, byte-order mark and line ends."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import BYTE_ORDER_MARK
from llmkit.core.inputs.edits import Edit, applied


class Saved(Protocol):
    def written(self, edits: Iterable[Edit]) -> bytes:
        """The file's bytes, with these edits to its document's text."""


@dataclass(frozen=True)
class SavedText:
    original: str
    """With its byte-order mark and its own line ends."""
    encoding: str
    name: str

    def written(self, edits: Iterable[Edit]) -> bytes:
        try:
            return self.edited(edits).encode(self.encoding)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.name} is in {self.encoding}, which cannot hold {error.object[error.start]!r}; save it as UTF-8"
            ) from error

    def edited(self, edits: Iterable[Edit]) -> str:
        """The edits count a line end as one character, and the mark as none."""
        lead = int(self.original.startswith(BYTE_ORDER_MARK))
        pairs = [found.start() - lead - count for count, found in enumerate(re.finditer("\r\n", self.original))]

        def place(position: int) -> int:
            return lead + position + bisect_left(pairs, position)

        def with_own_line_ends(text: str) -> str:
            return re.sub("(?<!\r)\n", "\r\n", text) if pairs else text

        return applied(
            self.original, (Edit(place(edit.start), place(edit.end), with_own_line_ends(edit.text)) for edit in edits)
        )
