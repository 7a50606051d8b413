"""Recognising fillers: sounds such as "um", and asides such as "you know"."""

from llmkit.core.jobs.cleanup.words import Word, phrase_length
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language

_OPENING_QUOTES = ('"', "'", "“", "‘")
_CLOSING_QUOTES = ('"', "'", "”", "’")


def filler_length(words: list[Word], at: int, language: Language) -> int:
    """The number of words in the filler that begins at `at`, or 0 if none does."""
    if _is_hesitation(words[at], language):
        return 1
    return _aside_length(words, at, language)


def _is_hesitation(word: Word, language: Language) -> bool:
    anywhere = lexicon.anywhere()
    patterns = (anywhere.fillers, anywhere.unspaced_fillers, language.fillers.sounds)
    if not any(pattern.fullmatch(word.key) for pattern in patterns):
        return False
    is_quoted = word.lead.endswith(_OPENING_QUOTES) and any(quote in word.trail for quote in _CLOSING_QUOTES)
    is_acronym = word.text.isupper() and word.key in anywhere.acronyms
    return not is_quoted and not is_acronym


def _aside_length(words: list[Word], at: int, language: Language) -> int:
    """A "you know" or "like" that commas set off, or an "I mean" that opens a sentence."""
    fillers = language.fillers
    opens = at == 0 or words[at - 1].ends_sentence
    if not (opens or words[at].hesitated or words[at - 1].mark == "," or words[at - 1].key in fillers.before_asides):
        return 0
    length = phrase_length(words, at, fillers.asides)
    if opens and not length:
        length = _explaining_length(words, at, language)
    return length if length and words[at + length - 1].mark == "," else 0


def _explaining_length(words: list[Word], at: int, language: Language) -> int:
    """Before a new clause, "I mean" only explains. Before anything else it may correct the last sentence."""
    length = phrase_length(words, at, language.fillers.explaining_asides)
    end = at + length
    clause_follows = end < len(words) and language.grammar.is_function_word(words[end].key)
    return length if at == 0 or clause_follows else 0
