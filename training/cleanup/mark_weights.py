"""How much the language model counts against the tagger, fitted on passages that the tagger did not learn from."""

import random
from collections.abc import Iterator

import numpy as np

from corpora.clones import Clones
from llmkit import Engine
from llmkit.core.jobs.cleanup import english_marks, tagger
from llmkit.core.jobs.cleanup.words import Word, split_words
from llmkit.core.jobs.job import Steps, gather, run_steps
from llmkit.core.learning.calibration import fit_weights
from llmkit.core.request import Vector
from training.cleanup.passages import KEPT_BACK, Label, labelled, memos, punctuated
from training.model import MODEL

Rows = list[tuple[Vector, int]]
"""For each place, the evidence for each class, and the right class."""
WORDS = {"podcasts": 2500, "calls": 2500, "requests": 1000, "mail": 1500, "memos": 2000}
MARKS = {"": english_marks.NONE, ",": english_marks.COMMA, ".": english_marks.END, "?": english_marks.END}


def passages(clones: Clones) -> Iterator[tuple[list[Word], list[Label]]]:
    sources = punctuated(clones)
    for name, wanted in WORDS.items():
        kept_back = memos() if name == "memos" else sources[name][::KEPT_BACK]
        random.Random(0).shuffle(kept_back)
        for text in kept_back:
            labels = labelled(text)[:150]
            while labels and MARKS[labels[-1][1]] != english_marks.END:
                labels.pop()
            run = split_words(" ".join(key for key, _, _ in labels))
            if wanted > 0 and len(run) == len(labels) > 10:
                wanted -= len(run)
                yield run, labels


def rows(engine: Engine, run: list[Word], labels: list[Label]) -> Steps[tuple[Rows, Rows]]:
    guess = tagger.guess([word.key for word in run])
    gaps = yield from english_marks.read_gaps(engine, run, guess, needs_end=False)
    marks = [(english_marks.mark_evidence(guess, at - 1, gap), MARKS[labels[at - 1][1]]) for at, gap in gaps.items()]
    cases = [(at, gap, case) for at, gap in gaps.items() if (case := labels[at][2]) and run[at].is_plain]
    return marks, [(english_marks.case_evidence(guess, at, gap), tagger.CASES.index(case)) for at, gap, case in cases]


def fit(name: str, examples: Rows, tagger_columns: list[int]) -> str:
    """The line of the file. It prints the F1 of the tagger alone, and with the model."""
    evidence, labels = np.array([row for row, _ in examples]), np.array([label for _, label in examples])
    weights = fit_weights(evidence, labels, np.zeros(evidence.shape[2]), np.ones(evidence.shape[2]))
    for who, scores in (("tagger", evidence[:, :, tagger_columns].sum(axis=2)), ("both", evidence @ weights)):
        chosen = scores.argmax(axis=1)
        f1 = [2 * ((chosen == c) & (labels == c)).sum() / ((chosen == c).sum() + (labels == c).sum()) for c in (1, 2)]
        print(f"{name}, {who}: F1 {f1[0]:.2f} and {f1[1]:.2f} in {len(labels)} places")
    return f"{name} = {weights.round(2).tolist()}"


def train(clones: Clones) -> None:
    with Engine(MODEL) as engine:
        found = run_steps(engine, gather(rows(engine, run, labels) for run, labels in passages(clones)))
    lines = [
        "# A weight for each column of english_marks.py's evidence. Written by `python -m training marks`.",
        fit("marks", [row for marks, _ in found for row in marks], [0, 5]),
        fit("cases", [row for _, cases in found for row in cases], [0]),
    ]
    english_marks.WEIGHTS_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")
