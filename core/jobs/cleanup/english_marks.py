"""Punctuating English. The tagger drafts every mark and capital, and the model reads only where the draft is in doubt.

It reads those stretches once and writes nothing. At each gap, its chances for a comma, for a sentence's end and for
the next word are all in one row of logits.
"""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.cleanup.cues import kind
from llmkit.core.jobs.cleanup.spellings import may_follow_mark, shown, transcript_request
from llmkit.core.jobs.cleanup.tagger import Guess
from llmkit.core.jobs.cleanup.words import Word
from llmkit.core.jobs.job import Steps, gather
from llmkit.core.language import lexicon
from llmkit.core.language.spelling import capitalised, stem
from llmkit.core.request import Score, Vector

WEIGHTS_FILE = Path(__file__).with_name("english_marks.toml")
NONE, COMMA, END = range(3)
# A missing mark is as much a fault as a needless one, and marks are rare, so each is set a little under even odds.
_LEANING = np.log([1, 1.3, 1.4])
_DOUBT_OF_END, _DOUBT_OF_CAPITAL, _DOUBT_OF_QUESTION = 0.1, 0.2, 0.1
_CONTEXT_WORDS, _LEAST_CONTEXT_WORDS, _LONGEST_STRETCH_WORDS = 7, 3, 24
_LONGEST_ACRONYM, _LONGEST_QUESTION_WORDS = 6, 50
_CAUTION_OF_CAPITAL = 0.5  # In log-odds. A stray capital looks worse than a missing one.
_MODEL_WEIGHT_FOR_QUESTION = 0.5


class Gap(NamedTuple):
    """What the model expects before a word, as log-probabilities."""

    comma: float
    full_stop: float
    question_mark: float
    spellings: Sequence[float]
    """Of the first token of the word in lower case, with a capital, and in capitals."""
    rarities: Sequence[float]
    """Of the same spellings, by `_rarity`."""


@cache
def _weights() -> dict[str, list[float]]:
    return tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


def punctuate(engine: Engine, run: list[Word], guess: Guess, *, needs_end: bool) -> Steps[None]:
    gaps = yield from read_gaps(engine, run, guess, needs_end=needs_end)
    opens = True
    for at, word in enumerate(run):
        gap = gaps.get(at)
        cases = case_evidence(guess, at, gap) @ _weights()["cases"] if gap and not opens else guess.cases[at]
        word.text = _spelling(word, cases, opens=opens or _is_spelled_out(run, at))
        following = gaps.get(at + 1)
        if not word.mark and (mark := _mark(run, guess, at, following, needs_end=needs_end)):
            word.set_mark(mark)
        opens = word.ends_sentence


def read_gaps(engine: Engine, run: list[Word], guess: Guess, *, needs_end: bool) -> Steps[dict[int, Gap]]:
    """By the position of the word after each, which for the last gap is the length of the run."""
    stretches = _doubtful_stretches(run, guess, needs_end=needs_end)
    parts = yield from gather(_read(engine, run, guess, start, end) for start, end in stretches)
    return {at: gap for part in parts for at, gap in part.items()}


def mark_evidence(guess: Guess, at: int, gap: Gap) -> Vector:
    """For the gap after the word at `at`: a row for no mark, a comma and an end, and a column for each weight."""
    marked = [gap.comma, np.logaddexp(gap.full_stop, gap.question_mark)]
    unmarked = np.log(max(1 - np.exp(marked).sum(), 1e-4))
    # A word that the model does not expect here is a sign of a break, unless it is rare anywhere.
    expected = np.logaddexp.reduce(gap.spellings) - unmarked
    tagged = _tagged(guess, at)
    rows = np.zeros((3, 2, 5))
    for mark in (COMMA, END):
        rows[mark, mark - 1] = [
            tagged[mark] - tagged[NONE],
            marked[mark - 1] - unmarked,
            expected,
            guess.rarity[at + 1],
            1,
        ]
    return rows.reshape(3, -1)


def case_evidence(guess: Guess, at: int, gap: Gap) -> Vector:
    """A row for each case."""
    has_capital, is_upper = np.array([0, 1, 1]), np.array([0, 0, 1])
    expected = np.maximum(np.array(gap.spellings) - max(gap.spellings), -8)
    unknown = has_capital * (not guess.is_known[at])
    return np.column_stack([guess.cases[at], expected, gap.rarities, unknown, has_capital, is_upper])


def _tagged(guess: Guess, at: int) -> Vector:
    none, comma, full_stop, question_mark = guess.marks[at]
    return np.array([none, comma, np.logaddexp(full_stop, question_mark)])


def _mark(run: list[Word], guess: Guess, at: int, gap: Gap | None, *, needs_end: bool) -> str:
    if at + 1 == len(run):
        choice = END if needs_end else NONE
    elif not may_follow_mark(run, at + 1, lexicon.fallback()) or _greets(run, guess, at):
        choice = NONE
    else:
        scores = mark_evidence(guess, at, gap) @ _weights()["marks"] if gap else _tagged(guess, at)
        choice = int(np.argmax(scores + _LEANING))
    if choice != END:
        return "," if choice == COMMA else ""
    asks = guess.marks[at, 3] - guess.marks[at, 2]
    if gap:
        asks += _MODEL_WEIGHT_FOR_QUESTION * (gap.question_mark - gap.full_stop)
    return "?" if asks > 0 and _may_ask(run, at) else "."


def _may_ask(run: list[Word], end: int) -> bool:
    """A question has a question word, or a verb before its subject. "Take the second right" has neither."""
    grammar = lexicon.fallback().grammar
    earlier = takewhile(lambda word: not word.ends_sentence, reversed(run[max(0, end - _LONGEST_QUESTION_WORDS) : end]))
    kinds = [kind(word, grammar) for word in (run[end], *earlier)][::-1]
    opens_with_verb = "auxiliary" in kinds[:2] and kinds[0] != "subject"
    return opens_with_verb or "question" in kinds or ("auxiliary", "subject") in pairwise(kinds)


def _greets(run: list[Word], guess: Guess, at: int) -> bool:
    """Transcribers write "Hi, Tom", and writers "Hi Tom"."""
    english = lexicon.fallback()
    is_noun = not english.grammar.is_function_word(run[at + 1].key)
    return run[at].key in english.punctuation.greetings and guess.chances_of_capital[at + 1] > 0.5 and is_noun


def _spelling(word: Word, cases: Vector, *, opens: bool) -> str:
    """A capital that is there already stays."""
    english, text = lexicon.fallback(), word.text
    if not word.is_fixed and text.islower() and english.punctuation.initials.fullmatch(text):
        return text.upper()
    if not _may_change(word):
        return text
    is_acronym = np.argmax(cases) == 2 and len(text) <= _LONGEST_ACRONYM and text.isascii() and text.isalpha()
    if is_acronym and not (opens and english.grammar.is_function_word(word.key)):
        return text.upper()
    is_always = stem(word.key) in english.grammar.capital_pronouns or word.key in english.punctuation.always_capital
    is_common = english.grammar.is_function_word(word.key) or word.key in english.grammar.openers
    is_name = max(cases[1:]) > cases[0] + _CAUTION_OF_CAPITAL and (not is_common or word.key in english.grammar.months)
    return capitalised(text) if opens or is_always or is_name else text


def _is_spelled_out(run: list[Word], at: int) -> bool:
    """Whether it is one of three letters in a row."""
    triples = (run[start : start + 3] for start in range(max(0, at - 2), min(at + 1, len(run) - 2)))
    return any(all(len(word.key) == 1 for word in triple) for triple in triples)


def _doubtful_stretches(run: list[Word], guess: Guess, *, needs_end: bool) -> Iterator[tuple[int, int]]:
    """The ranges of words to read. Each ends just before a word, or at the run's end, of which the tagger is unsure."""
    stretch, sure_start = None, 0
    for at in range(1, len(run) + 1):
        ends = guess.chances_of_end[at - 1]
        asks = np.exp(guess.marks[at - 1, 3]) / ends
        if at == len(run):
            is_doubtful = needs_end and not run[-1].mark and _is_between(asks, _DOUBT_OF_QUESTION)
        else:
            is_mark_in_doubt = _is_between(ends, _DOUBT_OF_END) or (
                ends > 0.5 and _is_between(asks, _DOUBT_OF_QUESTION)
            )
            is_name_in_doubt = not guess.is_known[at] or _is_between(guess.chances_of_capital[at], _DOUBT_OF_CAPITAL)
            is_doubtful = (is_mark_in_doubt and not run[at - 1].mark) or (is_name_in_doubt and _may_change(run[at]))
        if is_doubtful:
            start = max(sure_start, at - _CONTEXT_WORDS)
            if stretch and start <= stretch[1] and at - stretch[0] <= _LONGEST_STRETCH_WORDS:
                start = stretch[0]
            elif stretch:
                yield stretch
            stretch = start, at
        if ends >= 1 - _DOUBT_OF_END:
            sure_start = at
    if stretch:
        yield stretch


def _is_between(chance: float, doubt: float) -> bool:
    return bool(doubt < chance < 1 - doubt)


def _may_change(word: Word) -> bool:
    return word.is_plain and word.text.islower() and not word.is_fixed


def _drafted_mark(run: list[Word], guess: Guess, at: int) -> str:
    return run[at].mark[:1] or _mark(run, guess, at, None, needs_end=True)


def _read(engine: Engine, run: list[Word], guess: Guess, start: int, end: int) -> Steps[dict[int, Gap]]:
    """All continuations are the draft up to some gap and one more token, so the draft is computed once for them all."""

    def encode(text: str) -> list[int]:
        return list(engine.tokenizer.encode(text, continuing=True))

    def spellings(text: str) -> list[list[int]]:
        return [encode(f" {spelling}") for spelling in (text, capitalised(text), text.upper())]

    def opens(at: int) -> bool:
        return not at or _drafted_mark(run, guess, at - 1) in (".", "?", "!")

    marks = [encode(mark)[0] for mark in ",.?"]
    draft = [] if opens(start) else encode(" ...")
    continuations: list[list[int]] = []
    rarities: dict[int, list[float]] = {}
    for at in range(start, end):
        if at > start:
            draft += encode(_drafted_mark(run, guess, at - 1))
        word = run[at]
        cases = guess.cases[at] if guess.is_known[at] else -np.array(list(map(_rarity, spellings(word.text))))
        draft += encode(" " + (_spelling(word, cases, opens=opens(at)) if shown(word) == word.text else "X"))
        if opens(start) or at + 1 - start >= _LEAST_CONTEXT_WORDS:
            following = spellings(shown(run[at + 1]) if at + 1 < len(run) else "x")
            continuations += [[*draft, token] for token in (*marks, *(tokens[0] for tokens in following))]
            rarities[at + 1] = list(map(_rarity, following))
    replies: list[list[Score]] = yield [transcript_request(continuations)]
    rows = np.reshape([score.token_logprobs[-1] for score in replies[0]], (-1, 6)).tolist()
    return {
        at: Gap(row[0], row[1], row[2], row[3:], own) for (at, own), row in zip(rarities.items(), rows, strict=True)
    }


def _rarity(tokens: list[int]) -> float:
    """A vocabulary numbers its commonest tokens first, so this tells "milk" from "Milk" without asking the model."""
    return float(np.log(np.add(tokens, 1)).sum())
