"""A whole statement that is taken back: "Book the hall. Scratch that." All of it goes, or none."""

import math

from llmkit.core.jobs.cleanup.cues import CLEAR_STRENGTH, Cue, kind
from llmkit.core.jobs.cleanup.repairs import DETAILS, KEEP, Reading, repair_of
from llmkit.core.jobs.cleanup.words import Word, phrase
from llmkit.core.language.language import Grammar

_REACH_WORDS = 40
_LONGEST_FRAGMENT = 4
_LEAST_CHANCE = 0.1
_CHANCE_OF_KEEPING = 0.05


def is_retraction(words: list[Word], cue: Cue, grammar: Grammar) -> bool:
    """Whether the cue takes back a statement. If a mere part of one follows, that is a repair like any other."""
    said, before, rules = f" {phrase(words[cue.start : cue.end])} ", words[cue.start - 1], cue.rules
    is_certain = any(f" {each} " in said for each in rules.retracting)
    is_led = any(f" {each} " in said and not said.startswith(f" {each} ") for each in rules.retracting_after_cue)
    if not (is_certain or is_led) or words[cue.start].is_set_apart:
        return False
    if not before.mark and not before.is_bare:
        return False
    is_verb = kind(before, grammar) in ("auxiliary", "subject") or before.key in rules.ordinary_before_verbal
    if not before.mark and is_verb and before.key not in grammar.clause_ends:
        return False
    if not (repair := repair_of(words, cue)):
        return True
    if not words[cue.end - 1].mark and not repair[0].is_bare:
        return False
    if kind(repair[0], grammar) in ("subject", "auxiliary", "question") and len(repair) > 1:
        return True
    is_fragment = kind(repair[0], grammar) in (*DETAILS - {"name"}, "preposition", "article")
    return not is_fragment and (len(repair) > _LONGEST_FRAGMENT or (cue.is_sentence(words) and len(repair) > 2))


def retractions(words: list[Word], cue: Cue, grammar: Grammar) -> dict[Reading, float]:
    """The log-probability of each place where the statement may begin."""
    repair = [word.key for word in repair_of(words, cue)[:2]]
    chances, rest = {KEEP: _CHANCE_OF_KEEPING / (1 + cue.strength - CLEAR_STRENGTH + 1)}, 1.0
    for at in range(cue.start - 1, max(0, cue.start - _REACH_WORDS) - 1, -1):
        opens = 1.0 if not at or words[at - 1].ends_sentence else words[at].chance_opens
        # "Call Ann and book the hall. Scratch that, book the barn." takes back only what is said anew.
        is_content = bool(repair) and not grammar.is_function_word(repair[0])
        if [word.key for word in words[at : at + 2]] == repair or (is_content and words[at].key == repair[0]):
            opens = max(opens, 0.95)
        if opens >= _LEAST_CHANCE and cue.start - at > 1:
            chances[Reading(at, cue.start)] = rest * opens
            rest *= 1 - opens
        if not rest:
            break
    chances[KEEP] += rest
    return {reading: math.log(chance) for reading, chance in chances.items()}
