"""What a benchmark times. Each gives its figure for one trial."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

from llmkit.core.constraint import Logits
from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.choices.job import Choose
from llmkit.core.jobs.cleanup.job import Cleanup
from llmkit.core.jobs.filter import Filter
from llmkit.core.jobs.instruction import Run
from llmkit.core.jobs.job import Job
from llmkit.core.jobs.tags.job import Tags
from llmkit.core.jobs.tasks.decompose import Decompose
from llmkit.core.jobs.tasks.job import ExtractTasks
from llmkit.core.request import Request
from llmkit.core.sampling import Sampling

MEMO = "um so we should uh send the the report to the board no wait the auditors and then book a room"
_NOTE = "The roof is leaking again. Please call the builder before Friday. I paid for the last repair in May."
_RECORDS = ["Two lamps for Mia Berg, please.", "The parcel came broken.", "Do you ship to Porto?"]
_ORDER = {"properties": {name: {"type": ["string", "null"]} for name in ("product", "customer")}}


@dataclass(frozen=True)
class Workload:
    name: str
    unit: str
    measure: Callable[[Engine, int], float]
    """Given the engine, and how many times the smoke test's size to use."""


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _request(engine: Engine, start: int, read: int, write: int) -> Request:
    """Tokens that no other request begins with and that speculation cannot predict, so that every one is computed."""
    size = engine.tokenizer.size
    ids = (token for token in range(size // 4 + start, 2 * size) if token % size not in engine.tokenizer.end_tokens)
    prompt = [next(ids) % size for _ in range(read)]
    reply = _FixedReply([next(ids) % size for _ in range(write)] + [min(engine.tokenizer.end_tokens)])
    return Request(prompt, constraint=reply, sampling=Sampling(max_tokens=write))


class _FixedReply:
    """A constraint that allows only these tokens, in order, and offers no draft tokens."""

    binds = True

    def __init__(self, tokens: list[int]) -> None:
        self._remaining = tokens

    def fresh(self) -> "_FixedReply":
        return _FixedReply(self._remaining)

    def allows(self, token: int) -> bool:
        return token == self._remaining[0]

    def mask(self, logits: Logits) -> None:
        logits[:] = float("-inf")
        logits[self._remaining[0]] = 0

    def accept(self, token: int) -> None:
        self._remaining = self._remaining[1:]

    def forced_tokens(self) -> list[int]:
        return []

    def likely_tokens(self, most: int) -> list[int]:
        return []


def _load(engine: Engine, scale: int) -> float:
    engine.close()
    return _seconds(engine.load)


def _first_token(engine: Engine, scale: int) -> float:
    return _seconds(lambda: engine.wait(engine.submit(_request(engine, 0, 64, 1))))


def _prefill(engine: Engine, scale: int) -> float:
    return 96 * scale / _seconds(lambda: engine.wait(engine.submit(_request(engine, 1, 96 * scale, 1))))


def _decode(engine: Engine, scale: int) -> float:
    return 20 * scale / _seconds(lambda: engine.wait(engine.submit(_request(engine, 2, 1, 20 * scale))))


def _batched(engine: Engine, scale: int) -> float:
    for number in range(16):
        engine.submit(_request(engine, 3 + number, 1, 5 * scale))
    return 16 * 5 * scale / _seconds(engine.run_all)


def _records(job: Job[Any]) -> Callable[[Engine, int], float]:
    """Each trial has texts of its own, so that it finds only the job's prefix in the cache."""
    numbers = count(1)

    def measure(engine: Engine, scale: int) -> float:
        texts = [f"{next(numbers)}. {text}" for text in _RECORDS * scale]
        return _seconds(lambda: list(job.run_many(engine, texts)))

    return measure


def _job(job: Job[Any], text: str) -> Callable[[Engine, int], float]:
    return lambda engine, scale: _seconds(lambda: list(job.run_many(engine, [text])))


# In the order of a trial: it begins with a fresh load, so that it finds nothing in the prefix cache.
WORKLOADS = (
    Workload("load", "s", _load),
    Workload("first_token", "s", _first_token),
    Workload("prefill", "tokens/s", _prefill),
    Workload("decode", "tokens/s", _decode),
    Workload("batched", "tokens/s", _batched),
    Workload("cleanup", "s", _job(Cleanup(), MEMO)),
    Workload("extract_tasks", "s", _job(ExtractTasks(), _NOTE)),
    Workload("decompose", "s", _job(Decompose(), "Boil an egg")),
    Workload("tags", "s", _job(Tags(["home", "travel", "music", "health"]), _NOTE)),
)
# These are measured last and apart, so that `overall` and the peak memory still compare with every stored baseline.
RECORD_WORKLOADS = (
    Workload("choices", "s", _records(Choose("Is this message a complaint?", ["yes", "no"]))),
    Workload("filter", "s", _records(Filter("is a complaint"))),
    Workload("fields", "s", _records(Run("Extract the order.", schema=_ORDER, quote=True))),
)
