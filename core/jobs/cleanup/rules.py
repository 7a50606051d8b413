"""What can be taken out without judgement: fillers, stutters and false starts that hold no content."""

from collections.abc import Iterable
from copy import copy

from llmkit.core.inputs.edits import applied
from llmkit.core.inputs.passage import Span
from llmkit.core.jobs.cleanup.deletion import drop
from llmkit.core.jobs.cleanup.fillers import filler_length
from llmkit.core.jobs.cleanup.languages import evident_language
from llmkit.core.jobs.cleanup.stutters import LONGEST_REPEAT, false_start_length, repeat_length
from llmkit.core.jobs.cleanup.words import Word, changes, split_words
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language


def tidied(text: str, default: Language | None = None, literals: Iterable[Span] = ()) -> str:
    """One sentence on one line, without its fillers and stutters. `default` is its language if it shows none."""
    said = split_words(text, literals)
    words = list(said)
    language = evident_language(words, default or lexicon.fallback()) or _language_by_function_words(words)
    drop_fillers(words, language)
    drop_stutters(words, language)
    return " ".join(applied(text, changes(text, said)).split())


def _language_by_function_words(words: list[Word]) -> Language:
    """A guess for where no model can be asked."""
    english = lexicon.fallback()
    looks_english = len(words) == 1 or any(word.key in english.signs.words for word in words)
    return english if looks_english else lexicon.UNKNOWN


def remaining(words: list[Word], language: Language) -> int:
    """How many of them this language's rules would leave."""
    copies = list(map(copy, words))
    drop_fillers(copies, language)
    drop_stutters(copies, language)
    return len(copies)


def drop_fillers(words: list[Word], language: Language) -> None:
    at = 0
    while at < len(words):
        if length := _unless_meant(words, at, filler_length(words, at, language)):
            drop(words, at, at + length, "filler", language)
        else:
            at += 1


def drop_stutters(words: list[Word], language: Language) -> None:
    at = 0
    while at < len(words):
        if length := _unless_meant(words, at, repeat_length(words, at, language)):
            drop(words, at, at + length, "repeat", language)
        elif length := _unless_meant(words, at, false_start_length(words, at, language)):
            drop(words, at, at + length, "false_start", language)
        else:
            at += 1
            continue
        at = max(0, at - LONGEST_REPEAT)  # A removal can uncover a longer repeat, as in "we we can, we can".


def _unless_meant(words: list[Word], at: int, length: int) -> int:
    return 0 if any(word.is_meant for word in words[at : at + length]) else length
