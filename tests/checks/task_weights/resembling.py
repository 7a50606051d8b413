"""Fits the two classifiers of core/jobs/tasks/resemblance.py."""

import textwrap
import zlib
from collections import Counter

import numpy as np
from fitting import regression, vectors

from llmkit.core.jobs.tasks import judge, resemblance
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language import lexicon
from llmkit.core.language.spelling import keys

FOLDS = 4
MOST_PHRASES = 700
# These happen to be common in all three corpora, and yet name a subject.
SUBJECTS = """action channel concept cost expensive feature individual million original requirements research scale
    switch system target technical user users"""


def fit(engine, rows):
    """Writes the weights, and adds to each row's signs its scores from fits that did not see its meeting."""
    common = common_words(rows)
    english = Phrasing(lexicon.fallback())
    phrases = [resemblance.phrases(row.tidy, english, common) for row in rows]
    embedded = np.column_stack([vectors(engine, [row.tidy for row in rows]), np.ones(len(rows))])

    def classifiers(indices):
        own = [index for index in indices if rows[index].corpus != "excerpt"]
        # AMI's meetings all have one subject, which a classifier of meanings would learn.
        varied = [index for index in own if rows[index].corpus != "ami"]
        return (
            phrase_weights([phrases[index] for index in own], [rows[index] for index in own]),
            regression(embedded[varied], [rows[index] for index in varied], penalty=0.5),
        )

    folds = [zlib.crc32(row.group.encode()) % FOLDS for row in rows]
    for left_out in range(FOLDS):
        by_phrase, by_meaning = classifiers([index for index, fold in enumerate(folds) if fold != left_out])
        for index in (index for index, fold in enumerate(folds) if fold == left_out):
            rows[index].signs[judge.PHRASES] = sum(by_phrase.get(phrase, 0) for phrase in phrases[index])
            rows[index].signs[judge.MEANING] = embedded[index] @ by_meaning
    write(common, *classifiers(range(len(rows))))


def common_words(rows):
    """Those of the written remarks that a quarter of the meetings in each corpus use."""
    common = {key for row in rows if row.corpus == "remarks" for key in keys(row.tidy)} - set(SUBJECTS.split())
    for corpus in ("ami", "zoom"):
        used = {(row.meeting, key) for row in rows if row.corpus == corpus for key in keys(row.tidy)}
        meetings = len({meeting for meeting, _ in used})
        common &= {key for key, count in Counter(key for _, key in used).items() if 4 * count >= meetings}
    return common | lexicon.fallback().grammar.function_words


def phrase_weights(phrases, rows):
    """For the phrases whose number of tasks is furthest from what chance gives. `START`, in every row, is the bias."""
    seen, in_tasks = Counter(), Counter()
    for own, row in zip(phrases, rows, strict=True):
        seen.update(dict.fromkeys(own, row.count))
        in_tasks.update(dict.fromkeys(own if row.is_task else (), row.count))
    expected = {phrase: count * in_tasks["START"] / seen["START"] for phrase, count in seen.items()}
    telling = sorted(seen, key=lambda each: (-abs(in_tasks[each] - expected[each]) / (expected[each] + 3) ** 0.5, each))
    names = sorted({"START", *telling[:MOST_PHRASES]})
    features = np.array([[name in own for name in names] for own in phrases], dtype=float)
    return dict(zip(names, regression(features, rows, penalty=10), strict=True))


def write(common, by_phrase, by_meaning):
    lines = [
        "# Written by tests/checks/task_weights/fit.py.",
        'common_words = """',
        *textwrap.wrap(" ".join(sorted(common)), 120),
        '"""',
        "# A weight for each number of a vector, and then the bias.",
        "meaning = [",
        *textwrap.wrap(", ".join(f"{weight:.2f}" for weight in by_meaning), 120),
        "]",
        "",
        "[phrases]",
        *(f'"{name}" = {weight:.2f}' for name, weight in by_phrase.items()),
    ]
    resemblance.WEIGHTS_FILE.write_text("\n".join(lines) + "\n")
