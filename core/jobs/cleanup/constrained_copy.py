"""Punctuating a language that has no tagger. The model writes the words out again, and may choose nothing else."""

from functools import cache

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.cleanup.spellings import may_follow_mark, shown
from llmkit.core.jobs.cleanup.words import Word
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.jobs.option_sequence import OptionSequence
from llmkit.core.language.language import Language
from llmkit.core.language.spelling import capitalised, stem
from llmkit.core.request import Completion
from llmkit.core.sampling import Sampling

_WINDOW_WORDS, _CONTEXT_WORDS = 48, 6
_LONGEST_ACRONYM = 4
_Option = tuple[str, str]
"""The mark before a word, and the word's spelling. After the last word there is only a mark."""


def punctuate(engine: Engine, run: list[Word], *, needs_end: bool, language: Language) -> Steps[None]:
    starts = range(0, len(run), _WINDOW_WORDS)
    choices = yield from gather(_choose(engine, run, start, needs_end, language) for start in starts)
    for start, chosen in zip(starts, choices, strict=True):
        for at, (mark, spelling) in enumerate(chosen, start):
            if at and mark and not run[at - 1].mark:
                run[at - 1].set_mark(mark)
            if at < len(run) and spelling.lower() == run[at].text.lower():
                run[at].text = spelling


def _choose(engine: Engine, run: list[Word], start: int, needs_end: bool, language: Language) -> Steps[list[_Option]]:
    """The options chosen for one window of a run. Its neighbours are shown too, since a mark depends on both sides."""
    first, end = max(0, start - _CONTEXT_WORDS), min(len(run), start + _WINDOW_WORDS)
    options = [_options(run, at, language, opens=at == first) for at in range(first, end)]
    if end == len(run):
        marks = [_known_mark(run[-1])] if run[-1].mark or not needs_end else [".", "?"]
        options.append([(mark, "") for mark in marks if mark])
    encode = cache(lambda text: tuple(engine.tokenizer.encode(text, continuing=True)) if text.strip() else ())
    steps = [{encode(mark) + encode(f" {text}"): (mark, text) for mark, text in step} for step in options if step]
    constraint = OptionSequence([list(step) for step in steps], min(engine.tokenizer.end_tokens))
    said = " ".join(shown(word) + _known_mark(word) for word in run[first : end + _CONTEXT_WORDS])
    sampling = Sampling(max_tokens=constraint.most_tokens + 1)
    request = FewShot.load("punctuation").request(said, constraint=constraint, sampling=sampling)
    replies: list[Completion] = yield [request]
    chosen = [step[tokens] for step, tokens in zip(steps, constraint.parse(replies[0].tokens), strict=True)]
    return chosen[start - first :]


def _known_mark(word: Word) -> str:
    return next((mark for mark in word.mark if mark in ".?!,;:"), "")


def _options(run: list[Word], at: int, language: Language, *, opens: bool) -> list[_Option]:
    """The likeliest comes first, because speculation takes its draft tokens from the first."""
    word = run[at]
    inside, opening = _spellings(word, language)
    if opens:
        return [("", spelling) for spelling in (inside if at else opening)]
    if run[at - 1].mark:
        return [(_known_mark(run[at - 1]), spelling) for spelling in inside]
    if not may_follow_mark(run, at, language):
        return [("", spelling) for spelling in inside]
    marks = {"": inside, ",": inside, ".": opening, "?": opening}
    return [(mark, spelling) for mark, spellings in marks.items() for spelling in spellings]


def _spellings(word: Word, language: Language) -> tuple[list[str], list[str]]:
    """How it may be written inside a sentence, and at the start of one."""
    text = shown(word)
    if word.is_fixed:
        return [text], [text]
    capital = capitalised(text) if word.is_plain else text
    if stem(word.key) in language.grammar.capital_pronouns or word.key in language.punctuation.always_capital:
        return [capital], [capital]
    if not word.is_plain or not text.islower() or language.grammar.is_function_word(word.key):
        return [text], [capital]
    if len(text) <= _LONGEST_ACRONYM and text.isascii():
        return [text, capital, text.upper()], [capital, text.upper()]
    return [text, capital], [capital]
