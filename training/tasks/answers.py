"""What the models make of each sentence. It is kept on disk, since a change to the features leaves it as it was."""

import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from llmkit import Engine
from llmkit.core.jobs.few_shot import FewShot
from llmkit.core.jobs.job import gather, run_steps
from llmkit.core.jobs.judging.question import Question, scale
from llmkit.core.learning.memory import digest
from llmkit.core.request import Vector

FOLDER = Path(__file__).parents[2] / "build" / "answers"


def evidence(engine: Engine, question: Question, texts: Sequence[str]) -> list[float]:
    name = digest(engine.locate().fingerprint, FewShot.load(question.name))
    margins = _cached(name, texts, lambda missing: run_steps(engine, gather(map(question.margin, missing))))
    return list(map(scale(engine, question.name).evidence, margins))


def vectors(engine: Engine, texts: Sequence[str]) -> Vector:
    return np.array(_cached(digest(engine.locate_embedding_model().fingerprint), texts, engine.embed))


def _cached(name: str, texts: Sequence[str], compute: Callable[[list[str]], Any]) -> list[Any]:
    path = FOLDER / name
    known = pickle.loads(path.read_bytes()) if path.exists() else {}
    if missing := [text for text in dict.fromkeys(texts) if text not in known]:
        known.update(zip(missing, compute(missing), strict=True))
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(known))
    return [known[text] for text in texts]
