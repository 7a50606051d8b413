"""How likely each reading of a break is before the model is asked, by a small network over features of its words.

The features are the words' classes and likenesses. No content word is one, so no subject sways it.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np

from llmkit.core.jobs.cleanup import tagger
from llmkit.core.jobs.cleanup.cues import Cue, kind, sentence_start
from llmkit.core.jobs.cleanup.repairs import KEEP, Reading, is_question, lost_words, repair_of
from llmkit.core.jobs.cleanup.words import Word
from llmkit.core.language import lexicon
from llmkit.core.language.language import Grammar
from llmkit.core.language.spelling import stem
from llmkit.core.learning.calibration import log_softmax
from llmkit.core.learning.networks import load_network
from llmkit.core.request import Vector

WEIGHTS_FILE = Path(__file__).with_name("evidence.npz")
_LENGTHS = (1, 2, 3, 4, 5, 7, 10, 15)
_COSINES = (0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.99)
_CHANCES = (0.03, 0.1, 0.3, 0.6, 0.9)
_ENDINGS = ("ing", "ed", "ly", "s")


def priors(words: list[Word], cue: Cue, readings: Sequence[Reading], grammar: Grammar) -> Vector:
    """The log-probability of each."""
    weights, numbers = _weights()

    def summed(features: list[str]) -> Vector:
        total: Vector = weights["features"][[numbers[name] for name in features if name in numbers]].sum(axis=0)
        return total

    shared = summed(break_features(words, cue, grammar))
    own = np.array([summed(reading_features(words, cue, reading, grammar)) for reading in readings])
    return log_softmax(np.maximum(shared + own, 0) @ weights["output"])


def break_features(words: list[Word], cue: Cue, grammar: Grammar) -> list[str]:
    before, repair, said = words[cue.start - 1], repair_of(words, cue), words[cue.start : cue.end]
    values = {
        "strength": round(min(cue.strength, 4) * 2),
        "cue_length": min(len(said), 4),
        "hesitates": any(word.hesitated for word in words[cue.start : cue.end + 1]),
        "mark_before": before.mark[:1],
        "mark_after": "," * bool(said[-1].mark) if said else None,
        "bare": before.is_bare,
        "asks": is_question(words, cue.start, grammar),
        "said_so_far": bisect_right(_LENGTHS, cue.start - sentence_start(words, cue.start)),
        "repair_length": bisect_right(_LENGTHS, len(repair)),
        "before_is_known": tagger.is_known(before.key),
        "cue_opens": _opening(words, cue.start),
        "other_hesitations": min(sum(word.hesitated for word in words[max(0, cue.start - 15) : cue.start]), 2),
    }
    places = {"earlier": _at(words, cue.start - 2), "before": before, "repair": repair[0], "second": _at(repair, 1)}
    return (
        _named(values) + _classes(places, grammar) + [f"cue={word.key}" for word in said if word.key not in cue.denied]
    )


def reading_features(words: list[Word], cue: Cue, reading: Reading, grammar: Grammar) -> list[str]:
    if reading == KEEP:
        return ["keep"]
    first, gone, repair = sentence_start(words, cue.start), words[reading.start : reading.end], repair_of(words, cue)
    repair, kept = repair[: reading.moved or None], words[first : reading.start]
    gone_keys, repair_keys = [word.key for word in gone], [word.key for word in repair]
    near = repair_keys[: len(gone) + 3]
    lost, repair_kinds = lost_words(gone, repair, grammar), [kind(word, grammar) for word in repair[: len(gone) + 3]]
    counterpart = repair[min(len(gone), len(repair)) - 1]
    following = words[reading.end : cue.start]
    values = {
        "moved": reading.moved,
        "length": bisect_right(_LENGTHS, len(gone)),
        "longer": max(-3, min(len(gone) - len(repair), 3)),
        "opens": _opening(words, reading.start),
        "marks_inside": min(sum(bool(word.mark) for word in gone[:-1]), 2),
        "same_start": min(len(list(takewhile(lambda pair: pair[0] == pair[1], zip(gone_keys, near, strict=False)))), 3),
        "same_stem": stem(gone_keys[0]) == stem(repair_keys[0]) or gone_keys[0][:4] == repair_keys[0][:4],
        "same_kind": kind(gone[0], grammar) == repair_kinds[0],
        "same_last_kind": kind(gone[-1], grammar) == kind(counterpart, grammar),
        "first_again": _place(gone_keys[0], near),
        "last_again": _place(gone_keys[-1], near[::-1] if reading.moved else near),
        "broken_word": any(key != gone_keys[-1] and key.startswith(gone_keys[-1]) for key in near),
        "echo": round(4 * sum(key in near for key in gone_keys) / len(gone)),
        "lost": min(len(lost), 4),
        "loses_number": any(kind(word, grammar) == "number" for word in lost) and "number" not in repair_kinds,
        "loses_name": any(kind(word, grammar) == "name" for word in lost) and "name" not in repair_kinds,
        "loses_negation": any(grammar.is_negation(word.key) for word in lost),
        "doubled": any(word.key in repair_keys[:2] for word in kept[-2:]),
        "repair_in_kept": min(sum(word.key in near and not grammar.is_function_word(word.key) for word in kept), 2),
        "repair_in_rest": any(word.key in near for word in following),
        "later_same_word": repair_keys[0] in (word.key for word in words[reading.start + 1 : cue.start]),
        "later_same_kind": repair_kinds[0] in (kind(word, grammar) for word in words[reading.start + 1 : cue.start]),
        "two_questions": "question" in repair_kinds[:2] and any(kind(word, grammar) == "question" for word in kept),
        "loses_question": "question" not in repair_kinds and any(kind(word, grammar) == "question" for word in gone),
        "first_alike": bisect_right(_COSINES, tagger.likeness(gone_keys[0], repair_keys[0])),
        "last_alike": bisect_right(_COSINES, tagger.likeness(gone_keys[-1], counterpart.key)),
        "splits_name": _splits_name(words, reading.start, grammar) or _splits_name(words, reading.end, grammar),
        "denied": bool(cue.denied) and max(-2, min(len(gone) - len(cue.denied), 3)) + 3,
        "same_shape": min(_same_kinds(gone, repair, grammar), 3),
        "repair_asks": "question" in (kind(word, grammar) for word in repair),
        "verbs": "".join(str(int(_has_auxiliary(part, grammar))) for part in (kept, gone, repair)),
        "best_alike": _rank_of_likeness(words, first, reading.start, cue),
        "rest": bisect_right(_LENGTHS, len(following)),
    }
    places = {"kept": _at(kept, len(kept) - 1), "first": gone[0], "last": gone[-1], "following": _at(following, 0)}
    return _named(values) + _classes(places, grammar)


def _same_kinds(gone: list[Word], repair: list[Word], grammar: Grammar) -> int:
    """For how many words the two run alike."""
    alike = (kind(one, grammar) == kind(other, grammar) for one, other in zip(gone, repair, strict=False))
    return len(list(takewhile(bool, alike)))


def _has_auxiliary(words: list[Word], grammar: Grammar) -> bool:
    return any(kind(word, grammar) == "auxiliary" for word in words)


def _rank_of_likeness(words: list[Word], first: int, start: int, cue: Cue) -> int:
    """How many words before the cue are more like the repair's first word than the one at `start` is."""
    likeness = [tagger.likeness(word.key, words[cue.end].key) for word in words[first : cue.start]]
    return min(sum(other > likeness[start - first] for other in likeness), 3)


def _splits_name(words: list[Word], at: int, grammar: Grammar) -> bool:
    """Whether a name stands on both sides of this place, with at most an "of" between."""
    before = at - 2 if words[at - 1].key in grammar.noun_links else at - 1
    after = at + 1 if words[at].key in grammar.noun_links else at
    if before < 1 or after == len(words) or words[at - 1].mark:
        return False
    return kind(words[before], grammar) == kind(words[after], grammar) == "name"


def _named(values: dict[str, object]) -> list[str]:
    return [f"{name}={value}" for name, value in values.items()]


def _at(words: list[Word], at: int) -> Word | None:
    return words[at] if 0 <= at < len(words) else None


def _place(key: str, keys: list[str]) -> int | None:
    return min(keys.index(key), 4) if key in keys else None


def _opening(words: list[Word], at: int) -> str:
    """What shows that a sentence or a clause begins here."""
    if not at or words[at - 1].ends_sentence:
        return "sentence"
    return words[at - 1].mark[:1] or str(bisect_right(_CHANCES, words[at].chance_opens))


def _classes(places: dict[str, Word | None], grammar: Grammar) -> list[str]:
    """The kind of the word in each place, and the word itself if it is an English function word."""
    english, features = lexicon.fallback().grammar, []
    for place, word in places.items():
        features.append(f"{place}={kind(word, grammar) if word else None}")
        if word and (stem(word.key) in english.function_words | english.openers or word.key in english.negations):
            features.append(f"{place}:{stem(word.key)}")
        elif word:
            features.append(f"{place}:-{next(filter(word.key.endswith, _ENDINGS), '')}")
    return features


@cache
def _weights() -> tuple[dict[str, Vector], dict[str, int]]:
    weights, features = load_network(WEIGHTS_FILE)
    return weights, {name: number for number, name in enumerate(features)}
