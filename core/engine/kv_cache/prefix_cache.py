"""Which tokens each of the backend's slots holds, so that no prefix is computed twice.

A slot keeps its tokens after its request has ended. A new request takes the longest prefix that any slot can give:
part of a slot where the model can rewind, and a whole slot (a snapshot) where it cannot. A few slots are set aside
for the prefixes that many requests share, which would otherwise be pushed out by the requests' own tails.
"""

from dataclasses import dataclass, field
from itertools import count

from llmkit.core.engine.sequence import TokenSequence, agree_at, common_length
from llmkit.core.native.backend import Backend

_SLOTS_A_SESSION = 3


@dataclass(eq=False)
class Slot:
    number: int
    set_aside: bool
    """Whether it is kept for shared prefixes, and never runs a request."""
    tokens: list[int] = field(default_factory=list)
    busy: bool = False
    used_at: int = 0
    heirs: list[TokenSequence] = field(default_factory=list)
    """The sequences that go on from this snapshot."""
    is_for_heirs_only: bool = False
    session: object = None
    """The conversation whose context it holds between two turns."""

    @property
    def is_awaited(self) -> bool:
        return any(heir.state != "done" for heir in reversed(self.heirs))

    @property
    def worth(self) -> tuple[bool, bool, int]:
        """The idle slot with the least is overwritten first."""
        return self.is_awaited, bool(self.session), 0 if self.is_for_heirs_only else self.used_at


class PrefixCache:
    def __init__(self, backend: Backend, slots: int, prefix_slots: int) -> None:
        self._backend = backend
        self._slots = [Slot(number, set_aside=number < prefix_slots) for number in range(slots)]
        self._clock = count(1)

    @property
    def slots(self) -> int:
        return len(self._slots)

    def add_slots(self, total: int) -> None:
        self._slots += [Slot(number, set_aside=False) for number in range(len(self._slots), total)]

    @property
    def occupied(self) -> int:
        """How many slots hold a request's tokens, whether it is running or has ended."""
        return sum(1 for slot in self._slots if not slot.set_aside and (slot.tokens or slot.busy))

    @property
    def spare(self) -> int:
        """How many slots could take a request or a snapshot without overwriting one that is wanted."""
        return sum(not (slot.set_aside or slot.busy or slot.is_awaited or slot.session) for slot in self._slots)

    @property
    def contexts(self) -> list[list[int]]:
        """The tokens that are held for sessions."""
        return [slot.tokens for slot in self._slots if slot.session]

    def match(self, tokens: list[int], limit: int) -> tuple[Slot | None, int]:
        """The slot that can give the longest prefix of `tokens`, up to `limit`, and that prefix's length."""
        best, longest = None, 0
        for slot in self._slots:
            if agree_at(longest, slot.tokens, tokens):
                length = min(common_length(slot.tokens, tokens), limit)
                if length > longest and (length == len(slot.tokens) or self._backend.can_rewind(slot.number, length)):
                    best, longest = slot, length
        return best, longest

    def longest_seen(self, tokens: list[int]) -> int:
        """How much of `tokens` some slot holds, whether or not it can give it."""
        longest = 0
        for slot in self._slots:
            if agree_at(longest, slot.tokens, tokens):
                longest = max(longest, common_length(slot.tokens, tokens))
        return longest

    def acquire(self, donor: Slot | None, length: int) -> Slot:
        """A slot for a running request, holding the donor's first `length` tokens."""
        slot = self._fork(donor, length, set_aside=False)
        slot.busy = True
        return slot

    def release(self, slot: Slot, *, keep: bool = True) -> None:
        slot.busy = False
        slot.used_at = next(self._clock)
        if not keep:
            self._clear(slot)

    def hold(self, slot: Slot, session: object) -> None:
        """Let other work overwrite this idle slot last. The sessions that spoke longest ago lose that right first."""
        if session:
            slot.session = session
            held = sorted((each for each in self._slots if each.session), key=lambda each: each.used_at)
            for oldest in held[: -max(1, len(self._slots) // _SLOTS_A_SESSION)]:
                oldest.session = None

    def let_go(self, session: object) -> None:
        for slot in self._slots:
            if slot.session is session:
                slot.session = None

    def snapshot(self, slot: Slot, length: int, *, set_aside: bool) -> Slot:
        """Keep a running slot's first `length` tokens for other requests."""
        prefix = slot.tokens[:length]
        for other in self._slots:
            if not other.busy and (other.set_aside or not set_aside) and other.tokens == prefix:
                other.used_at = next(self._clock)
                return other
        return self._fork(slot, length, set_aside)

    def restore(self, tokens: list[int], state: memoryview, *, set_aside: bool) -> bool:
        """Put a saved state into an idle slot. False if the pool has no room for it."""
        slot = self._fork(None, 0, set_aside)
        if restored := self._backend.write_state(slot.number, state):
            slot.tokens = tokens
        else:
            self._clear(slot)
        return restored

    def trim(self, slot: Slot, length: int) -> None:
        self._backend.trim(slot.number, length)
        del slot.tokens[length:]

    def evict(self, *, wanted_too: bool = True) -> bool:
        """Free the cells of the idle slot that is least likely to be wanted. False if there is none."""
        idle = [slot for slot in self._slots if slot.tokens and not slot.busy]
        if not wanted_too:
            idle = [slot for slot in idle if not (slot.set_aside or slot.session or slot.is_awaited)]
        if idle:
            self._clear(min(idle, key=lambda slot: (bool(slot.session), slot.set_aside, slot.is_awaited, slot.used_at)))
        return bool(idle)

    def _fork(self, donor: Slot | None, length: int, set_aside: bool) -> Slot:
        """Give the least recently used idle slot the donor's first `length` tokens. It may be the donor itself."""
        if donor:
            donor.used_at = next(self._clock)
        idle = (slot for slot in self._slots if not slot.busy and slot.set_aside == set_aside)
        target = min(idle, key=lambda slot: slot.worth)
        target.heirs, target.session, target.is_for_heirs_only = [], None, False
        if target is not donor:
            self._clear(target)
        if donor:
            if target is not donor:
                self._backend.copy(donor.number, target.number, length)
            elif length < len(donor.tokens):
                self._backend.trim(donor.number, length)
            target.tokens = donor.tokens[:length]
        target.used_at = next(self._clock)
        return target

    def _clear(self, slot: Slot) -> None:
        self._backend.trim(slot.number, 0)
        slot.tokens, slot.heirs, slot.session = [], [], None
        slot.used_at = 0
