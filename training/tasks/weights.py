"""The weights of `extract-tasks`.

First a classifier of sentence embeddings is fitted, and then a logistic regression weighs its score and the features on
every sentence. The language model is slow, so it is asked only about a sample of the likelier sentences, on which a
second regression weighs its evidence against the rest.
"""

import textwrap
import zlib
from collections.abc import Sequence

import numpy as np

from corpora.clones import Clones
from llmkit import Engine
from llmkit.core.jobs.judging.question import Question
from llmkit.core.jobs.tasks import ranker
from llmkit.core.learning.calibration import sigmoid
from llmkit.core.learning.memory import digest
from llmkit.core.request import Vector
from training.model import MODEL
from training.tasks import answers, documents
from training.tasks.rows import Row, meeting_rows, minutes_rows, sentence_rows

ASKED = {"zoom": 150, "ami": 250, "mail": 200, "notes": 100}
LEAST_ASKED = {"meeting": 0.15, "writing": 0.03}
FOLDS = 4
NEWTON_STEPS = 12

Table = dict[str, float]


def train(clones: Clones) -> None:
    spoken = [
        *meeting_rows("zoom", documents.calls(clones)),
        *meeting_rows("ami", documents.design_meetings(clones)),
        *meeting_rows("in_part", documents.meetings_in_part(clones)),
    ]
    # The mail's labels do not count a sender's own promise as a task, and llmkit does.
    written = [row for row in sentence_rows("mail", documents.mail_file(clones)) if "own_work" not in row.features]
    written += sentence_rows("notes", documents.LABELS / "notes.tsv")
    with Engine(MODEL) as engine:
        meaning = _fit_meaning(engine, [*spoken, *sentence_rows("remarks", documents.LABELS / "remarks.tsv")])
        tables = {
            "writing": _fit(engine, "writing", written),
            "meeting": _fit(engine, "meeting", spoken, without="meaning"),
            "meeting_with_meaning": _fit(engine, "meeting", spoken),
        }
        tables["minutes"] = _fit_minutes(
            engine, list(minutes_rows(documents.minutes_in_part(clones))), tables["writing"]
        )
    lines = ["# What each feature adds to the log-odds of a task. Written by `python -m training tasks`."]
    lines += ["meaning = [", *textwrap.wrap(", ".join(f"{weight:.2f}" for weight in meaning), 120), "]"]
    for name, table in tables.items():
        lines += ["", f"[{name}]", *(f"{sign} = {weight:.2f}" for sign, weight in table.items())]
    ranker.WEIGHTS_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _fit_meaning(engine: Engine, rows: Sequence[Row]) -> Vector:
    """A weight for each number of an embedding. Each row gets its score from a fit that did not see its meeting."""
    embedded = np.column_stack([answers.vectors(engine, [row.tidy for row in rows]), np.ones(len(rows))])
    folds = np.array([zlib.crc32(row.group.encode()) % FOLDS for row in rows])
    # AMI's meetings all have one subject, which a classifier of meanings would learn.
    is_varied = np.array([row.corpus not in ("ami", "excerpt") for row in rows])

    def fitted(is_used: Vector) -> Vector:
        return _regression(embedded[is_used], [rows[index] for index in np.flatnonzero(is_used).tolist()], penalty=0.5)[
            :-1
        ]

    by_fold = [fitted(is_varied & (folds != fold)) for fold in range(FOLDS)]
    for row, vector, fold in zip(rows, embedded, folds, strict=True):
        row.features["meaning"] = vector[:-1] @ by_fold[fold]
    return fitted(is_varied)


def _fit(engine: Engine, kind: str, rows: Sequence[Row], without: str = "") -> Table:
    names = sorted({name for row in rows for name in row.features} - {without})
    features = _features(rows, names)
    by_features = _regression(features, rows, penalty=1)
    log_odds = features @ by_features

    likely = np.flatnonzero(sigmoid(log_odds) > LEAST_ASKED[kind]).tolist()
    shuffled = sorted(likely, key=lambda index: digest(rows[index].sentence))
    asked = [i for corpus, most in ASKED.items() for i in [i for i in shuffled if rows[i].corpus == corpus][:most]]
    evidence = answers.evidence(engine, Question(ranker.QUESTIONS[kind]), [rows[index].sentence for index in asked])
    both = np.column_stack([log_odds[asked], evidence, np.ones(len(asked))])
    of_features, of_model, shift = _regression(both, [rows[index] for index in asked], penalty=0.01)
    print(f"{kind}: features {of_features:.2f}, model {of_model:.2f}, shift {shift:.2f}", flush=True)

    weights = dict(zip(names, of_features * by_features, strict=True))
    weights["always"] += shift
    return {"model": of_model, **weights}


def _fit_minutes(engine: Engine, rows: Sequence[Row], writing: Table) -> Table:
    """It starts from the weights for other writing, and prints what it gains on each project from the others."""
    evidence = answers.evidence(engine, Question(ranker.QUESTIONS["minutes"]), [row.sentence for row in rows])
    for row, value in zip(rows, evidence, strict=True):
        row.features["model"] = value
    names = sorted({*writing, *(name for row in rows for name in row.features)})
    features, prior = _features(rows, names), np.array([writing.get(name, 0) for name in names])
    projects, held_out = np.array([row.meeting.partition("/")[0] for row in rows]), np.zeros(len(rows))
    for project in set(projects):
        others = np.flatnonzero(projects != project).tolist()
        weights = _regression(features[others], [rows[index] for index in others], penalty=1, prior=prior)
        held_out[projects == project] = features[projects == project] @ weights
    is_task = np.array([row.is_task for row in rows])
    for source, is_listed in (("other writing", features @ prior >= 0), ("the other projects", held_out >= 0)):
        precision, recall = is_task[is_listed].mean(), is_listed[is_task].mean()
        print(f"minutes, with the weights of {source}: precision {precision:.2f}, recall {recall:.2f}")
    return dict(zip(names, _regression(features, rows, penalty=1, prior=prior), strict=True))


def _features(rows: Sequence[Row], names: Sequence[str]) -> Vector:
    return np.array([[row.features.get(name, 0) for name in names] for row in rows])


def _regression(features: Vector, rows: Sequence[Row], penalty: float, prior: "Vector | float" = 0) -> Vector:
    """Logistic, by Newton's method, with a penalty on the squared distance from `prior`."""
    labels, counts = np.array([row.is_task for row in rows]), np.array([row.count for row in rows])
    weights = np.zeros(features.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = sigmoid(features @ weights)
        hessian = (features.T * (counts * chances * (1 - chances))) @ features + penalty * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, features.T @ (counts * (chances - labels)) + penalty * (weights - prior))
    return weights
