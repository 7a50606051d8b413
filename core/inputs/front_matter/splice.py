"""An edit to a text, and what the front matter formats have in common."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Item(NamedTuple):
    """Where one value of a list is written."""

    start: int
    end: int


class Matter(Protocol):
    """Parsed front matter. Making one raises ValueError, with the cause, if it cannot be parsed."""

    tags: list[str]
    rest: object
    """All that it says besides its tags, for checking that an edit changed nothing else."""
    title: str

    def additions(self, tags: Sequence[str], newline: str) -> Iterator[list[Splice]]:
        """Ways to add the tags, best first. The caller takes the first that parses as it should."""


def applied(text: str, splices: Iterable[Splice]) -> str:
    for splice in reversed(list(splices)):
        text = text[: splice.start] + splice.text + text[splice.end :]
    return text


def inverted(text: str, splices: Iterable[Splice]) -> list[Splice]:
    """The splices that lead back to `text`."""
    shift, back = 0, []
    for start, end, new in splices:
        back.append(Splice(start + shift, start + shift + len(new), text[start:end]))
        shift += len(new) - (end - start)
    return back


def insertion(at: int, text: str) -> Splice:
    return Splice(at, at, text)


def after_last(source: str, opening: int, items: Sequence[Item], values: Sequence[str], newline: str) -> Splice:
    """Add to a bracketed list whose items begin at `opening`, with its own spacing and line breaks."""
    if not items:
        return insertion(opening, ", ".join(values))
    before = source[items[-2].end if len(items) > 1 else opening : items[-1].start]
    separator = (
        f",{newline}{before.rpartition(chr(10))[2]}" if "\n" in before else before if before.strip() == "," else ", "
    )
    if separator.count(",") > 1:  # The commas lead their lines.
        separator = separator[1:]
    return insertion(items[-1].end, "".join(separator + value for value in values))


def split_scalar(value: str) -> list[str]:
    """Tags in one string are separated by commas or, as in Jekyll, by spaces."""
    return [part.strip() for part in re.split("," if "," in value else r"\s", value) if part.strip()]


def scalar_separator(value: str) -> str | None:
    return next((separator for separator in (", ", ",", " ") if separator in value.strip()), None)
