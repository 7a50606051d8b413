"""A first guess at the marks and capitals of bare English words, by a small bidirectional LSTM.

It sees the words on both sides of a gap, which a language model that reads the text once cannot.
"""

import re
import zlib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from llmkit.core.learning.calibration import log_softmax
from llmkit.core.learning.networks import load_network
from llmkit.core.request import Vector

WEIGHTS_FILE = Path(__file__).with_name("tagger.npz")
MARKS = ("", ",", ".", "?")
CASES = ("lower", "capital", "upper")
EDGE, UNKNOWN = 0, 1
"""The ids of what stands before and after a text, and of a word that is not in the vocabulary."""
ENDINGS = 512


class Guess(NamedTuple):
    """Each array has a row for each word."""

    marks: Vector
    """The log-probability of each of `MARKS` after it."""
    cases: Vector
    """The same for each of `CASES`, where it does not begin a sentence."""
    is_known: Vector
    rarity: Vector
    """The log of its rank by frequency."""
    chances_of_end: Vector
    chances_of_capital: Vector


def guess(keys: Sequence[str]) -> Guess:
    weights, vocabulary = _weights()
    words, endings = np.array([(EDGE, 0), *(ids(key, vocabulary) for key in keys), (EDGE, 0)]).T
    inputs = weights["words"][words] + weights["endings"][endings]
    states = np.hstack([_lstm(inputs, weights, "forward"), _lstm(inputs[::-1], weights, "backward")[::-1]])
    hidden = np.maximum(np.hstack([states[1:-1], states[2:]]) @ weights["hidden"].T + weights["hidden_bias"], 0)
    logits = hidden @ weights["output"].T + weights["output_bias"]
    marks, cases = log_softmax(logits[:, : len(MARKS)]), log_softmax(logits[:, len(MARKS) :])
    known = words[1:-1] != UNKNOWN
    rarity = np.log(np.where(known, words[1:-1], 2 * len(vocabulary)))
    return Guess(marks, cases, known, rarity, np.exp(marks[:, 2:]).sum(axis=1), 1 - np.exp(cases[:, 0]))


@lru_cache(maxsize=4096)
def likeness(one: str, other: str) -> float:
    """The cosine of two words' vectors, which is high for words that play the same part in a sentence."""
    return float(_direction(one) @ _direction(other))


@lru_cache(maxsize=4096)
def _direction(key: str) -> Vector:
    weights, vocabulary = _weights()
    word, ending = ids(key, vocabulary)
    vector: Vector = weights["words"][word] + weights["endings"][ending]
    vector /= np.linalg.norm(vector)
    return vector


def is_known(key: str) -> bool:
    return entry(key) in _weights()[1]


def entry(key: str) -> str:
    """As the vocabulary has it. All numbers of one shape are alike."""
    return re.sub(r"\d", "0", key)


def ids(key: str, vocabulary: Mapping[str, int]) -> tuple[int, int]:
    """Of the word, and of its ending, which says something even about an unknown word."""
    word = entry(key)
    return vocabulary.get(word, UNKNOWN), 1 + zlib.crc32(word[-3:].encode(errors="replace")) % (ENDINGS - 1)


def _lstm(inputs: Vector, weights: Mapping[str, Vector], direction: str) -> Vector:
    recurrent = weights[f"{direction}_state"]
    state = cell = np.zeros(recurrent.shape[1], np.float32)
    states = []
    for from_input in inputs @ weights[f"{direction}_input"].T + weights[f"{direction}_bias"]:
        gates = (from_input + recurrent @ state).reshape(4, -1)
        take, keep, _, show = 0.5 + 0.5 * np.tanh(gates / 2)  # The logistic function, in a form that cannot overflow.
        cell = keep * cell + take * np.tanh(gates[2])
        state = show * np.tanh(cell)
        states.append(state)
    return np.array(states)


@cache
def _weights() -> tuple[dict[str, Vector], dict[str, int]]:
    weights, words = load_network(WEIGHTS_FILE)
    return weights, {word: number for number, word in enumerate(words, UNKNOWN + 1)}
