"""Tags as words: when two are the same, and how often a text names one."""

import re
from collections import Counter
from collections.abc import Iterable
from unicodedata import normalize

from llmkit.core.language import lexicon

_LONGEST_WITHOUT_ENDING = 3  # "gas" and "css" are not plurals.
_FIRST_SPACELESS = "\u2e80"  # Chinese and Japanese begin here, and put no space between words.


def words(text: str) -> list[str]:
    """In lower case and in the singular."""
    endings = lexicon.anywhere().plural_endings
    found = re.findall(r"[^\W_]+[+#]*", normalize("NFKC", text).casefold())
    return [endings.removed_from(word) if len(word) > _LONGEST_WITHOUT_ENDING else word for word in found]


def identity(tag: str) -> str:
    """What a tag has in common with its near-duplicates: `Recipes` and `recipe`, `to-do` and `todo`."""
    return "/".join("".join(words(part)) for part in tag.split("/")) or tag


def commonest_spellings(tags: Iterable[str]) -> dict[str, str]:
    """The spelling that is used most, for each identity."""
    return {identity(tag): tag for tag, _ in reversed(Counter(tags).most_common())}


def spoken(tag: str) -> str:
    return re.sub("[-_/]+", " ", tag).strip() or tag


class Mentions:
    def __init__(self, tags: Iterable[str]) -> None:
        self._phrases = [" ".join(words(tag.rpartition("/")[2])) for tag in tags]

    def count(self, text: str) -> list[int]:
        """For each tag. A nested one is named by its last part."""
        found = words(text)
        singles, joined = Counter(found), f" {' '.join(found)} "

        def times(phrase: str) -> int:
            if " " in phrase:
                return joined.count(f" {phrase} ")
            return joined.count(phrase) if phrase > _FIRST_SPACELESS else singles[phrase]

        return list(map(times, self._phrases))
