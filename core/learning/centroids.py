"""A nearest-centroid classifier: each label is the mean of the embeddings of its name and of its examples."""

from collections.abc import Iterable, Sequence

import numpy as np

from llmkit.core.request import Vector


class Centroids:
    def __init__(self, name_vectors: Sequence[Vector], examples: Iterable[tuple[set[int], Vector]]) -> None:
        """A label is known by its place in `name_vectors`. Each example is its labels and its vector."""
        sums = np.array(name_vectors)
        for labels, vector in examples:
            sums[list(labels)] += vector
        self._centroids: Vector = sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def similarities(self, vector: Vector) -> Vector:
        """The cosine similarity of a unit vector to each label."""
        similarities: Vector = self._centroids @ vector
        return similarities
