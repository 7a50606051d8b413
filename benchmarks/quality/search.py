"""`search` and `ask`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import llmkit
from benchmarks.quality.benchmark import Benchmark, Trial
from benchmarks.quality.figures import Figures, share
from benchmarks.samples import articles
from benchmarks.samples.articles import Question
from benchmarks.words import folded


def holds_answer(text: str, answer: str) -> bool:
    """A long text does not count, or else the whole paragraph would always be right."""
    return len(folded(text)) <= 60 and " ".join(folded(answer)) in " ".join(folded(text))


@contextmanager
def _folder_with(texts: Iterable[tuple[str, str]]) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        for name, text in texts:
            Path(folder, name).write_text(text, encoding="utf-8")
        yield folder


def _search(trial: Trial, rows: Sequence[Question]) -> Figures:
    is_first, is_near_the_top = [], []
    with _folder_with(articles.as_markdown(trial.clones).items()) as folder:
        search = llmkit.Search(folder)
        for row in rows:
            places = [(Path(hit.id).name, hit.at) for hit in search.find(trial.engine, row.text, top=20)]
            is_first.append(places[:1] == [(row.file, row.line)])
            is_near_the_top.append(row.file in list(dict.fromkeys(file for file, _ in places))[:5])
    return {"the right paragraph first": share(is_first), "its file in the first five": share(is_near_the_top)}


def _ask(trial: Trial, rows: Sequence[Question]) -> Figures:
    texts, kept = articles.as_markdown(trial.clones), articles.every_second_file(trial.clones)
    with _folder_with((name, texts[name]) for name in kept) as folder:
        answers = trial.results(llmkit.Ask(folder), (row.text for row in rows))
    is_right, is_silent, is_quoted = [], [], []
    for answer, row in zip(answers, rows, strict=True):
        if row.file in kept:
            is_right.append(answer is not None and holds_answer(answer.text or "", row.answer))
        else:
            is_silent.append(answer is not None and answer.text is None)
        if answer and answer.text:
            stand = [source.quote in texts[Path(source.id).name] for source in answer.sources]
            is_quoted.append(bool(stand) and all(stand))
    return {
        "right where the answer is there": share(is_right),
        "silent on the others": share(is_silent),
        "answers whose quotes stand in their files": share(is_quoted),
    }


BENCHMARKS = [
    Benchmark(
        "search", "`search`", "questions on 48 articles (XQuAD)", sample=articles.questions, rows=200, measure=_search
    ),
    Benchmark(
        "ask",
        "`ask`",
        "the XQuAD questions, with half of the articles taken away",
        sample=articles.questions,
        rows=20,
        measure=_ask,
    ),
]
