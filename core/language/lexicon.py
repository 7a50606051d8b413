"""The languages that have a file in `words/`, and which of them a text is in."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from llmkit.core.language.language import Anywhere, Grammar, Language
from llmkit.core.language.language_file import parse_language

FOLDER = Path(__file__).with_name("words")
_FALLBACK_CODE = "en"
_TELLING_CHARACTERS, _SAMPLED_TEXTS = 8000, 32
_LAST_LATIN_LETTER = "\u024f"
_FOREIGN_SHARE_OF_LETTERS, _FOREIGN_LEAD_WORDS = 0.2, 2
UNKNOWN = parse_language("und", "")
"""Stands for every language that has no file."""


@cache
def languages() -> Mapping[str, Language]:
    """By code, in alphabetical order."""
    paths = sorted(FOLDER.glob("*.toml"))
    return {path.stem: parse_language(path.stem, path.read_text(encoding="utf-8")) for path in paths}


@cache
def anywhere() -> Anywhere:
    """The words of all languages that hold in any text."""
    return Anywhere.pooled(language.anywhere for language in languages().values())


def fallback() -> Language:
    """The language assumed for a text that shows none.

    Its words also stand in for a section that another language lacks. People mix English into other languages, and a
    short English text can be mistaken for another ("Fly via Los Angeles").
    """
    return languages()[_FALLBACK_CODE]


def grammar(language: Language) -> Grammar:
    """Its own or else the fallback's, for rules that guard or weigh. Rules that remove words take only its own."""
    return language.grammar or fallback().grammar


def detect(keys: Iterable[str], default: Language | None = None) -> Language:
    """The language whose common words occur most among `keys`, which are lower case. The default wins a tie."""
    default = default or fallback()
    words = list(keys)
    candidates = dict.fromkeys([default, fallback(), *(each for each in languages().values() if each.signs)])
    counts = {language: sum(word in language.signs.words for word in words) for language in candidates}
    best = max(counts, key=lambda language: counts[language])
    return best if counts[best] else _by_letters(words, default)


def is_foreign(text: str) -> bool:
    """Whether it is plainly not English. One word does not show that, since "Fly via Los Angeles" has one."""
    if has_foreign_script(text):
        return True
    words = re.findall(r"[^\W\d_]+", text[:_TELLING_CHARACTERS].lower())
    own, english = (sum(word in each.signs.words for word in words) for each in (detect(words), fallback()))
    return own >= english + _FOREIGN_LEAD_WORDS


def has_foreign_script(text: str) -> bool:
    """It counts letters and not words, since Chinese and Japanese have no spaces."""
    letters = [letter for letter in text[:_TELLING_CHARACTERS] if letter.isalpha()]
    return sum(letter > _LAST_LATIN_LETTER for letter in letters) > _FOREIGN_SHARE_OF_LETTERS * len(letters)


def are_foreign(texts: Sequence[str]) -> bool:
    """The same for a collection. Its texts are sampled together, since each may be too short to tell."""
    sample = texts[:: max(1, len(texts) // _SAMPLED_TEXTS)]
    return is_foreign(" ".join(text[: _TELLING_CHARACTERS // len(sample)] for text in sample))


def _by_letters(keys: list[str], default: Language) -> Language:
    words = [key for key in keys if not default.fillers.sounds.fullmatch(key)]  # A filler is a sign of no language.
    foreign = [word for word in words if not word.isascii()]
    if 2 * len(foreign) <= len(words):
        return default
    for language in languages().values():
        if 2 * sum(bool(language.signs.letters.search(word)) for word in foreign) > len(foreign):
            return language
    return UNKNOWN


def is_person(label: str) -> bool:
    """Whether a label before a colon can be someone's name, unlike `Note` or `TODO`."""
    known = anywhere()
    others = (known.todo_labels, known.done_labels, known.attendee_labels, known.other_labels)
    return not any(pattern.fullmatch(label) for pattern in others)
