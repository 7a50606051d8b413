"""The protocol for whatever limits a reply's tokens: a grammar, a schema, or a job's own rule."""

from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Logits: TypeAlias = "NDArray[np.float32]"


class Constraint(Protocol):
    """The model chooses freely first, and the vocabulary is masked only if that one token is not allowed."""

    @property
    def binds(self) -> bool:
        """False while the reply is free text, which a limit may cut short."""

    def fresh(self) -> "Constraint":
        """A copy in the same state, for one reply."""

    def allows(self, token: int) -> bool: ...

    def mask(self, logits: Logits) -> None:
        """Set every forbidden token's logit to minus infinity."""

    def accept(self, token: int) -> None:
        """Move on by one allowed token."""

    def forced_tokens(self) -> list[int]:
        """The tokens that must come next, and so are appended without asking the model. It may be empty."""

    def likely_tokens(self, most: int) -> list[int]:
        """Draft tokens for speculation: those that are likely to come next. It may be empty."""
