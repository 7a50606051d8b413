"""The weights from which the learner of `tags --write` starts: the mean of those that three folders of notes give."""

from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from corpora.clones import Clones
from llmkit import NoteTagger
from llmkit.core.notes import adviser
from llmkit.core.notes.evidence import Examples
from llmkit.core.notes.learner import USUAL_WEIGHTS_FILE, Learner, Weights

FOLDERS = {
    "Xuanwo/blog": "content",
    "jackyzha0/jackyzha0.github.io": "content",
    "mmistakes/made-mistakes-jekyll": "src/_posts",
}
ROUNDS = 2  # The weights also choose each note's shortlist, so the second round has better ones to learn from.
START: Weights = {"alone": {"classifier": 4, "like_its_name": 2, "named": 1}, "together": {}}
LOOSE = 2  # How far a folder's own weights may lie from the usual ones.


def train(clones: Clones) -> None:
    usual = START
    for _ in range(ROUNDS):
        fits = [_fitted(clones.path(repository) / folder, usual) for repository, folder in FOLDERS.items()]
        usual = {
            name: {kind: fmean(fit[name][kind] for fit in fits) for kind in table} for name, table in fits[0].items()
        }
    lines = ["# What each kind of evidence adds to the log-odds of a tag. Written by `python -m training tags`."]
    for name, table in usual.items():
        lines += ["", f"[{name}]", *(f"{kind} = {weight:.2f}" for kind, weight in table.items())]
    USUAL_WEIGHTS_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _fitted(folder: Path, usual: Weights) -> Weights:
    """It runs `tags --check`, so that the notes are read as any others are, and keeps the learner that this makes."""
    learners = []

    def learner(examples: Examples) -> Learner:
        learners.append(Learner(examples, usual, LOOSE))
        return learners[-1]

    with patch.object(adviser, "Learner", learner):
        print(next(each for each in NoteTagger().check(folder) if each.min_probability == 0.5), flush=True)
    return learners[0].weights
