"""Taking words out of a sentence, and mending the punctuation around the hole."""

from llmkit.core.jobs.cleanup.words import MARKS, Reason, Word
from llmkit.core.language import lexicon
from llmkit.core.language.language import Grammar, Language
from llmkit.core.language.spelling import stem

_PAIRS = dict(zip("\"'“‘([«「『（*_~", "\"'”’)]»」』）*_~", strict=True))


def drop(words: list[Word], start: int, end: int, reason: Reason, language: Language) -> None:
    """Remove `words[start:end]` from the list, and mark them as dropped."""
    gone = words[start:end]
    del words[start:end]
    for word in gone:
        word.dropped = reason
    before = words[start - 1] if start else None
    after = words[start] if start < len(words) else None
    opens = not before or before.ends_sentence
    ends = gone[-1].ends_sentence and reason != "correction"
    if before and not opens:
        was_between_commas = reason == "filler" and before.mark == gone[-1].mark == ","
        before.paused = before.paused or was_between_commas
        if ends or not after:
            before.set_mark(gone[-1].mark if gone[-1].ends_sentence else "")
        elif was_between_commas and not needs_comma(words, start, lexicon.grammar(language)):
            before.set_mark("")
    if before and gone[-1].ends_line:
        before.ends_line = True
    if after:
        after.chance_opens = max(after.chance_opens, gone[0].chance_opens)
        after.hesitated = reason == "filler" or gone[0].hesitated
        if opens and gone[0].text[:1].isupper():
            after.capitalise()
    _keep_brackets(gone, before, after)


def needs_comma(words: list[Word], at: int, grammar: Grammar) -> bool:
    """Whether a comma before `words[at]`, where the speaker paused, belongs to the sentence as well."""
    before, after = words[at - 1], words[at]
    if (at == 1 or words[at - 2].ends_sentence) and before.key in grammar.first_words_with_comma:
        return True
    if before.key in grammar.openers or (grammar.is_number(before.key) and grammar.is_number(after.key)):
        return True
    if before.key in grammar.never_before_comma:
        return False
    if grammar.is_function_word(before.key) and before.key not in grammar.clause_ends:
        return False
    if stem(after.key) in grammar.clause_starts:
        return True
    in_list = after.mark == "," or any(word.key in grammar.list_links for word in words[at + 1 : at + 3])
    is_alike = before.text[:1].isupper() == after.text[:1].isupper() and not before.key.endswith(grammar.verb_endings)
    return not grammar.is_function_word(after.key) and is_alike and (in_list or after.text[:1].isupper())


def _keep_brackets(gone: list[Word], before: Word | None, after: Word | None) -> None:
    """A quote or bracket that opened or closed on a dropped word still has its partner elsewhere."""
    opened: list[str] = []
    for word in gone:
        opened += word.lead
        for closer in word.trail.replace(" ", ""):
            if opened and _PAIRS.get(opened[-1]) == closer:
                opened.pop()
            elif before and closer not in MARKS:
                before.trail += closer
    if after:
        after.lead = "".join(opened) + after.lead
