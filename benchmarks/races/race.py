"""What a race is made of."""

import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import llmkit
from benchmarks.command_line import BenchmarkError
from corpora.clones import Clones

T = TypeVar("T")
# Both sides get this before the clock starts. It is like no record, so it warms only what the records share.
WARM_UP = "um the blue kite is is in the shed behind the uh barn"


@dataclass(frozen=True)
class Track:
    """The conditions of one round."""

    model: Path
    params: llmkit.Params
    """What llmkit chooses for this model on this machine."""
    peer: Path
    clones: Clones
    records: int | None
    clients: int
    slots: int
    server_flags: Sequence[str]
    peer_starts: bool = False

    def peer_command(self, program: str) -> list[str]:
        """With the same file, threads and layers on the GPU as llmkit has."""
        same = ["-m", str(self.model), "-t", str(self.params.threads), "-ngl", str(self.params.gpu_layers)]
        return [peer_program(self.peer, program), *same]

    def in_turn(self, ours: Callable[[], T], theirs: Callable[[], T]) -> tuple[T, T]:
        """Ours and theirs. The side that starts changes with each round, since a machine's speed drifts."""
        if self.peer_starts:
            first = theirs()
            return ours(), first
        return ours(), theirs()


@dataclass(frozen=True)
class Result:
    job: str
    peer: str
    ratio: float
    """Above 1, llmkit is faster."""
    details: str
    caveat: str = ""
    """Why the ratio does not count, if it does not."""


@dataclass(frozen=True)
class Race:
    name: str
    program: str
    run: Callable[[Track], list[Result]]


@dataclass(frozen=True)
class Timed(Generic[T]):
    seconds: float
    output: T


def timed(work: Callable[[], T]) -> Timed[T]:
    started = time.perf_counter()
    output = work()
    return Timed(time.perf_counter() - started, output)


def peer_program(folder: Path, name: str) -> str:
    if not (path := shutil.which(name, path=folder.resolve())):
        raise BenchmarkError(f"{folder} has no {name}; put it there, or name only the races that do not need it")
    return path


def unequal_work(ours: Sequence[str], theirs: Sequence[str]) -> str:
    """A caveat if one side wrote much less. The replies are not the same, since batches round differently."""
    less, more = sorted(sum(map(len, replies)) for replies in (ours, theirs))
    return "" if less > 0.85 * more else "the sides did not write equally much"
