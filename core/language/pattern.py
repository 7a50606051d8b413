"""A regular expression from a language's file."""

import re
from functools import cached_property

_NOTHING = "(?!)"


class Pattern:
    """It ignores case, and matches nothing if it is empty. It compiles on first use, since a command needs few."""

    def __init__(self, *alternatives: str) -> None:
        self._alternatives = alternatives

    def __bool__(self) -> bool:
        return bool(self._alternatives)

    def __or__(self, other: "Pattern") -> "Pattern":
        return Pattern(*self._alternatives, *other._alternatives)

    @property
    def source(self) -> str:
        """As one group, which can stand inside a larger expression."""
        return f"(?:{'|'.join(self._alternatives) or _NOTHING})"

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.source, re.IGNORECASE)

    def match(self, text: str) -> re.Match[str] | None:
        return self._compiled.match(text)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._compiled.fullmatch(text)

    def search(self, text: str) -> re.Match[str] | None:
        return self._compiled.search(text)

    def matches(self, text: str) -> list[re.Match[str]]:
        return list(self._compiled.finditer(text))

    def split(self, text: str) -> list[str]:
        return self._compiled.split(text)

    def removed_from(self, text: str) -> str:
        return self._compiled.sub("", text)
