"""The ways to read a break in speech. A correction is the words taken back, perhaps a cue, and the repair after it.

The rules here propose readings and guard against the harmful ones. Which is right is for `evidence` and the model.
"""

from collections.abc import Iterator
from typing import NamedTuple

from llmkit.core.jobs.cleanup.cues import BROKEN_OFF_WORDS, REACH_WORDS, Cue, kind, sentence_start
from llmkit.core.jobs.cleanup.stutters import is_spelled
from llmkit.core.jobs.cleanup.words import Word
from llmkit.core.language.language import Grammar
from llmkit.core.language.spelling import stem

DETAILS = frozenset({"day", "month", "number", "name"})
_LONGEST_RESTART, _LONGEST_SWAPPED, _LONGEST_MOVED = 10, 4, 5
_MOST_LOST_WORDS = 2
_ECHO_WORDS = 8
_DANGLING = frozenset({"article", "preposition", "auxiliary", "subject", "conjunction", "question"})


class Reading(NamedTuple):
    """The words from `start` to `end` are taken back, and the cue goes with them."""

    start: int
    end: int
    moved: int = 0
    """How many words of the repair take their place, where that is not just before the cue."""

    def result(self, words: list[Word], cue: Cue, first: int, last: int) -> list[Word]:
        """What becomes of `words[first:last]`."""
        if self == KEEP:
            return words[first:last]
        end = cue.end + len(repair_of(words, cue))
        after = [*words[cue.end + self.moved : min(end, last)], *words[end + cue.tail : last]]
        return [
            *words[first : self.start],
            *words[cue.end : cue.end + self.moved],
            *words[self.end : cue.start],
            *after,
        ]


KEEP = Reading(0, 0)


def readings(words: list[Word], cue: Cue, grammar: Grammar) -> Iterator[Reading]:
    """Besides `KEEP`."""
    for reading in _readings(words, cue, grammar):
        is_denied = not cue.denied or cue.denied[-1] in (word.key for word in words[reading.start : reading.end])
        is_free = not any(word.is_meant for word in words[reading.start : reading.end])
        if is_denied and is_free and can_stand_in(words, cue, reading, grammar):
            yield reading


def can_stand_in(words: list[Word], cue: Cue, reading: Reading, grammar: Grammar) -> bool:
    """Whether the repair fits where the words stood. In "I'm free on Monday. Sorry, Friday is full." it does not."""
    gone, repair = words[reading.start : reading.end], repair_of(words, cue)[: reading.moved or None]
    if cue.strength and _loses_unit(gone, repair, grammar):
        return False
    is_whole = reading.start == sentence_start(words, cue.start) and not reading.moved
    if not words[cue.start - 1].ends_sentence:
        return True
    if is_whole:  # A finished sentence goes only for one that is like it, or for another question.
        asks_anew = gone[-1].mark == repair[-1].mark == "?"
        return asks_anew or gone[0].key == repair[0].key or 2 * len(lost_words(gone, repair, grammar)) < len(gone) - 1
    # The sentence was complete, so only a phrase like the one taken back can go into it, and no clause.
    phrase = repair[: len(gone)]
    for word in repair[len(gone) :]:
        if phrase[-1].mark or kind(word, grammar) in ("preposition", "conjunction"):
            break
        phrase.append(word)
    if _has_verb(phrase, grammar) and not _has_verb(gone, grammar):
        return False
    if kind(gone[-1], grammar) in ("day", "month") and kind(phrase[-1], grammar) == "word":
        return phrase[-1].key in grammar.parts_of_day
    return len(phrase) <= len(gone) + 2


def _loses_unit(gone: list[Word], repair: list[Word], grammar: Grammar) -> bool:
    """Whether a bare number would take the place of one with its unit: "two hours, no wait, three"."""
    last = gone[-1]
    has_unit = len(gone) > 1 and grammar.is_number(gone[-2].key) and not gone[-2].mark and kind(last, grammar) == "word"
    return has_unit and not grammar.is_function_word(last.key) and bool(_bare_number_length(repair, grammar))


def _bare_number_length(repair: list[Word], grammar: Grammar) -> int:
    """Of the number that the repair begins with, perhaps after a preposition. It is 0 if a unit may follow."""
    end = start = int(kind(repair[0], grammar) == "preposition")
    while end < len(repair) and grammar.is_number(repair[end].key) and not (end > start and repair[end - 1].mark):
        end += 1
    is_last = end == len(repair) or repair[end - 1].mark or grammar.is_function_word(repair[end].key)
    return end if start < end <= _LONGEST_MOVED and is_last else 0


def _has_verb(words: list[Word], grammar: Grammar) -> bool:
    """As far as word classes can tell."""
    is_contracted = bool(words) and "'" in words[0].key and len(words) > 1
    return is_contracted or any(kind(word, grammar) == "auxiliary" for word in words)


def _readings(words: list[Word], cue: Cue, grammar: Grammar) -> Iterator[Reading]:
    first, repair = sentence_start(words, cue.start), repair_of(words, cue)
    for start in range(first, cue.start):
        if not _splits_a_whole(words, start, grammar) and _may_go(words, start, cue, repair, grammar):
            yield Reading(start, cue.start)
    if cue.strength or (cue.end > cue.start and is_question(words, cue.start, grammar)):
        yield from _swaps(words, first, cue, repair, grammar)


def repair_of(words: list[Word], cue: Cue) -> list[Word]:
    """The words after the cue, to the end of their sentence or to the cue's tail."""
    following = words[cue.end : cue.end + REACH_WORDS]
    length = next((at for at, word in enumerate(following, 1) if word.ends_sentence), len(following))
    return following[: length - cue.tail]


def is_question(words: list[Word], end: int, grammar: Grammar) -> bool:
    """Whether the sentence that `end` is in has a question word among its first, or anywhere before a question mark."""
    first = sentence_start(words, end)
    last = first + 2 if words[-1].mark != "?" else end + REACH_WORDS
    return any(kind(word, grammar) == "question" for word in words[first:last])


def lost_words(gone: list[Word], repair: list[Word], grammar: Grammar) -> list[Word]:
    """The content words that are not said again. A word that broke off is no content."""
    again = [word.key for word in repair[: len(gone) + _ECHO_WORDS]]
    content = (word for word in gone if not grammar.is_function_word(word.key) and not word.trail.startswith("-"))
    return [word for word in content if word.key not in grammar.openers and word.key not in again]


def _splits_a_whole(words: list[Word], at: int, grammar: Grammar) -> bool:
    """Half of a number is another number."""
    if not 0 < at < len(words) or words[at - 1].mark:
        return False
    before = at - 2 if words[at - 1].key in grammar.number_links and at > 1 else at - 1
    after = at + 1 if words[at].key in grammar.number_links and at + 1 < len(words) else at
    return grammar.is_number(words[before].key) and grammar.is_number(words[after].key)


def _may_go(words: list[Word], start: int, cue: Cue, repair: list[Word], grammar: Grammar) -> bool:
    gone = words[start : cue.start]
    if cue.strength:
        opens = start == sentence_start(words, cue.start)
        asks_anew = repair[-1].mark == "?" and is_question(words, cue.start, grammar)
        return asks_anew or not _is_other_statement(gone, repair, grammar, opens=opens)
    if any(word.is_fixed or word.is_set_apart for word in (*gone, repair[0])) or is_spelled(words, cue.start - 1):
        return False
    is_said_twice = [word.key for word in gone] == [word.key for word in repair[: len(gone)]]
    if is_said_twice and any(grammar.is_number(word.key) or word.key in grammar.fractions for word in gone):
        return False  # "Two two", and "a third, a third, a third".
    lost = lost_words(gone, repair, grammar)
    asks = is_question(words, cue.start, grammar)
    hesitates = cue.end > cue.start or repair[0].hesitated or "-" in gone[-1].mark
    if any(grammar.is_number(word.key) for word in gone) and not (hesitates or gone[-1].mark):
        return False  # "Two hundred to two hundred and fifty" only looks like a fresh start.
    begins_anew = kind(gone[0], grammar) == "question" or (hesitates and start == sentence_start(words, cue.start))
    if asks and begins_anew and "question" in (kind(word, grammar) for word in repair[:3]):
        return True
    if len(gone) > _LONGEST_RESTART or len(lost) > _MOST_LOST_WORDS * (1 + asks):
        return False
    if asks and hesitates and not any(word.key in grammar.list_links for word in repair[:4]):
        return True
    # Without a cue, "to Ann, to Bo" is a list, and a number or a "not" is too much to risk.
    if any(kind(word, grammar) in DETAILS or grammar.is_negation(word.key) for word in lost):
        return False
    dangles = kind(gone[-1], grammar) in _DANGLING and gone[-1].key not in grammar.clause_ends
    if dangles or gone[-1].trail.startswith("-"):
        return True
    # In "I bought milk, milk is cheap" both are meant.
    return not lost and (len(gone) > 1 or hesitates or start == sentence_start(words, cue.start))


def _is_other_statement(gone: list[Word], repair: list[Word], grammar: Grammar, *, opens: bool) -> bool:
    """In "I missed the call, sorry, I was driving" a new statement follows. A repair resembles what it replaces."""
    has_subject = kind(repair[0], grammar) == "subject" and repair[0].key not in grammar.demonstratives
    if not has_subject or len(repair) <= 2 or (opens and len(gone) < BROKEN_OFF_WORDS):
        return False
    if opens and kind(gone[0], grammar) == "question":
        return False
    if kind(gone[0], grammar) != "subject":
        return True
    content = {word.key for word in gone if not grammar.is_function_word(word.key)}
    return bool(content) and content.isdisjoint(word.key for word in repair)


def _swaps(words: list[Word], first: int, cue: Cue, repair: list[Word], grammar: Grammar) -> Iterator[Reading]:
    """In "on Tuesday at five, no wait, Wednesday" only the day is taken back, and "at five" must stay."""
    for moved in _movable_lengths(repair, grammar):
        for start in range(first, cue.start - 1):
            for end in range(start + 1, min(start + _LONGEST_SWAPPED + 1, cue.start)):
                is_whole = not (_splits_a_whole(words, start, grammar) or _splits_a_whole(words, end, grammar))
                is_other = [word.key for word in words[start:end]] != [word.key for word in repair[:moved]]
                if is_whole and is_other and abs(end - start - moved) <= 2:
                    yield Reading(start, end, moved)


def _movable_lengths(repair: list[Word], grammar: Grammar) -> set[int]:
    """A short repair that is the rest of its sentence, or a detail at its start where no mark shows where it ends."""
    lengths = {len(repair)} if len(repair) <= _LONGEST_MOVED and stem(repair[0].key) not in grammar.subjects else set()
    lengths.update([at for at, word in enumerate(repair[: _LONGEST_MOVED - 2], 1) if word.mark == ","][:1])
    kinds = [kind(word, grammar) for word in repair[: _LONGEST_MOVED + 1]]
    start = int(kinds[0] == "preposition" and len(kinds) > 1)
    end = next((at for at in range(start, len(kinds)) if kinds[at] != kinds[start]), None)
    if kinds[start] in DETAILS and end and (repair[end].is_bare or repair[end - 1].mark):
        lengths.add(end)
    return (lengths | {_bare_number_length(repair, grammar)}) - {0}
