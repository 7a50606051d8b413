"""Telling a name from another capitalised word without a language model, since what is marked needs none."""

from collections.abc import Set
from functools import lru_cache

from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language.spelling import keys


def is_name(text: str, phrasing: Phrasing, people: Set[str]) -> bool:
    """Whether it can own a task: "Ann" and "Legal" can, "Website" and "Update CRM" cannot.

    `people` are the words of the names that the document shows to be people's, which settles "Will" and "Hope".
    """
    words = keys(text)
    if text.startswith("@") or set(words) <= people or phrasing.words.team.fullmatch(text):
        return True
    if any(character.isdigit() for character in text):
        return False
    rest = tuple(word for word in words if word not in phrasing.words.groups and word not in phrasing.words.name_links)
    if not rest:
        return True
    name = " ".join(rest)
    return phrasing.may_be_name(name) and not phrasing.is_work(name) and not _has_ordinary_word(rest)


@lru_cache(maxsize=1024)
def _has_ordinary_word(words: tuple[str, ...]) -> bool:
    """Whether cleanup's tagger knows one of them, and would leave it in lower case even where a name fits."""
    from llmkit.core.jobs.cleanup import tagger  # It needs numpy, which a checklist without names does not.

    guess = tagger.guess(["and", *words, "will", "do", "it"])
    is_ordinary = guess.is_known.astype(bool) & (guess.chances_of_capital < 0.5)
    return bool(is_ordinary[1 : 1 + len(words)].any())
