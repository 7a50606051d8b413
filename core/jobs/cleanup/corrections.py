"""Self-corrections: which words a cue may take back, and how likely each reading is before the model is asked.

A correction is the words taken back, a cue ("no wait", "sorry, I mean"), and the repair that replaces them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from llmkit.core.jobs.cleanup.cues import (
    BROKEN_OFF_WORDS,
    CLEAR_STRENGTH,
    REACH_WORDS,
    Cue,
    are_alike,
    kind,
    sentence_start,
)
from llmkit.core.jobs.cleanup.words import Word, phrase_length
from llmkit.core.language.language import Grammar

_DETAILS = frozenset({"day", "month", "number"})


@dataclass(frozen=True)
class Reading:
    """The ranges of words to drop, none if the cue is ordinary speech, and the evidence for doing so."""

    cuts: tuple[tuple[int, int], ...]
    evidence: dict[str, float]

    @property
    def prior(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.evidence.items())


# Log-odds, to be added to the model's log-probability times MODEL_WEIGHT. docs/quality.md says how they were set.
MODEL_WEIGHT = 0.4
WEIGHTS = {
    "keep": 1.0,
    "keep_strength": -2.2,
    "cue_alone": -5.0,
    "log_length": -1.5,
    "same_word": 0.5,
    "same_kind": 0.6,
    "restart": 0.5,
    "two_questions": -1.3,
    "echo": 0.6,
    "same_ending": 0.3,
    "doubled": -2.5,
    "loses_fact": -1.5,
    "apart": 1.5,
}


def readings(words: list[Word], cue: Cue, grammar: Grammar) -> Iterator[Reading]:
    if length := _explaining_length(words, cue, grammar):
        yield Reading(((cue.start, cue.start + length),), {})
        return
    if _swaps_one_detail(words, cue, grammar):
        yield Reading(((cue.start - 1, cue.end),), {})
        return
    yield Reading((), {"keep": 1, "keep_strength": min(cue.strength, 3)})
    if cue.is_set_off(words):
        yield Reading(((cue.start, cue.end),), {"cue_alone": 1})
    first, repair = sentence_start(words, cue.start), _repair(words, cue)
    is_retracted = any(word.key in cue.rules.retracting for word in words[cue.start : cue.end])
    for start in range(first, cue.start):
        gone = words[start : cue.start]
        if is_retracted or not _is_other_statement(gone, repair, grammar, opens=start == first):
            yield Reading(((start, cue.end),), _evidence(words[first:start], gone, repair, grammar))
    if cut := _earlier_detail(words, first, cue, repair, grammar):
        yield Reading((cut, (cue.start, cue.end)), {"apart": 1, "same_kind": 1})


def _explaining_length(words: list[Word], cue: Cue, grammar: Grammar) -> int:
    """The length of a cue that only leads to an explanation, as in "it is late, I mean, it is nearly midnight"."""
    if not cue.is_set_off(words) or cue.strength > CLEAR_STRENGTH:
        return 0
    if kind(words[cue.end], grammar) not in ("subject", "auxiliary"):
        return 0
    return phrase_length(words, cue.start, cue.rules.explaining)


def _swaps_one_detail(words: list[Word], cue: Cue, grammar: Grammar) -> bool:
    """A lone day, month or number on each side of a clear cue leaves nothing to judge."""
    before = [kind(word, grammar) for word in words[max(0, cue.start - 2) : cue.start]]
    after = [kind(word, grammar) for word in words[cue.end : cue.end + 2]]
    if cue.strength < CLEAR_STRENGTH or before[-1] != after[0] or after[0] not in _DETAILS:
        return False
    return _DETAILS.isdisjoint(before[:-1] + after[1:])


def _repair(words: list[Word], cue: Cue) -> list[Word]:
    """The words after the cue, to the end of their sentence."""
    following = words[cue.end : cue.end + REACH_WORDS]
    for at, word in enumerate(following):
        if word.ends_sentence:
            return following[: at + 1]
    return following


def _is_other_statement(gone: list[Word], repair: list[Word], grammar: Grammar, *, opens: bool) -> bool:
    """In "I missed the call, sorry, I was driving" a new statement follows. A repair resembles what it replaces."""
    has_subject = kind(repair[0], grammar) == "subject" and repair[0].key not in grammar.demonstratives
    if not has_subject or len(repair) <= 2 or (opens and len(gone) < BROKEN_OFF_WORDS):
        return False
    if kind(gone[0], grammar) != "subject":
        return True
    content = {word.key for word in gone if not grammar.is_function_word(word.key)}
    return bool(content) and content.isdisjoint(word.key for word in repair)


def _evidence(kept: list[Word], gone: list[Word], repair: list[Word], grammar: Grammar) -> dict[str, float]:
    gone_keys, repair_keys = [word.key for word in gone], [word.key for word in repair]
    asks = any(key in grammar.question_words for key in repair_keys[:2])
    lost_facts = [
        any(map(is_fact, gone_keys)) and not any(map(is_fact, repair_keys))
        for is_fact in (grammar.is_number, grammar.is_negation)
    ]
    return {
        "log_length": math.log(len(gone)),
        "same_word": gone_keys[0] == repair_keys[0],
        "same_kind": are_alike(gone[0], repair[0], grammar),
        "restart": asks and not kept,
        "two_questions": asks and any(word.key in grammar.question_words for word in kept),
        "echo": min(3, len(set(gone_keys) & set(repair_keys[: len(gone) + 2]))),
        "same_ending": len(repair) >= len(gone) and repair_keys[len(gone) - 1] == gone_keys[-1],
        "doubled": any(word.key in repair_keys[:2] for word in kept[-2:]),
        "loses_fact": sum(lost_facts),
    }


def _earlier_detail(
    words: list[Word], first: int, cue: Cue, repair: list[Word], grammar: Grammar
) -> tuple[int, int] | None:
    """In "on Tuesday at five, no wait, on Wednesday" only the day is taken back, and "at five" must stay."""
    repair_kinds = [kind(word, grammar) for word in repair]
    if repair_kinds[0] == "preposition" and len(repair) > 1:
        del repair_kinds[0]
    wanted = repair_kinds[0]
    if wanted not in _DETAILS and wanted != "name":
        return None
    at = next((at for at in range(cue.start - 1, first, -1) if kind(words[at], grammar) == wanted), None)
    if at is None:
        return None
    between = [kind(word, grammar) for word in words[at + 1 : cue.start]]
    if not between or between[0] != "preposition" or between[-1] in repair_kinds[1:]:
        return None
    start = at - 1 if kind(words[at - 1], grammar) == "preposition" else at
    return start, at + 1
