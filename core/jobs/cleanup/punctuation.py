"""Restoring punctuation and capitals. The model writes the words out again, and may choose nothing else."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache

from llmkit.core.constraint import Logits
from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.cleanup.words import SPACELESS, Word, capitalised
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.language import lexicon
from llmkit.core.request import Completion
from llmkit.core.sampling import Sampling

_WINDOW_WORDS, _CONTEXT_WORDS = 48, 6
_RUN_ON_WORDS = 40
_LONGEST_ACRONYM, _LONGEST_SHOWN = 4, 24
_Option = tuple[str, str]
"""The mark before a word, and the word's spelling. After the last word there is only a mark."""


def punctuate(engine: Engine, words: list[Word], *, needs_end: bool, language: str) -> Steps[None]:
    """Punctuate the sentences that lack it. Marks and capitals that are there already stay."""
    runs = [run for run in _sentences(words) if _looks_dictated(run, needs_end)]
    windows = [(run, start) for run in runs for start in range(0, len(run), _WINDOW_WORDS)]
    choices = yield from gather(_choose(engine, run, start, needs_end, language) for run, start in windows)
    for (run, start), chosen in zip(windows, choices, strict=True):
        for at, (mark, spelling) in enumerate(chosen, start):
            if at and mark and not run[at - 1].mark:
                run[at - 1].set_mark(mark)
            if at < len(run) and spelling.lower() == run[at].text.lower():
                run[at].text = spelling
    if words and needs_end and not words[-1].mark and SPACELESS.match(words[-1].text[-1]) and words[-1].text[-1] > "ぁ":
        words[-1].set_mark("？" if words[-1].text[-1] in "吗嗎呢か" else "。")


def _sentences(words: list[Word]) -> Iterator[list[Word]]:
    ends = [at + 1 for at, word in enumerate(words) if word.ends_sentence or word is words[-1]]
    return (words[start:end] for start, end in zip([0, *ends], ends, strict=False))


def _looks_dictated(run: list[Word], needs_end: bool) -> bool:
    if any(SPACELESS.search(word.text) for word in run) or not any(word.is_plain for word in run):
        return False  # Where words have no spaces between them, a wrong mark would split one.
    is_bare = not any(word.mark for word in run[:-1])
    starts_small = run[0].is_plain and run[0].text.islower()
    if not needs_end and not run[-1].mark and len(run) < _RUN_ON_WORDS:
        return False  # A heading or a list item is no sentence.
    return starts_small or not run[-1].mark or (is_bare and len(run) > _RUN_ON_WORDS)


def _choose(engine: Engine, run: list[Word], start: int, needs_end: bool, language: str) -> Steps[list[_Option]]:
    """The options chosen for one window of a run. Its neighbours are shown too, since a mark depends on both sides."""
    first, end = max(0, start - _CONTEXT_WORDS), min(len(run), start + _WINDOW_WORDS)
    options = [_options(run, at, language, opens=at == first) for at in range(first, end)]
    if end == len(run):
        marks = [_known_mark(run[-1])] if run[-1].mark or not needs_end else [".", "?"]
        options.append([(mark, "") for mark in marks if mark])
    encode = cache(lambda text: tuple(engine.tokenizer.encode(text, continuing=True)) if text.strip() else ())
    steps = [{encode(mark) + encode(f" {text}"): (mark, text) for mark, text in step} for step in options if step]
    script = Script([list(step) for step in steps], min(engine.tokenizer.end_tokens))
    shown = " ".join(_shown(word) + _known_mark(word) for word in run[first : end + _CONTEXT_WORDS])
    sampling = Sampling(max_tokens=script.most_tokens + 1)
    replies: list[Completion] = yield [FewShot.load("punctuation").request(shown, constraint=script, sampling=sampling)]
    return [step[tokens] for step, tokens in zip(steps, script.parse(replies[0].tokens), strict=True)][start - first :]


def _shown(word: Word) -> str:
    return word.text if len(word.text) <= _LONGEST_SHOWN else "X"


def _known_mark(word: Word) -> str:
    return next((mark for mark in word.mark if mark in ".?!,;:"), "")


def _options(run: list[Word], at: int, language: str, *, opens: bool) -> list[_Option]:
    """The likeliest comes first, as the guess for speculation."""
    word, text = run[at], _shown(run[at])
    capital = capitalised(text) if word.is_plain else text
    is_english = language == "en"
    if is_english and (word.key.partition("'")[0] == "i" or word.key in lexicon.WEEKDAYS):
        inside = [capital]
    elif not word.is_plain or not text.islower() or (is_english and lexicon.is_function_word(word.key)):
        inside = [text]
    else:
        inside = [text, capital, *[text.upper()] * (len(text) <= _LONGEST_ACRONYM and text.isascii())]
    opening = [capital, *inside[2:]]
    if opens:
        return [("", spelling) for spelling in (inside if at else opening)]
    if run[at - 1].mark:
        return [(_known_mark(run[at - 1]), spelling) for spelling in inside]
    marks = {"": inside, ",": inside, ".": opening, "?": opening}
    if lexicon.is_number(word.key) and lexicon.is_number(run[at - 1].key):
        marks = {"": inside}  # A mark there would change the number.
    elif (at == 1 and not is_english) or (is_english and run[at - 1].key in lexicon.ARTICLES):
        marks = {"": inside}  # Nothing ends there, but a small model takes a foreign first word for an interjection.
    return [(mark, spelling) for mark, spellings in marks.items() for spelling in spellings]


class Script:
    """A constraint that takes one option from each step in turn, and then ends."""

    binds = True

    def __init__(self, steps: Sequence[Sequence[tuple[int, ...]]], end_token: int) -> None:
        self._steps = [*steps, [(end_token,)]]
        self._taken: list[tuple[int, ...]] = []
        self._begun: tuple[int, ...] = ()
        self.most_tokens = sum(max(map(len, step)) for step in steps)

    def fresh(self) -> "Script":
        other = copy(self)
        other._taken = list(self._taken)
        return other

    def allows(self, token: int) -> bool:
        return token in self._next_tokens()

    def mask(self, logits: Logits) -> None:
        allowed = self._next_tokens()
        kept = logits[allowed]
        logits[:] = float("-inf")
        logits[allowed] = kept

    def accept(self, token: int) -> None:
        self._begun += (token,)
        if self._begun in self._steps[len(self._taken)]:
            self._taken.append(self._begun)
            self._begun = ()

    def likely_tokens(self, most: int) -> list[int]:
        tokens = list(self._open_options()[0][len(self._begun) :])
        for step in self._steps[len(self._taken) + 1 :][:most]:
            tokens += step[0]
        return tokens[:most]

    def parse(self, tokens: Sequence[int]) -> list[tuple[int, ...]]:
        replay = self.fresh()
        for token in tokens:
            replay.accept(token)
        return replay._taken

    def _open_options(self) -> list[tuple[int, ...]]:
        return [option for option in self._steps[len(self._taken)] if option[: len(self._begun)] == self._begun]

    def _next_tokens(self) -> list[int]:
        return [option[len(self._begun)] for option in self._open_options()]
