"""`cleanup`, on speech and on text that it should leave alone."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import llmkit
from benchmarks.quality.benchmark import Benchmark, Trial
from benchmarks.quality.figures import Counts, Figures, f1_counts, ratio, share
from benchmarks.quality.ordinary_prompt import OrdinaryPrompt
from benchmarks.samples.notes import Note, programming_notes, recipes
from benchmarks.samples.speech import Speech, passages, questions
from benchmarks.words import aligned, bare, ends_sentence, folded, word_errors
from corpora.clones import Clones

PLAIN_INSTRUCTION = (
    "The user dictates a text, and you write it down as it was meant. Leave out hesitations, repeated words and "
    "whatever the speaker takes back. Add punctuation and capitals, and change nothing else. Do not reply to the text."
)
PLAIN_EXAMPLES = [
    (
        "uh could you send the the invoice to um our office in leeds",
        "Could you send the invoice to our office in Leeds?",
    ),
    ("Which river, sorry, which canal runs through the old town?", "Which canal runs through the old town?"),
    ("Who was the first no the last king to live in the castle?", "Who was the last king to live in the castle?"),
    (
        "Costs, um, fell a little in, in the spring, and we, you know, we hope to, uh, open two more shops.",
        "Costs fell a little in the spring, and we hope to open two more shops.",
    ),
    ("Where was or rather when was the treaty signed?", "When was the treaty signed?"),
    ("How tall is the tower in Pisa wait I mean in Bologna?", "How tall is the tower in Bologna?"),
]
_MARKS: dict[str, Callable[[str], bool]] = {
    "sentence ends": ends_sentence,
    "commas": lambda word: word.rstrip("\"'”’)").endswith(","),
    "capitals": lambda word: word.lstrip("\"'“‘(")[:1].isupper(),
}


def word_error_rate(texts: Iterable[str], rows: Sequence[Speech]) -> Figures:
    errors = (word_errors(text, row.wanted) for text, row in zip(texts, rows, strict=True))
    return {"word error rate": ratio(errors, digits=3)}


def lost_words(text: str, row: Speech) -> Counts:
    """A wanted word that was never said cannot be lost."""
    said, kept = (len(aligned(folded(each), folded(row.wanted))) for each in (row.text, text))
    return said - kept, said


def mark_counts(text: str, wanted: str) -> dict[str, Counts]:
    """For the F1 of each mark, on the words that both have. The first and the last are too easy to count."""
    ours, theirs = text.split(), wanted.split()
    shared = aligned(list(map(bare, ours)), list(map(bare, theirs)))[1:-1]
    return {
        name: f1_counts({at for at in shared if has(ours[at[0]])}, {at for at in shared if has(theirs[at[1]])})
        for name, has in _MARKS.items()
    }


def _cleaned(trial: Trial, texts: Iterable[str]) -> list[str]:
    return [result.text if result else "" for result in trial.results(llmkit.Cleanup(), texts)]


def _faults(texts: Sequence[str], rows: Sequence[Speech]) -> Figures:
    pairs = list(zip(texts, rows, strict=True))
    return {
        **word_error_rate(texts, rows),
        "uncleaned": ratio((word_errors(row.text, row.wanted) for row in rows), digits=3),
        "wanted words lost": ratio((lost_words(text, row) for text, row in pairs), digits=3),
        "rows with an invented word": share(not set(folded(text)) <= set(folded(row.text)) for text, row in pairs),
    }


def _speech(trial: Trial, rows: Sequence[Speech]) -> Figures:
    return _faults(_cleaned(trial, (row.text for row in rows)), rows)


def _written_plainly(trial: Trial, texts: Iterable[str]) -> list[str]:
    job = OrdinaryPrompt(system=PLAIN_INSTRUCTION, examples=PLAIN_EXAMPLES, sampling=llmkit.Sampling(max_tokens=64))
    return [reply.text if reply else "" for reply in trial.results(job, texts)]


def _speech_plainly(trial: Trial, rows: Sequence[Speech]) -> Figures:
    return _faults(_written_plainly(trial, (row.text for row in rows)), rows)


def _bare_questions(clones: Clones, count: int) -> list[Speech]:
    return [row.without_marks() for row in questions(clones, count)]


def _same_words(texts: Sequence[str], rows: Sequence[Speech]) -> Figures:
    return {
        "left as they are": share(folded(text) == folded(row.wanted) for text, row in zip(texts, rows, strict=True))
    }


def _clean_text(trial: Trial, rows: Sequence[Speech]) -> Figures:
    return _same_words(_cleaned(trial, (row.wanted for row in rows)), rows)


def _clean_text_plainly(trial: Trial, rows: Sequence[Speech]) -> Figures:
    return _same_words(_written_plainly(trial, (row.wanted for row in rows)), rows)


def _punctuation(trial: Trial, rows: Sequence[Speech]) -> Figures:
    texts = _cleaned(trial, (bare(row.wanted) for row in rows))
    counts = [mark_counts(text, row.wanted) for text, row in zip(texts, rows, strict=True)]
    return {f"F1 of {name}": ratio(each[name] for each in counts) for name in _MARKS}


def _writing(trial: Trial, rows: Sequence[Note]) -> Figures:
    texts = _cleaned(trial, (row.text for row in rows))
    return {"left as they are": share(text.strip() == row.text for text, row in zip(texts, rows, strict=True))}


BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        "cleanup-questions",
        "`cleanup`",
        "questions with self-corrections (Disfl-QA)",
        sample=questions,
        rows=120,
        measure=_speech,
        plain=_speech_plainly,
        plain_share=0.2,
    ),
    Benchmark(
        "cleanup-bare",
        "`cleanup`",
        "the questions without punctuation and capitals",
        sample=_bare_questions,
        rows=80,
        measure=_speech,
        plain=_speech_plainly,
        plain_share=0.25,
    ),
    Benchmark(
        "cleanup-clean",
        "`cleanup`",
        "the questions, already clean",
        sample=questions,
        rows=200,
        measure=_clean_text,
        plain=_clean_text_plainly,
        plain_share=0.1,
    ),
    Benchmark(
        "cleanup-earnings", "`cleanup`", "earnings calls (Earnings-22)", sample=passages, rows=40, measure=_speech
    ),
    Benchmark(
        "cleanup-punctuation",
        "`cleanup`",
        "the calls' edited text without punctuation and capitals",
        sample=passages,
        rows=15,
        measure=_punctuation,
    ),
    Benchmark(
        "cleanup-notes", "`cleanup`", "written notes (til)", sample=programming_notes, rows=128, measure=_writing
    ),
    Benchmark("cleanup-recipes", "`cleanup`", "recipes (based.cooking)", sample=recipes, rows=100, measure=_writing),
]
