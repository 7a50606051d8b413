"""The times and the speakers' names that stand in front of speech."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

TIME = r"(?:\d{1,3}:)?\d{1,3}:\d\d?(?:[.,]\d{1,7})?"
NAME = r"(?P<name>[^\s:\[][^:\t\n]{0,59}?)"

# A display name can be anything, so this finds only the colon. `Labels` decides whether it follows a name.
_LABEL = re.compile(r"(?P<name>[^\s:：?!\"“](?:[^:：?!\n]{0,58}[^\s:：?!])?)(?:[ \xa0]?:(?:\s+|$)|：\s*)")
_TAG_BEFORE_WORDS = re.compile(r"\[[^\]]*\] +\S")  # In "[Ann Lee] Call Plumber: ...", the label is not one name.
_WORD = r"[^\W\d_][\w.'’-]*"
_FIRST_WORD = re.compile(_WORD)
_AFFILIATION = re.compile(r"\s*(?:\(.*\)|\[.*\]|[|@].*| [-–] .*)$")
_PRONOUNS = re.compile(r"[\s,|–-]*[(\[]\s*[^\W\d_]+(?:\s*/\s*[^\W\d_]+)+\s*[)\]]$")
_PARTICLE = re.compile(r"v[ao]n|d[aeiou][lnrs]?|l[ae]|te[nr]|bin|[ae]l")
_MOST_NAME_WORDS, _MOST_DISPLAY_WORDS = 4, 8
_MOST_SMALL_WORDS = 3


class Label(NamedTuple):
    name: str
    length: int
    """With its colon and the space after it."""


class Labels:
    """Tells a speaker's name from other words before a colon, by how the rest of the file is labelled."""

    def __init__(self, lines: Iterable[str]) -> None:
        """`lines` are the first lines of the file's cues or turns."""
        found = [_LABEL.match(line) for line in lines]
        self._counts = Counter(label["name"] for label in found if label)
        self.are_everywhere = 2 * self._counts.total() > len(found)

    def in_speech(self, line: str, *, opens_cue: bool) -> Label | None:
        """In a cue, where "Remember: ..." is more likely to be said than to be someone's name."""
        if not (found := _LABEL.match(line)):
            return None
        name = found["name"]
        is_full_name = looks_like_a_name(name) and (name.isupper() or " " in name)
        is_display_name = (opens_cue or name in self._counts) and self._is_display_name(name)
        return Label(name, found.end()) if is_full_name or is_display_name else None

    def in_writing(self, line: str) -> Label | None:
        """In a note, where a short label such as "Note" or "Ann" needs no other like it."""
        if not (found := _LABEL.match(line)):
            return None
        name = found["name"]
        if _TAG_BEFORE_WORDS.match(name):
            return None
        # "Two things: ..." is a sentence, unless it comes again or stands among other labels.
        is_in_dialogue = self._counts[name] > 1 or (self._counts.total() > 1 and name.islower())
        if looks_like_a_name(name) or (is_in_dialogue and self._is_display_name(name)):
            return Label(name, found.end())
        return None

    def _is_display_name(self, name: str) -> bool:
        """The more of the file is labelled, and the more often a name comes, the odder it may look."""
        if len(name.split()) > _MOST_DISPLAY_WORDS:
            return False
        small_words = sum(word.islower() for word in _AFFILIATION.sub("", name).split())
        if self._counts[name] > 1:
            return self.are_everywhere or small_words < _MOST_SMALL_WORDS
        return self.are_everywhere and small_words <= _MOST_SMALL_WORDS


def speaker_name(label: str) -> str:
    """The name without the pronouns or the "@" that meeting apps add to it."""
    return _PRONOUNS.sub("", label).strip(" []").removeprefix("@") or label


def seconds(time: str) -> float:
    total = 0.0
    for part in time.replace(",", ".").split(":"):
        total = 60 * total + float(part)
    return total


def looks_like_a_name(name: str) -> bool:
    """One word, or a few whose last begins with a capital or is a number: `ravi-k`, `Ann van Dijk`, `Speaker 2`."""
    words = _AFFILIATION.sub("", name.strip("[]")).replace(",", " ").split()
    if not words or len(words) > _MOST_NAME_WORDS or not _FIRST_WORD.fullmatch(words[0]):
        return False
    return all(word[0].isupper() or word.isdigit() or _PARTICLE.fullmatch(word) for word in words[1:-1]) and (
        len(words) == 1 or words[-1][0].isupper() or words[-1].isdigit()
    )
