import numpy as np
import pytest

from llmkit.core.learning import kernel_ridge
from llmkit.core.learning.calibration import fit_weights, log_softmax
from llmkit.core.learning.kernel_ridge import KernelRidge


def clusters(count, noise, seed=0):
    centres, random = np.random.default_rng(99).normal(size=(3, 24)), np.random.default_rng(seed)
    labels = np.arange(count) % 3
    vectors = centres[labels] + noise * random.normal(size=(count, 24))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), labels


def test_the_left_out_scores_are_those_of_a_fit_without_that_example():
    vectors, labels = clusters(30, 2)
    _, left_out = KernelRidge.fit(vectors, labels, 3)
    without_first, _ = KernelRidge.fit(vectors[1:], labels[1:], 3)
    assert left_out[0] == pytest.approx(without_first.scores(vectors[0]), abs=1e-3)


def test_more_examples_than_landmarks_are_all_learnt_from(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_MOST_LANDMARKS", 40)
    monkeypatch.setattr(kernel_ridge, "_BLOCK_ROWS", 64)
    classifier, left_out = KernelRidge.fit(*clusters(300, 1), 3)
    vectors, labels = clusters(300, 1, seed=1)
    assert (len(classifier.landmarks), len(left_out)) == (40, 300)
    assert (classifier.scores(vectors).argmax(axis=1) == labels).mean() > 0.95


def test_the_probabilities_are_right_about_as_often_as_they_say():
    vectors, labels = clusters(300, 2.5)
    classifier, left_out = KernelRidge.fit(vectors, labels, 3)
    (weight,) = fit_weights(left_out[..., None], labels, np.array([20.0]), np.array([20.0]))
    vectors, labels = clusters(3000, 2.5, seed=1)
    probabilities = np.exp(log_softmax(weight * classifier.scores(vectors)))
    accuracy = (probabilities.argmax(axis=1) == labels).mean()
    assert 0.6 < accuracy < 0.9 and probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
