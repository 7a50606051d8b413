"""Restoring punctuation and capitals, in the sentences that lack them. What is there already stays."""

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.cleanup.commands import BULLET
from llmkit.core.jobs.cleanup.words import SPACELESS, Word, sentences_of
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language

_RUN_ON_WORDS, _LONGEST_NAME_WORDS = 40, 3
_LEANING_AT_PAUSE = 0.7  # What a pause adds to the log-odds of a comma.
_LEAST_ENGLISH_SHARE = 0.5
_FIRST_KANA = "ぁ"  # The scripts without spaces that come before it, such as Thai, have no full stop.


def mark_bare_words(words: list[Word], *, needs_end: bool, language: Language) -> None:
    """Say which words lack punctuation, and in English where a sentence may begin, for the corrections to go by."""
    for run in sentences_of(words):
        if not _looks_dictated(run, needs_end):
            continue
        for word in run:
            word.is_bare = True
        if language is lexicon.fallback():
            from llmkit.core.jobs.cleanup import tagger  # It needs numpy, which clean text does not.

            guess = tagger.guess([word.key for word in run])
            chances = zip(run, [1.0, *guess.chances_of_end[:-1]], guess.chances_of_capital, strict=True)
            for word, opens, has_capital in chances:
                word.chance_opens, word.may_be_name = float(opens), bool(has_capital > 0.5)


def punctuate(engine: Engine, words: list[Word], *, needs_end: bool, language: Language) -> Steps[None]:
    runs = list(sentences_of(words))
    yield from gather(
        _punctuate_run(engine, run, needs_end and not _stands_open(run, before), language)
        for before, run in zip([None, *runs], runs, strict=False)
        if _looks_dictated(run, needs_end)
    )
    if words and needs_end:
        _end_spaceless_sentence(words[-1])


def _punctuate_run(engine: Engine, run: list[Word], needs_end: bool, language: Language) -> Steps[None]:
    from llmkit.core.jobs.cleanup import constrained_copy, english_marks, tagger

    if language is lexicon.fallback():
        guess = tagger.guess([word.key for word in run])
        if guess.is_known.mean() >= _LEAST_ENGLISH_SHARE:
            yield from english_marks.punctuate(engine, run, guess, needs_end=needs_end)
            return
    yield from constrained_copy.punctuate(engine, run, needs_end=needs_end, language=language)


def _stands_open(run: list[Word], before: list[Word] | None) -> bool:
    """A dictated bullet gets no full stop, and nor does the name on the line after "Regards,"."""
    signs = before is not None and before[-1].ends_line and before[-1].mark == "," and len(run) <= _LONGEST_NAME_WORDS
    return signs or run[0].lead.startswith(BULLET)


def mend_commas(words: list[Word]) -> None:
    """For English: whether a comma belongs where a filler stood between two, which the rules could only guess."""
    for sentence in sentences_of(words):
        if places := [at for at, word in enumerate(sentence[:-1]) if word.paused and _is_open_pause(sentence, at)]:
            from llmkit.core.jobs.cleanup import tagger

            marks = tagger.guess([word.key for word in sentence]).marks
            for at in places:
                sentence[at].set_mark("," if max(marks[at, 1:]) + _LEANING_AT_PAUSE > marks[at, 0] else "")


def _is_open_pause(sentence: list[Word], at: int) -> bool:
    """The rules are right about a first word, and between numbers or letters, which would run together."""
    is_number = lexicon.fallback().grammar.is_number
    is_code = all(is_number(word.key) or len(word.key) == 1 for word in sentence[at : at + 2])
    return sentence[at].mark in ("", ",") and not is_code and not (at == 0 and sentence[at].mark)


def _end_spaceless_sentence(last: Word) -> None:
    character = last.text[-1]
    if not last.mark and SPACELESS.match(character) and character > _FIRST_KANA:
        last.set_mark("？" if character in lexicon.anywhere().question_particles else "。")


def _looks_dictated(run: list[Word], needs_end: bool) -> bool:
    if any(SPACELESS.search(word.text) for word in run) or not any(word.is_plain for word in run):
        return False  # Where words have no spaces between them, a wrong mark would split one.
    is_bare = not any(word.mark for word in run[:-1])
    starts_small = run[0].is_plain and run[0].text.islower() and not run[0].is_fixed
    if not needs_end and not run[-1].mark and len(run) < _RUN_ON_WORDS:
        return False  # A heading or a list item is no sentence.
    return starts_small or not run[-1].mark or (is_bare and len(run) > _RUN_ON_WORDS) or all(w.is_bare for w in run)
