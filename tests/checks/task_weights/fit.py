"""Fits the weights of `extract-tasks`, and writes them to core/jobs/tasks/weights.toml.

    python tests/checks/task_weights/fit.py ZOOM_FOLDER AMI_FOLDER MAIL_FILE [MODEL]

First a logistic regression weighs the signs on every sentence. The model is slow, so it is asked only about a sample of
the likelier sentences, on which a second regression weighs its evidence against the signs. corpora.py names the data.
"""

import random
import shelve
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import corpora
import numpy as np

from llmkit import Engine
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import gather, run_steps
from llmkit.core.jobs.tasks import judge
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.question import Question, as_sentence, scale
from llmkit.core.jobs.tasks.signs import signs
from llmkit.core.learning.memory import digest

# How much a sentence with a task and one without count. AMI's summaries leave out most small tasks, so there a
# sentence without a label is a weak no. The notes are few, and stand for half of what people write.
COUNTS = {"zoom": (1, 1), "ami": (2.4, 0.5), "excerpt": (1, 0.5), "mail": (1, 1), "notes": (10, 10)}
ASKED = {"zoom": 150, "ami": 250, "mail": 200, "notes": 100}
LEAST_ASKED = {"meeting": 0.15, "writing": 0.03}
EXCERPT_SENTENCES = 12


@dataclass
class Row:
    corpus: str
    text: str
    signs: dict
    is_task: bool

    @property
    def count(self):
        return COUNTS[self.corpus][0 if self.is_task else 1]


def rows(corpus, labelled, found, *, in_meeting):
    for candidate, shown in zip(found, signs(found, in_meeting=in_meeting), strict=True):
        is_task = any(overlaps(candidate, spans) for spans in labelled.actions)
        if not judge.is_ruled_out(candidate) and (is_task or not overlaps(candidate, labelled.doubtful)):
            yield Row(corpus, as_sentence(candidate.tidy), shown, is_task)


def overlaps(candidate, spans):
    own = candidate.passage.spans(candidate.start, candidate.end)
    return any(start < right and left < end for start, end in own for left, right in spans)


def meeting_rows(corpus, meetings):
    """Each meeting whole, and then as many excerpts with a task as without."""
    for meeting in meetings:
        found = list(candidates(meeting.document.passages))
        yield from rows(corpus, meeting, found, in_meeting=True)
        parts = [found[start : start + EXCERPT_SENTENCES] for start in range(0, len(found), EXCERPT_SENTENCES)]
        excerpts = [list(rows("excerpt", meeting, part, in_meeting=True)) for part in parts]
        with_task = [each for each in excerpts if any(row.is_task for row in each)][-3:]
        without = [each for each in excerpts if not any(row.is_task for row in each)]
        for excerpt in with_task + random.Random(meeting.name).sample(without, len(with_task)):
            yield from excerpt


def written_rows(corpus, path):
    for sentence in corpora.sentences(path):
        found = list(candidates(sentence.document.passages))
        if len(found) == 1:
            yield from rows(corpus, sentence, found, in_meeting=False)


def regression(features, rows, penalty):
    """Logistic regression by Newton's method, with a penalty on the squares of the weights."""
    labels, counts = np.array([row.is_task for row in rows]), np.array([row.count for row in rows])
    weights = np.zeros(features.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-features @ weights))
        hessian = (features.T * (counts * chances * (1 - chances))) @ features + penalty * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, features.T @ (counts * (chances - labels)) + penalty * weights)
    return weights


def margins(engine, question, texts):
    """Kept in a temporary file, since a change to the signs leaves them as they were."""
    name = digest(engine.locate().fingerprint, FewShot.load(question.name))
    with shelve.open(Path(tempfile.gettempdir(), f"llmkit-margins-{name}").as_posix()) as known:
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        known.update(zip(missing, run_steps(engine, gather(map(question.margin, missing))), strict=True))
        return [known[text] for text in texts]


def fit(engine, kind, rows):
    names = sorted({name for row in rows for name in row.signs})
    features = np.array([[row.signs.get(name, 0) for name in names] for row in rows])
    by_signs = regression(features, rows, penalty=1)
    log_odds = features @ by_signs

    likely = np.flatnonzero(1 / (1 + np.exp(-log_odds)) > LEAST_ASKED[kind])
    shuffled = sorted(likely, key=lambda index: digest(rows[index].text))
    asked = [i for corpus, most in ASKED.items() for i in [i for i in shuffled if rows[i].corpus == corpus][:most]]
    question = Question(judge.QUESTIONS[kind])
    answers = scale(engine, question.name)
    evidence = list(map(answers.evidence, margins(engine, question, [rows[index].text for index in asked])))
    both = np.column_stack([log_odds[asked], evidence, np.ones(len(asked))])
    of_signs, of_model, shift = regression(both, [rows[index] for index in asked], penalty=0.01)
    print(f"{kind}: {answers}; signs {of_signs:.2f}, model {of_model:.2f}, shift {shift:.2f}")

    weights = dict(zip(names, of_signs * by_signs, strict=True))
    weights["always"] += shift
    return {judge.MODEL: of_model, **weights}


def main(zoom, ami, mail, model="smollm2-1.7b"):
    spoken = [*meeting_rows("zoom", corpora.zoom(zoom)), *meeting_rows("ami", corpora.ami(ami))]
    # The mail's labels do not count a sender's own promise as a task, and llmkit does.
    written = [row for row in written_rows("mail", mail) if "own_work" not in row.signs]
    written += written_rows("notes", Path(__file__).with_name("notes.tsv"))
    lines = ["# What each sign adds to the log-odds of a task. Written by tests/checks/task_weights/fit.py."]
    with Engine(model) as engine:
        for kind, rows in (("writing", written), ("meeting", spoken)):
            lines += ["", f"[{kind}]", *(f"{name} = {value:.2f}" for name, value in fit(engine, kind, rows).items())]
    judge.WEIGHTS_FILE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
