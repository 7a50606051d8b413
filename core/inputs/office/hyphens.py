"""Joining the words that a page's lines have cut in two."""

import re
from collections import Counter

_WORD = re.compile(r"\w+(?:-\w+)*")
# Lines with tabs are rows of cells, where the next line does not go on from this one's end.
_CUT_WORD = re.compile(r"(?<!\w)(\w*[^\W\d])-\n(?![^\n]*\t)(\w+)")


def without_line_end_hyphens(pages: list[str]) -> list[str]:
    """The two lines of a word become one."""
    words = Counter(word.lower() for page in pages for word in _WORD.findall(_CUT_WORD.sub(" ", page)))

    def joined(cut: re.Match[str]) -> str:
        first, second = cut.groups()
        if "\t" in cut.string[cut.string.rfind("\n", 0, cut.start()) + 1 : cut.start()]:
            return cut[0]
        hyphen = "-" if _has_own_hyphen(first, second, words) else ""
        return first + hyphen + second

    return [_CUT_WORD.sub(joined, page) for page in pages]


def _has_own_hyphen(first: str, second: str, words: Counter[str]) -> bool:
    """How the document spells the word elsewhere decides. Failing that, a compound is made of two whole words."""
    with_hyphen, without = words[f"{first}-{second}".lower()], words[(first + second).lower()]
    if with_hyphen or without:
        return with_hyphen > without
    if not second[0].islower():
        return not (first + second).isupper() or not second.isalpha()
    return min(len(first), len(second)) > 2 and first.lower() in words and second in words
