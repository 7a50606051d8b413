"""`run --choices` and `filter`."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import llmkit
from benchmarks.quality.benchmark import Benchmark, Trial
from benchmarks.quality.figures import Counts, Figures, mean_ratio, share
from benchmarks.samples.intents import BANK_TOPICS, REQUESTS, Intents, Labelled

QUESTION = "What is the topic of this message?"
# A row meets a condition if the pattern is found in its label.
ON_REQUESTS = {
    "asks what the weather will be": "weather",
    "has to do with music": "music|playlist",
    "asks to book a restaurant": "restaurant",
}
ON_BANK_TOPICS = {
    "has to do with a top-up": r"\btop(ping)? up",
    "has to do with a PIN or a passcode": r"\b(pin|passcode)\b",
    "has to do with verifying one's identity": "identity",
}


def accuracy(answers: Sequence[object], rows: Sequence[Labelled]) -> Figures:
    return {"accuracy": share(answer == row.label for answer, row in zip(answers, rows, strict=True))}


def verdict_counts(verdicts: Sequence[object], pattern: str, rows: Sequence[Labelled]) -> list[Counts]:
    """For the F1 of one condition."""
    pairs = ((bool(verdict), bool(re.search(pattern, row.label))) for verdict, row in zip(verdicts, rows, strict=True))
    return [(2 * (is_kept and is_wanted), is_kept + is_wanted) for is_kept, is_wanted in pairs]


def _choose(intents: Intents, trial: Trial, rows: Sequence[Labelled], *, is_taught: bool = False) -> Figures:
    examples = intents.examples(trial.clones) if is_taught else []
    job = llmkit.Choose(QUESTION, intents.labels(trial.clones), examples=examples)
    return accuracy([choice and choice.text for choice in trial.results(job, (row.text for row in rows))], rows)


def _choose_plainly(intents: Intents, trial: Trial, rows: Sequence[Labelled]) -> Figures:
    answers = trial.plain_answers(QUESTION, {"enum": intents.labels(trial.clones)}, (row.text for row in rows))
    return accuracy(answers, rows)


def _filter(conditions: Mapping[str, str], trial: Trial, rows: Sequence[Labelled]) -> Figures:
    columns = []
    for condition, pattern in conditions.items():
        verdicts = trial.results(llmkit.Filter(condition), (row.text for row in rows))
        columns.append(verdict_counts([verdict and verdict.match for verdict in verdicts], pattern, rows))
    return {"F1": mean_ratio(columns)}


def _filter_plainly(conditions: Mapping[str, str], trial: Trial, rows: Sequence[Labelled]) -> Figures:
    columns = []
    for condition, pattern in conditions.items():
        question = f"True or false: this message {condition}."
        verdicts = trial.plain_answers(question, {"type": "boolean"}, (row.text for row in rows))
        columns.append(verdict_counts(verdicts, pattern, rows))
    return {"F1": mean_ratio(columns)}


BENCHMARKS = [
    Benchmark(
        "choices-requests",
        "`run --choices`",
        "7 kinds of request (Snips)",
        sample=REQUESTS.sample,
        rows=140,
        measure=partial(_choose, REQUESTS),
        plain=partial(_choose_plainly, REQUESTS),
        plain_share=0.25,
    ),
    Benchmark(
        "choices-banking",
        "`run --choices`",
        "77 bank topics (Banking77)",
        sample=BANK_TOPICS.sample,
        rows=154,
        measure=partial(_choose, BANK_TOPICS),
        plain=partial(_choose_plainly, BANK_TOPICS),
        plain_share=0.2,
    ),
    Benchmark(
        "taught-requests",
        "`run --choices`, with ten `--examples` a label",
        "7 kinds of request (Snips)",
        sample=REQUESTS.sample,
        rows=140,
        measure=partial(_choose, REQUESTS, is_taught=True),
    ),
    Benchmark(
        "taught-banking",
        "`run --choices`, with ten `--examples` a label",
        "77 bank topics (Banking77)",
        sample=BANK_TOPICS.sample,
        rows=308,
        measure=partial(_choose, BANK_TOPICS, is_taught=True),
    ),
    Benchmark(
        "filter-requests",
        "`filter`",
        "three conditions on the requests",
        sample=REQUESTS.sample,
        rows=56,
        measure=partial(_filter, ON_REQUESTS),
        plain=partial(_filter_plainly, ON_REQUESTS),
        plain_share=0.375,
    ),
    Benchmark(
        "filter-banking",
        "`filter`",
        "three conditions on the bank topics, each true of few rows",
        sample=BANK_TOPICS.sample,
        rows=77,
        measure=partial(_filter, ON_BANK_TOPICS),
        plain=partial(_filter_plainly, ON_BANK_TOPICS),
    ),
]
