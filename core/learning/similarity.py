"""Ranking a folder's tags for a note by embedding: each tag is the mean of its name and of the notes that have it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from llmkit.core.language import lexicon, tag_names

Vector = np.ndarray[Any, Any]
# In cosine similarity. docs/quality.md gives what they achieve.
_MENTION_WEIGHT = 0.1
_SURE_MARGIN, _SURE_SCORE, _HOPELESS_SCORE = 0.03, 0.27, 0.17
_NEAR_THE_BEST = 0.9
_SHORTLIST = 8
_LOG_ODDS_PER_SCORE = 10


@dataclass(frozen=True)
class Ranking:
    tags: tuple[str, ...]
    sure: bool
    priors: dict[str, float]
    """The likeliest tags, each with its distance from the best in log-odds, for the language model."""


def is_covered(text: str) -> bool:
    """Whether it is English, the only language that the embedding model knows."""
    return lexicon.detect(tag_names.words(text[:4000])).code == "en"


class Similarity:
    def __init__(
        self,
        tags: Sequence[str],
        name_vector: Callable[[str], Vector],
        examples: Iterable[tuple[Iterable[str], Vector]],
    ) -> None:
        self._tags = tags
        self._mentions = tag_names.Mentions(tags)
        rows = {tag_names.identity(tag): row for row, tag in enumerate(tags)}
        sums = np.array([name_vector(tag_names.spoken(tag)) for tag in tags])
        for own, vector in examples:
            sums[[rows[key] for key in set(map(tag_names.identity, own)) if key in rows]] += vector
        self._means = sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def rank(self, text: str, vector: Vector, most: int) -> Ranking:
        scores = self._means @ vector + _MENTION_WEIGHT * np.log1p(self._mentions.count(text))
        order = np.argsort(-scores, kind="stable")[: max(most, _SHORTLIST)]
        best, second = scores[order[0]], scores[order[1]] if len(order) > 1 else -1
        if best < _HOPELESS_SCORE:
            return Ranking((), True, {})
        tags = tuple(self._tags[row] for row in order[:most] if scores[row] >= max(_NEAR_THE_BEST * best, _SURE_SCORE))
        priors = {self._tags[row]: float(scores[row] - best) * _LOG_ODDS_PER_SCORE for row in order}
        return Ranking(tags, bool(best >= _SURE_SCORE and best - second >= _SURE_MARGIN), priors)
