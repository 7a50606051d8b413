"""One score for each excerpt, from its words and its meaning."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from llmkit.core.request import Vector
from llmkit.core.search.index import Index

_WORDS_WEIGHT, _ALL_WORDS_WEIGHT = 0.75, 0.5


class Ranking(NamedTuple):
    numbers: Vector
    scores: Vector
    rarities: Mapping[str, float]
    """The weight of each of the query's terms."""


def ranking(index: Index, terms: Sequence[str], vector: "Vector | None") -> Ranking:
    """The cosine, plus BM25 as a share of what an excerpt with each term once would get.

    BM25 counts by the share of the query that the excerpt holds, so that one word of several does not outweigh the
    meaning. An excerpt with every term gets more, which puts an exact code ahead of texts about similar codes.
    """
    numbers = index.numbers()
    bm25, held, rarities = np.zeros(len(numbers)), np.zeros(len(numbers)), {}
    for term in terms:
        places, weights = index.occurrences(term, numbers)
        rarities[term] = math.log(1 + (len(numbers) - len(places) + 0.5) / (len(places) + 0.5))
        bm25[places] += rarities[term] * weights
        held[places] += rarities[term]
    total = sum(rarities.values()) or 1
    scores = _WORDS_WEIGHT * (bm25 / total) * (held / total) + _ALL_WORDS_WEIGHT * np.isclose(held, total)
    if vector is not None:
        scores += index.cosines(vector, numbers)
    return Ranking(numbers, scores, rarities)
