"""The words under which a text is indexed, and the terms that a query looks up."""

from collections.abc import Iterable
from itertools import pairwise

import regex

from llmkit.core.language import lexicon
from llmkit.core.language.spelling import UNSPACED_SCRIPTS, folded

# One letter of a script that has no spaces, or a run of other letters and digits. C++ and C# keep their marks.
_WORD = regex.compile(
    rf"[{UNSPACED_SCRIPTS}]\p{{M}}*|[\p{{L}}\p{{N}}\p{{M}}--[{UNSPACED_SCRIPTS}]]+(?:(?<=\p{{L}})(?:\+\+|#))?",
    regex.VERSION1,
)
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060]")
_CONTRACTION = regex.compile(r"\b\w+n['’]t\b|(?<=\w)['’](?:s|ll|re|ve|d|m)\b")
_STEM_LETTERS = 5
_BETWEEN_UNITS = regex.compile(r"[\s'’，。、？！]+")


def words(text: str) -> list[str]:
    return [folded(word) for word in _WORD.findall(_INVISIBLE.sub("", text))]


def terms(query: str) -> list[str]:
    """Its words, and each two that no space parts.

    The pairs find a code such as `INC-2087`, a path, and a word inside a Chinese or Japanese sentence.
    """
    found = []
    for unit in map(words, _telling_units(query) or _BETWEEN_UNITS.split(query)):
        found += [*unit, *map(" ".join, pairwise(unit))]
    return list(dict.fromkeys(found))


def telling_words(text: str) -> list[str]:
    return words(" ".join(_telling_units(text)))


def stems(found: Iterable[str]) -> set[str]:
    """The beginnings of these words, so that an ending makes little difference in any language."""
    return {word[:_STEM_LETTERS].removesuffix("s") or word if word.isalpha() else word for word in found}


def _telling_units(text: str) -> list[str]:
    """What stands between spaces, without English function words: a small folder does not show how common they are.

    One with a capital may be a name, as "WHO" is.
    """
    english = lexicon.fallback().grammar
    common = english.function_words | english.negations
    units = [unit for unit in _BETWEEN_UNITS.split(_CONTRACTION.sub("", text)) if words(unit)]
    spellings = [unit.lower() if not number and unit.istitle() else unit for number, unit in enumerate(units)]
    return [unit for unit in spellings if unit != "I" and unit.strip('.,;:?!"()') not in common]
