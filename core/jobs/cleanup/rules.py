"""What can be taken out without judgement: fillers, stutters and false starts that hold no content."""

import re

from llmkit.core.inputs.layout import Block
from llmkit.core.jobs.cleanup.dropping import drop
from llmkit.core.jobs.cleanup.words import Passage, Word
from llmkit.core.language import lexicon

_LONGEST_REPEAT = 6
_ASIDES = (["you", "know"], ["like"])
_DANGLING = lexicon.ARTICLES | {"of", "to", "for", "with", "from", "at", "into", "as", "than"}
_SPEAKERS = {"i", "we"}
_EMPHATIC = lexicon.OPENERS | set(
    "very really much many far long big little tiny huge bad good great old way too ever more pretty please sorry "
    "bye blah knock night chop hush hear now come wait quick slowly again yum tut win cha can choo beep".split()
)
_CHAIN_LINKS = {"and", "or", "by", "after", "to", "upon", "on"}
# A clause can end in one of these and the next begin with it: "I like it, it works", "log in in the morning".
_MEANT_TWICE = {"it", "you", "that", "this", "there", "is", "was", "in", "on", "by", "about", "over", "through", "her"}
_MEANT_TWICE |= {"do", "had", "have", "so", "before", "after", "these", "those", "his", "some", "may", "then"}


def tidied(text: str) -> str:
    """One sentence on one line, without its fillers and stutters."""
    passage = Passage(text, Block([(0, len(text))]))
    words = list(passage.words)
    language = lexicon.language(word.key for word in words)
    drop_fillers(words, language)
    drop_stutters(words, language)
    return " ".join(passage.render().split())


def drop_fillers(words: list[Word], language: str) -> None:
    at = 0
    while at < len(words):
        if _is_filler(words[at], language):
            drop(words, at, at + 1, "filler")
        elif language == "en" and (length := _aside_length(words, at)):
            drop(words, at, at + length, "filler")
        else:
            at += 1


def drop_stutters(words: list[Word], language: str) -> None:
    at = 0
    while at < len(words):
        if length := _repeat_length(words, at, language):
            drop(words, at, at + length, "repeat")
        elif length := _false_start_length(words, at, language):
            drop(words, at, at + length, "false_start")
        else:
            at += 1
            continue
        at = max(0, at - _LONGEST_REPEAT)  # "we we can, we can" shows its longer repeat only now.


def _is_filler(word: Word, language: str) -> bool:
    is_quoted = word.lead[-1:] in tuple("\"'“‘") and any(quote in word.trail for quote in "\"'”’")
    is_acronym = word.text.isupper() and word.key in ("er", "um", "ah", "eh", "hm")
    return lexicon.is_filler(word.key, language) and not is_quoted and not is_acronym


def _aside_length(words: list[Word], at: int) -> int:
    """A "you know" or "like" that commas set off, or an "I mean" that opens a sentence."""
    opens = not at or words[at - 1].ends_sentence
    if opens or words[at - 1].mark == "," or words[at].hesitated or words[at - 1].key in ("and", "but", "so"):
        # Before a new clause it only explains. Before anything else it may correct the last sentence.
        explains = opens and (not at or any(lexicon.is_function_word(word.key) for word in words[at + 2 : at + 3]))
        for aside in (*_ASIDES, *[["i", "mean"]] * explains):
            found = words[at : at + len(aside)]
            if [word.key for word in found] == aside and found[-1].mark == ",":
                return len(aside)
    return 0


def _repeat_length(words: list[Word], at: int, language: str) -> int:
    for length in range(1, min(_LONGEST_REPEAT, (len(words) - at) // 2) + 1):
        if not words[at + length].key.startswith(words[at].key):
            continue
        first, second = words[at : at + length], words[at + length : at + 2 * length]
        keys, again = [word.key for word in first], [word.key for word in second]
        if keys not in (again, [*again[:-1], again[-1].partition("'")[0]]):
            continue
        if any(word.ends_sentence or word.mark in (":", ";") or not word.is_plain for word in first) or second[0].lead:
            continue
        if length == 1 and _is_stutter(words, at, language):
            return 1
        is_chain = keys[-1] in _CHAIN_LINKS and [w.key for w in words[at + 2 * length :][:1]] == keys[:1]
        is_chain = is_chain or (keys[0] in _CHAIN_LINKS and at > 0 and words[at - 1].key == keys[-1])
        common = lexicon.NEVER_DOUBLED.get(language, frozenset())
        has_glue = any(key in common or (language == "en" and lexicon.is_function_word(key)) for key in keys)
        has_glue = has_glue or (
            first[-1].mark == "," and all(word.text.islower() for word in second) and keys[0] not in _EMPHATIC
        )
        if length > 1 and has_glue and not is_chain and not any(map(lexicon.is_number, keys)):
            return length
    return 0


def _is_stutter(words: list[Word], at: int, language: str) -> bool:
    word, again = words[at : at + 2]
    opens_clause = not at or bool(words[at - 1].mark) or words[at - 1].key in lexicon.CONJUNCTIONS
    if not opens_clause and word.text[0].isupper() and word.key.partition("'")[0] != "i":
        return False  # "Plan A a week ago", "ask Will, will you".
    if word.key in lexicon.NEVER_DOUBLED.get(language, ()):
        return True
    if language != "en":
        return False
    if not lexicon.is_function_word(word.key):
        is_meant = (
            word.key in _EMPHATIC or len(word.key) < 3 or lexicon.is_number(word.key) or lexicon.is_negation(word.key)
        )
        is_broken_off = again.hesitated or again.key != word.key or (not word.mark and again.text.islower())
        return is_broken_off and not is_meant
    thrice = [third.key for third in words[at + 2 : at + 3]] == [word.key]
    if word.key not in _MEANT_TWICE or thrice or again.hesitated or word.mark in ("-", "—"):
        return True
    if word.mark == "," and word.key in ("that", "is", "was"):
        return not any(third.key in lexicon.AUXILIARIES for third in words[at + 2 : at + 3]) or opens_clause
    if word.key in ("it", "you", "this", "that", "there", "these", "those", "her", "his"):
        return opens_clause or (at > 0 and words[at - 1].key in ("think", "guess", "know") and word.mark == ",")
    if word.key in ("is", "was"):
        return not any(earlier.key in ("what", "all", "who") for earlier in words[max(0, at - 5) : at])
    return word.mark == "," and word.key != "do"


def _is_abandoned(words: list[Word], at: int) -> bool:
    """An article or a subject that the speaker pauses on, and then says anew or leaves behind."""
    word, following = words[at], words[at + 1 : at + 6]
    if not following or not (word.mark == "," or (not word.mark and following[0].hesitated)) or word.text == "A":
        return False
    stems = [other.key.partition("'")[0] for other in following]
    if word.key in ("a", "an", "the"):
        return stems[0] in lexicon.ARTICLES | {"another", "one", "this", "that"} or (
            word.mark == "," and word.key in stems[:3]
        )
    is_restarted = stems[0] in _SPEAKERS or (
        word.mark == "," and word.key in stems and lexicon.is_function_word(stems[0])
    )
    return word.key in _SPEAKERS and is_restarted and (not at or words[at - 1].key not in ("and", "or", "than"))


def _false_start_length(words: list[Word], at: int, language: str) -> int:
    """A broken word before its whole, or a few grammatical words that break off and begin again."""
    word = words[at]
    if at + 1 < len(words) and words[at + 1].key.startswith(word.key) and word.key.isalpha():
        is_broken = re.fullmatch("-+|—|–", word.trail.rstrip(",")) and word.key not in lexicon.OPENERS
        if is_broken or (language == "en" and word.key in ("th", "wh")):
            return 1
    if language == "en" and _is_abandoned(words, at):
        return 1
    for length in (2, 3) if language == "en" else ():
        if at + length < len(words) and words[at + length].key == word.key:
            *first, last = words[at : at + length]
            if all(lexicon.is_function_word(w.key) for w in (*first, last)) and not any(w.mark for w in first):
                paused = last.mark == "," or (words[at + length].hesitated and not last.ends_sentence)
                if last.mark in ("-", "--", "—") or (paused and last.key in _DANGLING and last.text.islower()):
                    return length
    return 0
