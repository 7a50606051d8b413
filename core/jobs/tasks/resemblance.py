"""How much a spoken English sentence resembles known tasks, in its turns of phrase and in its meaning.

Both scores are log-odds from a linear classifier. They catch wording that no pattern foresaw.
"""

import tomllib
from collections.abc import Container
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language.spelling import keys
from llmkit.core.request import EmbedRequest

WEIGHTS_FILE = Path(__file__).with_name("resemblance.toml")
_EMBEDDING_MODEL_FILE = "all-MiniLM-L6-v2"


@cache
def _weights() -> dict[str, Any]:
    weights = tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights | {"common_words": frozenset(weights["common_words"].split())}


def phrases(text: str, phrasing: Phrasing, common_words: Container[str]) -> set[str]:
    """Its words and pairs of words. What it is about is blanked out, so that no subject is a sign of a task."""
    words = ["START"]
    for key in keys(text):
        word = key if key in common_words else "VERB" if phrasing.is_work(key) else "OTHER"
        if not word == words[-1] == "OTHER":
            words.append(word)
    words.append("QUESTION" if text.endswith("?") else "END")
    return {*words, *map(" ".join, pairwise(words))}


def phrase_score(text: str, phrasing: Phrasing) -> float:
    weights = _weights()
    return float(sum(weights["phrases"].get(each, 0) for each in phrases(text, phrasing, weights["common_words"])))


def can_score_meaning(engine: Engine) -> bool:
    """The weights hold for one embedding model's vectors only."""
    model = engine.optional_embedding_model()
    return model is not None and model.path.name.startswith(_EMBEDDING_MODEL_FILE)


def meaning_score(text: str) -> Steps[float]:
    (vector,) = yield [EmbedRequest(text)]
    *weights, bias = _weights()["meaning"]
    return float(vector @ weights + bias)
