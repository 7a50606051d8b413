"""Evening out how readily the model fills each field.

A small model tends to say null for the first fields and to put what is left over into the last. That shows on texts
that state nothing, so it is measured there, once, and taken off.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from llmkit.core.engine.engine import Engine
from llmkit.core.jobs import fields
from llmkit.core.learning.memory import Arrays, digest, remembered
from llmkit.core.request import Request, ScoreRequest

_LARGEST_BIAS = 2.0
_LEAST_PROBABILITY = 1e-4


def null_biases(engine: Engine, schema: Any, request_for: Callable[[str], Request]) -> dict[str, float]:
    """What to add to the logit of null in each field that quotes."""
    if len(names := fields.quoting_fields(schema)) < 2:
        return {}
    neutral = [request_for(text) for text in fields.quoting_words()["neutral_texts"]]
    requests = [_null_request(request, fields.empty_data(schema), name) for request in neutral for name in names]

    def measure() -> Arrays:
        results = engine.wait_all([engine.submit(request) for request in requests])
        null = np.exp([scores[0].logprob for scores in results]).clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        return {"lean": np.log((1 - null) / null).reshape(len(neutral), len(names)).mean(axis=0)}

    key = digest("field lean", engine.locate().fingerprint, engine.setup.chat_template, requests)
    lean = remembered(key, measure, use_disk=engine.setup.cache)["lean"]
    return dict(zip(names, (lean - lean.mean()).clip(-_LARGEST_BIAS, _LARGEST_BIAS).tolist(), strict=True))


def _null_request(request: Request, empty: dict[str, Any], name: str) -> ScoreRequest:
    """Asks how likely null is in this field, after those before it were empty."""
    so_far = {key: empty[key] for key in list(empty)[: list(empty).index(name) + 1]}
    written = json.dumps(so_far, ensure_ascii=False).removesuffix(" null}")
    return ScoreRequest(
        request.prompt,
        [" null"],
        system=request.system,
        raw=request.raw,
        preamble=request.preamble,
        examples=request.examples,
        reply_start=request.reply_start + written,
    )
