"""The forms in which words are compared and written. A key is a word in lower case, with a straight apostrophe."""

import re
import unicodedata

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""For a character class of the `regex` library: the scripts in which spaces do not part all words."""


def keys(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower().replace("’", "'"))


def stem(key: str) -> str:
    """A word without what is contracted onto it: the "we" of "we'll"."""
    return key.partition("'")[0]


def capitalised(text: str) -> str:
    """With a capital first letter, unless that would change the spelling, as it does for "ß"."""
    first = text[:1].upper()
    return first + text[1:] if first.lower() == text[:1] else text


def folded(text: str) -> str:
    """Without what case, accents, ligatures and wide forms make different."""
    if text.isascii():
        return text.lower()
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
