"""Self-corrections: where a speaker may have taken words back, and how likely each reading is before the model's say.

A correction is the words taken back, a cue ("no wait", "sorry, I mean"), and the repair that replaces them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from llmkit.core.jobs.cleanup.words import Word
from llmkit.core.language import lexicon

# How strongly each phrase signals a correction. Adjacent phrases make one cue, and add up.
_PHRASES = {
    **dict.fromkeys(["scratch that", "strike that", "oops", "whoops", "i misspoke", "i meant to say"], 3.0),
    **dict.fromkeys(["or rather", "better yet", "or better yet", "i meant", "nope", "i actually mean", "my bad"], 2.0),
    **dict.fromkeys(["no", "wait", "sorry", "i'm sorry", "i mean", "make that", "make it", "excuse me"], 1.0),
    **dict.fromkeys(["rather", "correction", "change that to", "cancel that", "never mind", "hold on", "hang on"], 1.0),
    **dict.fromkeys(["actually", "instead", "or", "oh", "well", "shoot"], 0.5),
    **dict.fromkeys(["nein", "ich meine", "warte", "quatsch", "non", "pardon", "je veux dire", "ou plutôt"], 1.0),
    **dict.fromkeys(["perdón", "digo", "quiero decir", "mejor dicho", "quer dizer", "ou melhor"], 1.0),
}
_RIDERS = dict.fromkeys(["tell me", "i want to know", "i want to ask", "not that", "not that but", "let's say"], 0.5)
_LONGEST_PHRASE = 4
_NOT_AFTER_NO = set("longer one more less matter doubt problem way need thanks idea other".split())
_NOT_BEFORE_NO = lexicon.AUXILIARIES | lexicon.PREPOSITIONS | lexicon.CONJUNCTIONS | {"there's", "got", "get", "with"}
_REPORTS = {"say", "says", "said", "saying", "answer", "answered", "voted", "vote", "yes"}
_BROKEN_OFF_WORDS = 3
REACH_WORDS = 24


@dataclass(frozen=True)
class Cue:
    start: int
    end: int
    strength: float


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


def opens_with_cue(words: list[Word]) -> bool:
    """Whether a sentence may correct the one before it."""
    return _run(words, 0)[1] >= 2


def find_cue(words: list[Word], start: int) -> Cue | None:
    at = max(start, 1)
    while at < len(words):
        end, strength = _run(words, at)
        if end < len(words) and (strength := _in_context(words, at, end, strength)) >= 1:
            return Cue(at, end, strength)
        at = max(end, at + 1)
    return None


def _run(words: list[Word], start: int) -> tuple[int, float]:
    """The end and the strength of the cue phrases that begin at `start`."""
    at, strength, last = start, 0.0, ""
    while True:
        for length in range(min(_LONGEST_PHRASE, len(words) - at), 0, -1):
            phrase = " ".join(word.key for word in words[at : at + length])
            if weight := _PHRASES.get(phrase) or (strength and _RIDERS.get(phrase)):
                at, strength, last = at + length, strength + weight, phrase
                break
        else:
            break
    # In "with sugar, sorry, no sugar" the "no" is the repair.
    is_bare_no = last == "no" and start < at - 1 and at < len(words) and not words[at - 1].mark
    if is_bare_no and words[at - 2].key != "no" and words[at].key == words[start - 1].key:
        return at - 1, strength - 1
    return at, strength


def _in_context(words: list[Word], start: int, end: int, strength: float) -> float:
    """Most cue words are usually just words: "no milk", "would rather", "sorry that", "wait for"."""
    before, after = words[start - 1], words[end]
    asks_again = after.key in lexicon.QUESTION_WORDS and _is_question(words, start)
    hesitated = any(word.hesitated for word in words[start : end + 1])
    if start == end:
        return 1.0 if asks_again and hesitated and not before.mark else 0.0
    cue = " ".join(word.key for word in words[start:end])
    set_off = bool(before.mark) and bool(words[end - 1].mark)
    if (before.ends_sentence and strength < 2) or before.key in _REPORTS or words[start].lead:
        return 0.0
    if cue == "no" and (before.key in lexicon.OPENERS or (before.key in ("is", "was") and words[end - 1].mark)):
        return 0.0
    if cue == "or" and start - sentence_start(words, start) > _BROKEN_OFF_WORDS and not hesitated:
        return 0.0  # Two whole questions.
    if cue == "no" and not set_off:
        if lexicon.is_function_word(after.key):
            return strength + 1  # "no the", "no what": it cannot be the "no" of "no milk".
        if after.key in _NOT_AFTER_NO or (before.key in _NOT_BEFORE_NO and not hesitated) or before.mark:
            return 0.0
    begins_alike = any(word.key == after.key for word in words[max(0, start - 3) : start])
    if not (set_off or asks_again or begins_alike) and _is_ordinary(before.key, cue, after.key):
        return 0.0
    if cue in ("or", "actually", "instead", "oh", "well", "or actually") and not asks_again:
        same_kind = kind(before) == kind(after) != "word"
        return float(cue == "or actually" or (same_kind and cue == "actually") or (hesitated and cue == "instead"))
    return strength + 0.5 * (set_off + hesitated + asks_again)


def _is_ordinary(before: str, cue: str, after: str) -> bool:
    is_verb_or_adjective = before in lexicon.AUXILIARIES | lexicon.SUBJECTS or "'" in before
    is_verb_or_adjective |= before in ("to", "please", "just", "so", "very", "not", "and", "really", "a", "the", "feel")
    if cue in ("rather", "wait", "sorry", "i'm sorry", "make that", "make it", "correction", "hold on", "hang on"):
        return is_verb_or_adjective or after in ("than", "for", "until", "about", "that", "to", "i", "if")
    if cue in ("i mean", "i meant"):
        return before in ("what", "that", "if") or after in ("it", "that", "to", "by", "no")
    return cue in ("cancel that", "change that to", "never mind", "excuse me", "non", "actually wait")


def _is_question(words: list[Word], end: int) -> bool:
    start = sentence_start(words, end)
    return any(word.key in lexicon.QUESTION_WORDS for word in words[start:end])


def sentence_start(words: list[Word], end: int) -> int:
    """Where the sentence that holds the word before `end` begins, within reach."""
    earliest = max(0, end - REACH_WORDS)
    return next((at for at in range(end - 1, earliest, -1) if words[at - 1].ends_sentence), earliest)


def kind(word: Word) -> str:
    classes = {
        "question": lexicon.QUESTION_WORDS,
        "day": lexicon.WEEKDAYS | {"today", "tomorrow", "tonight"},
        "article": lexicon.ARTICLES,
        "preposition": lexicon.PREPOSITIONS,
        "auxiliary": lexicon.AUXILIARIES,
        "month": lexicon.MONTHS,
        "subject": lexicon.SUBJECTS,
    }
    stem = word.key.removesuffix("n't").partition("'")[0]
    other = "number" if lexicon.is_number(word.key) else "name" if word.text[:1].isupper() else "word"
    return next((name for name, members in classes.items() if stem in members), other)


def readings(words: list[Word], cue: Cue) -> Iterator[Reading]:
    is_set_off = cue.end > cue.start and words[cue.start - 1].mark and words[cue.end - 1].mark
    is_aside = [word.key for word in words[cue.start : cue.start + 2]] == ["i", "mean"] and cue.strength <= 2
    only_explains = is_set_off and is_aside and kind(words[cue.end]) in ("subject", "auxiliary")
    if only_explains:
        yield Reading(((cue.start, cue.start + 2),), {})
        return
    if _swaps_one_detail(words, cue):
        yield Reading(((cue.start - 1, cue.end),), {})
        return
    yield Reading((), {"keep": 1, "keep_strength": min(cue.strength, 3)})
    if is_set_off:
        yield Reading(((cue.start, cue.end),), {"cue_alone": 1})
    first, repair = sentence_start(words, cue.start), _repair(words, cue)
    is_retracted = any(word.key in ("scratch", "strike", "cancel") for word in words[cue.start : cue.end])
    for start in range(first, cue.start):
        gone = words[start : cue.start]
        if is_retracted or not _is_other_statement(gone, repair, opens=start == first):
            yield Reading(((start, cue.end),), _evidence(words[first:start], gone, repair))
    yield from _detail_alone(words, first, cue, repair)


def _swaps_one_detail(words: list[Word], cue: Cue) -> bool:
    """A lone day, month or number on each side of a clear cue leaves nothing to judge."""
    before, after = words[max(0, cue.start - 2) : cue.start], words[cue.end : cue.end + 2]
    kinds = [kind(word) for word in (*before, *after)]
    wanted = kind(after[0])
    is_lone = kinds.count(wanted) == 2 and kind(before[-1]) == wanted
    return (
        cue.strength >= 2
        and wanted in ("day", "month", "number")
        and is_lone
        and not {"day", "month", "number"} & set(kinds) - {wanted}
    )


def _repair(words: list[Word], cue: Cue) -> list[Word]:
    following = words[cue.end : cue.end + REACH_WORDS]
    return following[: next((at + 1 for at, word in enumerate(following) if word.ends_sentence), None)]


def _is_other_statement(gone: list[Word], repair: list[Word], *, opens: bool) -> bool:
    """In "I missed the call, sorry, I was driving" a new statement follows. A repair resembles what it replaces."""
    is_statement = kind(repair[0]) == "subject" and repair[0].key not in ("this", "that") and len(repair) > 2
    if not is_statement or (opens and len(gone) < _BROKEN_OFF_WORDS):
        return False
    content = {word.key for word in gone if not lexicon.is_function_word(word.key)}
    shared = content & {word.key for word in repair}
    return kind(gone[0]) != "subject" or not (shared or not content)


def _evidence(kept: list[Word], gone: list[Word], repair: list[Word]) -> dict[str, float]:
    gone_keys, repair_keys = [word.key for word in gone], [word.key for word in repair]
    near = repair_keys[: len(gone) + 2]
    asks = any(key in lexicon.QUESTION_WORDS for key in repair_keys[:2])
    lost = [test for test in (lexicon.is_number, lexicon.is_negation) if any(map(test, gone_keys))]
    return {
        "log_length": math.log(len(gone)),
        "same_word": gone_keys[0] == repair_keys[0],
        "same_kind": kind(gone[0]) == kind(repair[0]) != "word",
        "restart": asks and not kept,
        "two_questions": asks and any(word.key in lexicon.QUESTION_WORDS for word in kept),
        "echo": min(3, len(set(gone_keys) & set(near))),
        "same_ending": repair_keys[len(gone) - 1 : len(gone)] == gone_keys[-1:],
        "doubled": any(word.key in repair_keys[:2] for word in kept[-2:]),
        "loses_fact": sum(not any(map(test, repair_keys)) for test in lost),
    }


def _detail_alone(words: list[Word], first: int, cue: Cue, repair: list[Word]) -> Iterator[Reading]:
    """In "on Tuesday at five, no wait, on Wednesday" only the day is taken back, and "at five" must stay."""
    length = 2 if kind(repair[0]) == "preposition" and len(repair) > 1 else 1
    wanted = kind(repair[length - 1])
    at = next((at for at in range(cue.start - 1, first, -1) if kind(words[at]) == wanted), None)
    if wanted in ("day", "month", "number", "name") and at is not None and at < cue.start - 1:
        between = words[at + 1 : cue.start]
        if kind(between[0]) == "preposition" and not {kind(word) for word in repair[length:]} & {kind(between[-1])}:
            start = at - (kind(words[at - 1]) == "preposition")
            yield Reading(((start, at + 1), (cue.start, cue.end)), {"apart": 1, "same_kind": 1})
