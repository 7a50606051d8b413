"""All that the scheduler asks of llama.cpp, as a protocol, so that it can be tested on a fake."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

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
    def can_speculate(self) -> bool:
        """Whether the tokens of the last `decode` can be trimmed off again."""

    def step_cost(self, tokens: int) -> float:
        """About how long a `decode` of this many tokens takes, where one token takes 1."""

    def read_state(self, slot: int) -> memoryview: ...

    def write_state(self, slot: int, state: memoryview) -> bool:
        """Fill an empty slot with what `read_state` gave. False if there is no room."""

    def prepare(self, cells: int, tokens: int) -> None:
        """Have at least `cells` in the pool, and be ready to compute about `tokens` more. The slots are kept."""

    def decode(self, chunks: Sequence[Chunk], abort: Callable[[], bool]) -> list[Logits]:
        """The wanted rows in order, valid until the next call."""

    def can_rewind(self, slot: int, length: int) -> bool:
        """Whether the first `length` tokens of the slot, fewer than it holds, can be reused."""

    def copy(self, source: int, target: int, length: int) -> None:
        """Share the source's first `length` tokens with an empty target."""

    def trim(self, slot: int, length: int) -> None:
        """Keep only the slot's first `length` tokens."""
