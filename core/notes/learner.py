"""The probability that the user would give a tag to a note: logistic regression, fitted to the folder itself.

A first pass weighs the evidence for each tag alone. A second one adds what the first said of the note's other tags.
"""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llmkit.core.learning.calibration import fit_weights, sigmoid
from llmkit.core.notes.evidence import Evidence, Examples
from llmkit.core.notes.profile import Profile
from llmkit.core.request import Vector

USUAL_WEIGHTS_FILE = Path(__file__).with_name("usual_weights.toml")
Weights = Mapping[str, Mapping[str, float]]
"""For the passes `alone` and `together`, the weight of each kind of evidence."""
SPREAD = 1.0
"""How far a folder's own weights are expected to lie from the usual ones."""
_SHORTLIST_TAGS = 20
_BLOCK_ROWS = 256
_UNFAMILIAR_PERCENT = 5
# In log-odds. The tag that comes first has often been lucky, and on new notes is right less often than the fit says.
_OPTIMISM = 0.3
# The sign that a weight must have. It is positive for all other kinds of evidence, and 0 allows either.
_SIGNS = {"always": 0, "others_likely": -1, "behind_the_best": -1, "beyond_even": -1}


@dataclass(frozen=True)
class _Shortlists:
    """Each array has a row for each note, and a column for each of its likeliest tags."""

    labels: Vector
    evidence: dict[str, Vector]


class Learner:
    def __init__(self, examples: Examples, usual: Weights | None = None, spread: float = SPREAD) -> None:
        self._examples, self._evidence, self._spread = examples, Evidence(examples), spread
        self._usual = usual or tomllib.loads(USUAL_WEIGHTS_FILE.read_text(encoding="utf-8"))
        targets, rows = examples.targets, np.arange(len(examples.targets))
        self._counts, self._pair_counts = targets.sum(axis=0), targets.T @ targets
        np.fill_diagonal(self._pair_counts, 0)
        # Most examples have a tag, so the regression hardly learns what a note on a wholly new subject looks like.
        nearest = np.sort(examples.vectors @ examples.vectors.T, axis=1)[:, -2]
        self._familiar = max(float(np.percentile(nearest, _UNFAMILIAR_PERCENT)), 0.01)

        shortlists = self._shortlists(examples.profiles, examples.vectors, rows)
        own = np.take_along_axis(targets, shortlists.labels, axis=1)
        # A tag that no other note has is in the vocabulary only because of this one, which gives the answer away.
        is_known = self._counts[shortlists.labels] > own
        self.weights = {"alone": self._fit("alone", shortlists.evidence, own, is_known)}
        evidence = self._with_other_tags(shortlists, own, is_known)
        self.weights["together"] = self._fit("together", evidence, own, is_known)
        self.left_out = self._by_tag(shortlists, evidence, is_known, nearest)
        """For each example, the probabilities that it would get without its tags."""

    def probabilities(self, profiles: Sequence[Profile], vectors: Vector) -> list[dict[str, float]]:
        """For notes that are not among the examples."""
        shortlists = self._shortlists(profiles, vectors)
        is_known = self._counts[shortlists.labels] > 0
        evidence = self._with_other_tags(shortlists, np.zeros(is_known.shape), is_known)
        return self._by_tag(shortlists, evidence, is_known, (vectors @ self._examples.vectors.T).max(axis=1))

    def _shortlists(self, profiles: Sequence[Profile], vectors: Vector, rows: "Vector | None" = None) -> _Shortlists:
        labels, blocks = [], []
        for start in range(0, len(profiles), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            evidence = self._evidence.of(profiles[block], vectors[block], None if rows is None else rows[block])
            labels.append(np.argsort(-_log_odds(evidence, self._usual["alone"]), axis=1)[:, :_SHORTLIST_TAGS])
            blocks.append({kind: np.take_along_axis(each, labels[-1], axis=1) for kind, each in evidence.items()})
        joined = {kind: np.concatenate([block[kind] for block in blocks]) for kind in blocks[0]}
        return _Shortlists(np.concatenate(labels), joined)

    def _with_other_tags(self, shortlists: _Shortlists, own: Vector, is_known: Vector) -> dict[str, Vector]:
        """`own` is 1 for an example's own tags, whose pairs must not count as evidence about itself."""
        labels, log_odds = shortlists.labels, _log_odds(shortlists.evidence, self.weights["alone"])
        likely = sigmoid(log_odds) * is_known
        own_pairs = own[:, :, None] * own[:, None, :] * (1 - np.eye(labels.shape[1]))
        pair_counts = self._pair_counts[labels[:, :, None], labels[:, None, :]] - own_pairs
        best = np.where(is_known, log_odds, log_odds.min()).max(axis=1, keepdims=True)
        return shortlists.evidence | {
            "goes_with_others": np.einsum("nj,njt->nt", likely / (self._counts[labels] - own + 1), pair_counts),
            "others_likely": likely.sum(axis=1, keepdims=True) - likely,
            "behind_the_best": best - log_odds,
            # People forget even the plainest tag, so more evidence adds little to a tag that is likely already.
            "beyond_even": log_odds.clip(min=0),
        }

    def _fit(self, name: str, evidence: Mapping[str, Vector], own: Vector, is_known: Vector) -> dict[str, float]:
        """Evidence whose weight gets the wrong sign is left out.

        Leaving a note out makes its own tag a little rarer. Where all tags are equally common, such a weight would
        find the tag by that alone, and promise an accuracy that no new note gets.
        """
        kinds = list(evidence)
        while True:
            features = np.column_stack([evidence[kind][is_known] for kind in kinds])
            # Logistic regression is a choice between two labels, of which one always scores 0.
            scores = np.stack([np.zeros_like(features), features], axis=1)
            usual = np.array([self._usual[name].get(kind, 0) for kind in kinds])
            fitted = fit_weights(scores, own[is_known].astype(int), usual, np.full(len(usual), self._spread))
            weights = dict(zip(kinds, fitted.tolist(), strict=True))
            kinds = [kind for kind, weight in weights.items() if weight * _SIGNS.get(kind, 1) >= 0]
            if len(kinds) == len(weights):
                return dict.fromkeys(evidence, 0.0) | weights

    def _by_tag(
        self, shortlists: _Shortlists, evidence: Mapping[str, Vector], is_known: Vector, nearest: Vector
    ) -> list[dict[str, float]]:
        """`nearest` is each note's similarity to its nearest example."""
        familiarity = (nearest / self._familiar).clip(0, 1) ** 2
        probabilities = sigmoid(_log_odds(evidence, self.weights["together"]) - _OPTIMISM) * familiarity[:, None]
        return [
            {self._examples.tags[label]: float(each) for label, each in zip(labels[known], row[known], strict=True)}
            for labels, row, known in zip(shortlists.labels, probabilities, is_known, strict=True)
        ]


def _log_odds(evidence: Mapping[str, Vector], weights: Mapping[str, float]) -> Vector:
    total: Vector = np.sum([weights.get(kind, 0) * each for kind, each in evidence.items()], axis=0)
    return total
