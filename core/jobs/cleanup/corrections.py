"""Resolving what a speaker took back, with or without a cue. Where two readings are close, the model has its say."""

from collections.abc import Iterator
from dataclasses import dataclass

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.cleanup import rules, trust
from llmkit.core.jobs.cleanup.breaks import break_at
from llmkit.core.jobs.cleanup.cues import (
    CLEAR_STRENGTH,
    Cue,
    cue_at,
    is_spoken_cue,
    kind,
    opens_with_cue,
    sentence_start,
)
from llmkit.core.jobs.cleanup.deletion import drop
from llmkit.core.jobs.cleanup.doubts import WORDS_AFTER, WORDS_BEFORE, is_slip
from llmkit.core.jobs.cleanup.fillers import only_explains
from llmkit.core.jobs.cleanup.repairs import DETAILS, KEEP, Reading, can_stand_in, lost_words, readings, repair_of
from llmkit.core.jobs.cleanup.retractions import is_retraction, retractions
from llmkit.core.jobs.cleanup.words import Word, phrase_length, replace
from llmkit.core.jobs.job import Steps
from llmkit.core.language import lexicon
from llmkit.core.language.language import Grammar, Language

_MOST_READINGS = 5
# In log-odds. A reading this far behind is not worth the model's time.
_HOPELESS, _HOPELESS_WITHOUT_CUE = 3.5, 2.0
_BEYOND_DOUBT = 4.0  # Keeping every word stays a choice for longer.
# What is added to the log-odds of keeping words that no cue takes back. Where a transcript has every "uh", it has every
# restart too. Where it has none, someone may have edited it.
_CAUTION, _CAUTION_IF_VERBATIM = 0.5, -1.5
_VERBATIM_HESITATIONS, _VERBATIM_SHARE = 2, 0.02
_WORDS_BEFORE, _WORDS_AFTER = 6, 5  # Further from the break, the model only copies, and the readings score alike.
_OPENING_WORDS = 8


def sentence_groups(words: list[Word], language: Language) -> Iterator[list[Word]]:
    """Each sentence, with those after it that may correct it."""
    start, cue_end = 0, 0
    for at in range(1, len(words)):
        if not words[at - 1].ends_sentence or at <= cue_end:
            continue
        if opens_with_cue(words[at : at + _OPENING_WORDS], language):
            cue_end = cue_at(words, at, language).end
        else:
            yield words[start:at]
            start = at
    if words:
        yield words[start:]


def is_verbatim(words: list[Word]) -> bool:
    return sum(word.hesitated for word in words) >= max(_VERBATIM_HESITATIONS, _VERBATIM_SHARE * len(words))


@dataclass(frozen=True)
class Corrector:
    engine: Engine
    verbatim: bool
    is_edited: bool

    def correct(self, words: list[Word], language: Language) -> Steps[list[Word]]:
        """`words` are one of the `sentence_groups`."""
        grammar, at = lexicon.grammar(language), 1
        rules.drop_stutters(words, language)
        while at < len(words):
            if words[at].is_meant or (
                self.is_edited and not is_spoken_cue(words, cue_at(words, at, language), grammar)
            ):
                at += 1
                continue
            cue, possible = _possible_readings(words, at, language)
            if length := _explaining_length(words, cue, grammar):
                drop(words, at, at + length, "filler", language)
                continue
            if not cue.strength:
                possible[KEEP] += _CAUTION_IF_VERBATIM if self.verbatim else _CAUTION
            reading = max(possible, key=lambda each: possible[each])
            if _needs_the_model(words, cue, reading, grammar, verbatim=self.verbatim):
                reading = yield from self._best_reading(words, cue, possible)
            if reading == KEEP or (yield from self._is_meant(words, cue, reading, grammar)):
                at = cue.end + 1 if cue.strength else at + 1
            else:
                apply(words, cue, reading, language)
                at = reading.start + 1
        rules.drop_stutters(words, language)
        return words

    def _best_reading(self, words: list[Word], cue: Cue, possible: dict[Reading, float]) -> Steps[Reading]:
        ranked = sorted(possible, key=lambda reading: -possible[reading])[:_MOST_READINGS]
        least = possible[ranked[0]] - (_HOPELESS if cue.strength else _HOPELESS_WITHOUT_CUE)
        close = [reading for reading in ranked if possible[reading] > least]
        if KEEP not in close and cue.strength < CLEAR_STRENGTH and possible[KEEP] > possible[ranked[0]] - _BEYOND_DOUBT:
            close.append(KEEP)
        if len(close) == 1:
            return close[0]
        logprobs = yield from model_logprobs(words, cue, close)
        priors = [possible[reading] for reading in close]
        return close[trust.best(self.engine, priors, logprobs, has_cue=bool(cue.strength))]

    def _is_meant(self, words: list[Word], cue: Cue, reading: Reading, grammar: Grammar) -> Steps[bool]:
        """Where nothing but these words shows a slip, the model must see one too."""
        first, last = max(0, reading.start - WORDS_BEFORE), cue.end + reading.moved + WORDS_AFTER
        is_shown = (
            self.verbatim or is_spoken_cue(words, cue, grammar) or any(word.hesitated for word in words[first:last])
        )
        if (is_shown or words[cue.start].is_bare) and not self.is_edited:
            return False
        left = reading.result(words, cue, first, last)
        return not (yield from is_slip(self.engine, words[first:last], left))


def _possible_readings(words: list[Word], at: int, language: Language) -> tuple[Cue, dict[Reading, float]]:
    grammar, cue = lexicon.grammar(language), cue_at(words, at, language)
    if cue.strength and is_retraction(words, cue, grammar):
        return cue, retractions(words, cue, grammar)
    if not (found := break_at(words, cue, language)):
        return Cue(at, at, 0, cue.rules), {KEEP: 0}
    if not found.denied and _swaps_one_detail(words, found, grammar):
        return found, {Reading(at - 1, at): 0}
    if not (cuts := list(readings(words, found, grammar))):
        return found, {KEEP: 0}
    from llmkit.core.jobs.cleanup.evidence import priors  # It needs numpy, which clean text does not.

    return found, dict(zip([KEEP, *cuts], priors(words, found, [KEEP, *cuts], grammar).tolist(), strict=True))


def _needs_the_model(words: list[Word], cue: Cue, likeliest: Reading, grammar: Grammar, *, verbatim: bool) -> bool:
    """Without a cue it may only veto a removal, except in a punctuated verbatim transcript, where it finds more."""
    is_bare = words[cue.start].is_bare
    if cue.strength or (verbatim and not is_bare):
        return True
    if likeliest == KEEP:
        return False
    # Bare text has no pauses to go by and many breaks to judge, so there it is asked only if content would be lost.
    return not is_bare or bool(lost_words(words[likeliest.start : likeliest.end], repair_of(words, cue), grammar))


def _explaining_length(words: list[Word], cue: Cue, grammar: Grammar) -> int:
    """The length of a cue that only leads to an explanation, as in "it is late, I mean, it is nearly midnight"."""
    if not cue.is_set_off(words) or cue.strength > CLEAR_STRENGTH or not only_explains(words, cue.end, grammar):
        return 0
    if kind(words[cue.end], grammar) == "question":
        return 0
    return phrase_length(words, cue.start, cue.rules.explaining)


def _swaps_one_detail(words: list[Word], cue: Cue, grammar: Grammar) -> bool:
    """A lone day, month or number on each side of a clear cue leaves nothing to judge."""
    before = [kind(word, grammar) for word in words[max(0, cue.start - 2) : cue.start]]
    after = [kind(word, grammar) for word in words[cue.end : cue.end + 2]]
    if cue.strength < CLEAR_STRENGTH or before[-1] != after[0] or after[0] not in DETAILS - {"name"}:
        return False
    is_lone = DETAILS.isdisjoint(after[1:]) and before[:-1] != before[-1:] and "auxiliary" not in after
    return is_lone and can_stand_in(words, cue, Reading(cue.start - 1, cue.start), grammar)


def model_logprobs(words: list[Word], cue: Cue, close: list[Reading]) -> Steps[list[float]]:
    """How likely the model finds each as what was meant."""
    earliest = min(reading.start for reading in close if reading != KEEP)
    first = max(min(sentence_start(words, cue.start), earliest), earliest - _WORDS_BEFORE)
    last = cue.end + max(_WORDS_AFTER, *(reading.moved for reading in close))

    def written(reading: Reading) -> str:
        kept = reading.result(words, cue, first, last)
        moved = words[cue.end : cue.end + reading.moved]
        marks = ["" if word in moved else word.mark for word in kept]
        if reading.moved:
            marks[kept.index(words[cue.start - 1])] = moved[-1].mark
        text = " ".join(word.text[:40] + mark for word, mark in zip(kept, marks, strict=True))
        return text[:1].upper() + text[1:] if words[first].text[:1].isupper() else text

    return (yield from trust.meant_logprobs(written(KEEP), list(map(written, close))))


def apply(words: list[Word], cue: Cue, reading: Reading, language: Language) -> None:
    grammar = lexicon.grammar(language)
    repair, before = repair_of(words, cue), words[cue.start - 1]
    if cue.tail:
        end = cue.end + len(repair)
        mark = words[end + cue.tail - 1].mark
        drop(words, end, end + cue.tail, "correction", language)
        repair[-1].set_mark(mark)
    if repair and words[cue.end - 1].ends_sentence:
        _match_case(repair[0], words[reading.start], grammar)
    if reading.moved:
        moved = repair[: reading.moved]
        text = " ".join(word.text + word.mark for word in moved[:-1]) + f" {moved[-1].text}"
        mark = before.mark if before.ends_sentence else moved[-1].mark
        drop(words, cue.start, cue.end + reading.moved, "correction", language)
        before.set_mark(mark)
        replace(words, reading.start, reading.end, text.strip(), "correction")
        return
    is_part = reading.start > 0 and not words[reading.start - 1].ends_sentence
    if is_part and repair and before.ends_sentence and repair[-1].mark == ".":
        repair[-1].set_mark(before.mark)  # A question that is corrected stays a question.
    start = reading.start
    if is_part and not repair and kind(words[start - 1], grammar) == "conjunction":
        start -= 1
    drop(words, start, cue.end, "correction" if cue.end > cue.start else "false_start", language)


def _match_case(word: Word, replaced: Word, grammar: Grammar) -> None:
    """A repair that began a sentence of its own loses the capital that it had for that."""
    has_own_capital = kind(word, grammar) in ("day", "month") or word.key.partition("'")[0] in grammar.capital_pronouns
    if replaced.text.islower() and word.is_plain and not word.is_fixed and not has_own_capital:
        word.text = word.text[0].lower() + word.text[1:]
