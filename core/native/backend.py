"""All that the scheduler asks of llama.cpp, as a protocol, so that it can be tested on a fake."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from llmkit.core.constraint import Logits

LARGE_STEP_TOKENS = 64
"""From this size on, every token of a step costs the same."""


@dataclass(frozen=True)
class Chunk:
    """Tokens to append to one slot. Logits are wanted for the last `reads` of them."""

    slot: int
    start: int
    tokens: Sequence[int]
    reads: int
    candidates: int | None = None
    """If set, a `Shortlist` of at least this many tokens will do in place of the whole row."""


class Shortlist(NamedTuple):
    """The tokens with the largest logits of a row, in the order of their ids."""

    tokens: NDArray[np.int32]
    logits: Logits


Row: TypeAlias = "Logits | Shortlist"


@dataclass(frozen=True)
class Work:
    """An estimate of what is about to be computed."""

    read_tokens: int = 0
    written_tokens: int = 0
    sequences: int = 0
    """How many write at once."""


class CacheFullError(Exception):
    """The batch does not fit in the KV cache. Nothing was changed."""


class AbortedError(Exception):
    """The batch was abandoned part-way, so the contents of its slots are unknown."""


class Backend(Protocol):
    """Numbered slots, each holding one sequence's state, over one pool of KV cells that they can share."""

    @property
    def capacity(self) -> int:
        """The KV cells allocated so far."""

    @property
    def batch_tokens(self) -> int:
        """The most tokens that one `decode` takes."""

    @property
    def batch_reads(self) -> int:
        """The most rows of logits that one `decode` gives."""

    @property
    def always_rewinds(self) -> bool:
        """Whether every prefix of every slot can be reused. If not, a prefix needs a snapshot at its end."""

    @property
    def is_recurrent(self) -> bool:
        """Whether each slot holds a state, as a hybrid model's does. No token can then be trimmed off again."""

    @property
    def resize_cost(self) -> float:
        """The time, in steps, that is lost when one step differs in size from a run of equal ones."""

    def step_cost(self, tokens: int) -> float:
        """About how long a `decode` of this many tokens takes, where one token takes 1."""

    def read_state(self, slot: int) -> memoryview: ...

    def write_state(self, slot: int, state: memoryview) -> bool:
        """Fill an empty slot with what `read_state` gave. False if there is no room."""

    def prepare(self, cells: int, slots: int, work: Work) -> None:
        """Have at least so many cells and slots, and be ready for this work. What the slots hold is kept."""

    def decode(self, chunks: Sequence[Chunk], abort: Callable[[], bool]) -> list[Row]:
        """The wanted rows in order, valid until the next call."""

    def can_rewind(self, slot: int, length: int) -> bool:
        """Whether the first `length` tokens of the slot, fewer than it holds, can be reused."""

    def copy(self, source: int, target: int, length: int) -> None:
        """Share the source's first `length` tokens with an empty target."""

    def trim(self, slot: int, length: int) -> None:
        """Keep only the slot's first `length` tokens."""
