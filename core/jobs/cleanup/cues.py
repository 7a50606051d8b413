"""Finding the cues with which a speaker takes words back, such as "no wait" and "sorry, I mean"."""

from dataclasses import dataclass, replace

from llmkit.core.jobs.cleanup.words import Word, phrase
from llmkit.core.language import lexicon
from llmkit.core.language.language import Cues, Grammar, Language
from llmkit.core.language.spelling import stem

REACH_WORDS = 24
"""How far from its cue a correction can reach."""
BROKEN_OFF_WORDS = 3
"""A sentence that gets no further than this was broken off."""
CLEAR_STRENGTH = 2.0
_LEAST_STRENGTH = 1.0
_RIDER_STRENGTH = 0.5
_SIGN_STRENGTH = 0.5  # For each sign in the words around a cue.


@dataclass(frozen=True)
class Cue:
    start: int
    end: int
    strength: float
    rules: Cues
    """The words of the language that the cue is from."""

    def is_set_off(self, words: list[Word]) -> bool:
        """Whether there is a mark on each side of it."""
        return self.end > self.start and bool(words[self.start - 1].mark and words[self.end - 1].mark)


def opens_with_cue(words: list[Word], language: Language) -> bool:
    """Whether a sentence may correct the one before it."""
    return _cue_at(words, 0, language).strength >= CLEAR_STRENGTH


def find_cue(words: list[Word], start: int, language: Language) -> Cue | None:
    grammar = lexicon.grammar(language)
    at = max(start, 1)
    while at < len(words):
        cue = _cue_at(words, at, language)
        if cue.end < len(words):
            strength = _strength_in_context(words, cue, grammar)
            if strength >= _LEAST_STRENGTH:
                return replace(cue, strength=strength)
        at = max(cue.end, at + 1)
    return None


def sentence_start(words: list[Word], end: int) -> int:
    """Where the sentence that holds the word before `end` begins, within reach."""
    earliest = max(0, end - REACH_WORDS)
    for at in range(end - 1, earliest, -1):
        if words[at - 1].ends_sentence:
            return at
    return earliest


def kind(word: Word, grammar: Grammar) -> str:
    """Its class, or "word" if it has none. A repair tends to be of the same kind as what it replaces."""
    classes = {
        "question": grammar.question_words,
        "day": grammar.days,
        "article": grammar.articles,
        "preposition": grammar.prepositions,
        "auxiliary": grammar.auxiliaries,
        "month": grammar.months,
        "subject": grammar.subjects,
    }
    key = word.key
    for ending in grammar.negation_endings:
        key = key.removesuffix(ending)
    for name, members in classes.items():
        if stem(key) in members:
            return name
    if grammar.is_number(word.key):
        return "number"
    return "name" if word.text[:1].isupper() else "word"


def are_alike(one: Word, other: Word, grammar: Grammar) -> bool:
    return kind(one, grammar) == kind(other, grammar) != "word"


def _cue_at(words: list[Word], start: int, language: Language) -> Cue:
    """The run of cue phrases that begins at `start`, which may be empty."""
    own, borrowed = language.cues, lexicon.fallback().cues
    sources = (own,) if own is borrowed else (own, borrowed)
    phrases: list[Cue] = []
    end = start
    while found := _phrase_at(words, end, sources, follows_cue=bool(phrases)):
        phrases.append(found)
        end = found.end
    if len(phrases) > 1 and _begins_repair(words, start, phrases[-1]):
        end = phrases.pop().start
    is_borrowed = bool(phrases) and all(found.rules is borrowed for found in phrases)
    return Cue(start, end, sum(found.strength for found in phrases), borrowed if is_borrowed else own)


def _phrase_at(words: list[Word], start: int, sources: tuple[Cues, ...], *, follows_cue: bool) -> Cue | None:
    """The longest cue phrase that begins at `start`."""
    furthest = min(len(words), start + max(rules.most_words for rules in sources))
    for end in range(furthest, start, -1):
        said = phrase(words[start:end])
        for rules in sources:
            if said in rules.strengths:
                return Cue(start, end, rules.strengths[said], rules)
            if follows_cue and said in rules.riders:
                return Cue(start, end, _RIDER_STRENGTH, rules)
    return None


def _begins_repair(words: list[Word], cue_start: int, last: Cue) -> bool:
    """In "with sugar, sorry, no sugar", the "no" is part of the repair and not of the cue."""
    negative = last.rules.negative
    if phrase(words[last.start : last.end]) not in negative or last.end == len(words) or words[last.end - 1].mark:
        return False
    return words[last.start - 1].key not in negative and words[last.end].key == words[cue_start - 1].key


def _strength_in_context(words: list[Word], cue: Cue, grammar: Grammar) -> float:
    """Zero where the cue is ordinary speech, as it usually is: "no milk", "would rather", "wait for"."""
    rules, said = cue.rules, phrase(words[cue.start : cue.end])
    before, after = words[cue.start - 1], words[cue.end]
    asks_again = after.key in grammar.question_words and _is_question(words, cue.start, grammar)
    hesitated = any(word.hesitated for word in words[cue.start : cue.end + 1])
    if not said:  # A filler alone is a cue where a question begins anew after it.
        return _LEAST_STRENGTH if asks_again and hesitated and not before.mark else 0.0
    if before.key in rules.reporting or words[cue.start].is_set_apart:
        return 0.0
    if before.ends_sentence and cue.strength < CLEAR_STRENGTH:
        return 0.0
    set_off = cue.is_set_off(words)
    if said in rules.negative:
        if before.key in grammar.openers or (before.key in rules.before_answer and words[cue.end - 1].mark):
            return 0.0
        if not set_off and grammar.is_function_word(after.key):
            return cue.strength + 1  # In "no the" and "no what" there is no noun to negate.
        if not set_off and _negates_noun(before, after, rules, grammar, hesitated=hesitated):
            return 0.0
    if said in rules.alternative and not hesitated and cue.start - sentence_start(words, cue.start) > BROKEN_OFF_WORDS:
        return 0.0
    begins_alike = any(word.key == after.key for word in words[max(0, cue.start - 3) : cue.start])
    if not (set_off or asks_again or begins_alike) and _is_ordinary(before.key, said, after.key, rules, grammar):
        return 0.0
    if said in rules.hedges and not asks_again:
        counts = (
            said in rules.hedges_enough_alone
            or (said in rules.hedges_between_like_words and are_alike(before, after, grammar))
            or (said in rules.hedges_beside_filler and hesitated)
        )
        return _LEAST_STRENGTH if counts else 0.0
    return cue.strength + _SIGN_STRENGTH * sum([set_off, hesitated, asks_again])


def _negates_noun(before: Word, after: Word, rules: Cues, grammar: Grammar, *, hesitated: bool) -> bool:
    if before.mark or after.key in rules.ordinary_after_negative:
        return True
    take_a_noun = (grammar.auxiliaries, grammar.prepositions, grammar.conjunctions, rules.ordinary_before_negative)
    return not hesitated and any(before.key in words for words in take_a_noun)


def _is_ordinary(before: str, said: str, after: str, rules: Cues, grammar: Grammar) -> bool:
    if said in rules.verbal:
        follows_subject = before in grammar.subjects or before in grammar.auxiliaries or "'" in before
        return follows_subject or before in rules.ordinary_before_verbal or after in rules.ordinary_after_verbal
    if said in rules.explaining:
        return before in rules.ordinary_before_explaining or after in rules.ordinary_after_explaining
    return said in rules.need_pauses


def _is_question(words: list[Word], end: int, grammar: Grammar) -> bool:
    return any(word.key in grammar.question_words for word in words[sentence_start(words, end) : end])
