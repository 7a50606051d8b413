"""Where a speaker may have broken off: at a cue, and in English also at a pause or where words come again."""

from dataclasses import replace
from itertools import takewhile

from llmkit.core.jobs.cleanup.cues import CLEAR_STRENGTH, LEAST_STRENGTH, Cue, kind, sentence_start, strength_in_context
from llmkit.core.jobs.cleanup.repairs import is_question, repair_of
from llmkit.core.jobs.cleanup.words import Word, phrase
from llmkit.core.language import lexicon
from llmkit.core.language.language import Grammar, Language

_ECHO_WORDS = 8
_LONGEST_REPAIR_BEFORE_DENIAL = 5
_DANGLING = ("article", "preposition", "auxiliary", "subject", "conjunction")


def break_at(words: list[Word], cue: Cue, language: Language) -> Cue | None:
    """`cue` is what `cue_at` found. A break's strength is 0 unless its words are a cue in this place."""
    grammar, at = lexicon.grammar(language), cue.start
    if cue.end == len(words):
        return None
    if (strength := strength_in_context(words, cue, grammar)) >= LEAST_STRENGTH:
        is_foreign = language is not lexicon.fallback() and cue.rules is lexicon.fallback().cues
        # A lone "no" is an ordinary word in several languages.
        if is_foreign and cue.strength < CLEAR_STRENGTH:
            return None
        return _with_denial(words, replace(cue, strength=strength))
    if language is not lexicon.fallback() or words[at - 1].ends_sentence:
        return None
    # In a question, people correct themselves with words that would be too slight a cue elsewhere.
    hesitates = any(word.hesitated for word in words[at : cue.end + 1])
    is_slight = phrase(words[at : cue.end]) not in cue.rules.alternative and not words[at].is_set_apart
    if cue.end > at and (hesitates or (is_slight and is_question(words, at, grammar))):
        return replace(cue, strength=0)
    return replace(cue, end=at, strength=0) if _may_restart(words, at, grammar) else None


def _with_denial(words: list[Word], cue: Cue) -> Cue:
    """Words that name what was wrong belong to the cue, before the repair or after it."""
    said = {word.key for word in words[sentence_start(words, cue.start) : cue.start]}
    repair = repair_of(words, cue)
    if repair[0].key in cue.rules.denying:
        denied = list(takewhile(lambda word: word.key in said, repair[1:-1]))
        denied = next((denied[: at + 1] for at, word in enumerate(denied) if word.mark), denied)
        length = 1 + len(denied) + (bool(denied) and repair[1 + len(denied)].key in cue.rules.after_denial)
        if denied and length < len(repair):
            return replace(cue, end=cue.end + length, denied=tuple(word.key for word in denied))
    for at in range(1, len(repair) - 1):
        denies = repair[at].key in cue.rules.denying and kind(repair[at - 1], lexicon.fallback().grammar) != "auxiliary"
        if denies and at <= _LONGEST_REPAIR_BEFORE_DENIAL and all(word.key in said for word in repair[at + 1 :]):
            return replace(cue, denied=tuple(word.key for word in repair[at + 1 :]), tail=len(repair) - at)
    has_tail = 1 < len(repair) <= _LONGEST_REPAIR_BEFORE_DENIAL and repair[-1].key in cue.rules.trailing
    return replace(cue, tail=1) if has_tail else cue


def _may_restart(words: list[Word], at: int, grammar: Grammar) -> bool:
    before, word = words[at - 1], words[at]
    if grammar.is_number(before.key) and grammar.is_number(word.key) and not word.hesitated:
        return False
    if word.hesitated or before.trail.startswith(("-", "—", "…", "...")):
        return True
    if kind(word, grammar) == "question" and is_question(words, at, grammar):
        return bool(before.mark) or before.key not in grammar.list_links
    recent = [other.key for other in words[max(0, at - _ECHO_WORDS) : at]]
    if before.mark == ",":
        return word.key in recent or kind(before, grammar) in _DANGLING
    pair = [other.key for other in words[at : at + 2]]
    comes_again = any(recent[place : place + 2] == pair for place in range(len(recent) - 1))
    return not before.mark and (comes_again or (word.is_bare and word.key in recent[-3:]))
