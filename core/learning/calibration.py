"""Turning scores into probabilities that are right about as often as they say."""

import numpy as np

from llmkit.core.request import Vector

_MOST_STEPS, _TOLERANCE = 50, 1e-6


def log_softmax(scores: Vector) -> Vector:
    """Over the last axis."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    logprobs: Vector = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return logprobs


def sigmoid(log_odds: Vector) -> Vector:
    chances: Vector = np.exp(-np.logaddexp(0, -log_odds))
    return chances


def fit_weights(scores: Vector, labels: Vector, usual: Vector, spread: Vector) -> Vector:
    """The weights under which `softmax(scores @ weights)` best predicts `labels`, by Newton's method.

    `scores` has an axis for the examples, the labels and the kinds of score. Each weight is expected within its
    `spread` of the `usual` one, or else a few examples that are all right would make every answer look certain.
    """
    rows = np.arange(len(labels))

    def loss(weights: Vector) -> float:
        return float(-log_softmax(scores @ weights)[rows, labels].sum() + (((weights - usual) / spread) ** 2).sum() / 2)

    weights = usual.astype(float)
    for _ in range(_MOST_STEPS):
        probabilities = np.exp(log_softmax(scores @ weights))
        centred = scores - np.einsum("nl,nlk->nk", probabilities, scores)[:, None]
        gradient = (weights - usual) / spread**2 - centred[rows, labels].sum(axis=0)
        hessian = np.einsum("nl,nlj,nlk->jk", probabilities, centred, centred) + np.diag(1 / spread**2)
        step, before = np.linalg.solve(hessian, gradient), loss(weights)
        while loss(weights - step) > before and np.abs(step).max() > _TOLERANCE:
            step /= 2
        weights -= step
        if np.abs(step).max() <= _TOLERANCE:
            break
    return weights
