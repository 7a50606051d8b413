"""The unit that is indexed and ranked."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

BETWEEN_PARAGRAPHS = "\n\n"


class Excerpt(NamedTuple):
    title: str
    """The file's name or the mail's subject, and the heading that it stands under."""
    text: str
    lines: Sequence[int]
    """The first line of each of its paragraphs."""
    page: int | None

    @property
    def paragraphs(self) -> list[tuple[int, str]]:
        """Each after its first line."""
        return list(zip(self.lines, self.text.split(BETWEEN_PARAGRAPHS), strict=True))

    @property
    def titled(self) -> str:
        """What the models read."""
        return f"{self.title}\n{self.text}"

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self.titled.encode()).digest()[:16]
