"""What is asked of the engine, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from llmkit.core.constraint import Constraint
from llmkit.core.sampling import Sampling

if TYPE_CHECKING:
    import numpy as np

Vector: TypeAlias = "np.ndarray[Any, Any]"
FinishReason = Literal["eos", "stop", "max_tokens", "context_full", "cancelled"]
State = Literal["waiting", "running", "preempted", "done"]
Schema = Mapping[str, Any] | bool
_UNSTATED_REPLY_TOKENS = 1024
CUT_SHORT: tuple[FinishReason, ...] = ("context_full", "max_tokens")


@dataclass(frozen=True)
class Tool:
    """A function that the model may ask for. llmkit runs none itself."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    """A JSON Schema for the arguments."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]
    id: str = "call00000"


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: Sequence[ToolCall] = ()
    answers: ToolCall | None = None
    """For the role "tool": the call whose result this is."""
    reasoning: str = field(default="", repr=False)
    """The assistant's thought, which some templates show the model again between its tool calls."""


Prompt = str | Sequence[Message] | Sequence[int]


@dataclass(frozen=True)
class Prompted:
    """Text is one user message, or with `raw` the whole prompt. Token ids go to the model as they are."""

    prompt: Prompt
    _: KW_ONLY
    system: str | None = None
    raw: bool = False
    trusted: int = 0
    """With `raw`, in how many leading characters of the prompt a marker such as `<|im_end|>` is a control token."""
    reply_start: str = ""
    """Text that the reply is taken to have begun with. It is not repeated in the result."""
    examples: str = ""
    """Text before `reply_start` that, with the prompt, is the same for many requests. It may be saved to disk."""
    preamble: str = ""
    """Text that begins the last message. It and the messages before it are the same for many requests, and may be saved
    to disk. With one, the model is not shown the schema again after the message."""


@dataclass(frozen=True, kw_only=True)
class Request(Prompted):
    """Generate a reply."""

    sampling: Sampling = field(default_factory=Sampling.only)
    grammar: str | None = None
    schema: Schema | None = None
    think: bool = False
    tools: Sequence[Tool] = ()
    require_tool: bool = False
    """Whether the reply must begin with a call, which a small model seldom makes unasked."""
    quote_from: str | None = None
    """The text in which the schema's free strings and numbers must stand."""
    constraint: Constraint | None = field(default=None, repr=False)
    """A text job's own rule. Not part of the public API."""
    history: Sequence[int] = field(default=(), repr=False)
    """A session's ids up to the end of its last reply, in place of those messages. Not part of the public API."""
    is_confidential: bool = field(default=False, repr=False)
    """Whether no part of the prompt may be kept on disk. Not part of the public API."""
    session: object = field(default=None, repr=False, compare=False)
    """Stands for the session that this is a turn of. Not part of the public API."""

    @property
    def reply_room(self) -> int:
        """The tokens that a long input should leave for the reply."""
        thought = self.sampling.thought_tokens if self.think else 0
        return self.sampling.max_tokens or thought + _UNSTATED_REPLY_TOKENS

    @property
    def is_structured(self) -> bool:
        """Whether the reply is checked as a whole before any of it counts."""
        return self.grammar is not None or self.schema is not None or bool(self.tools)


class RequestOptions(TypedDict, total=False):
    """The keyword fields of `Request`."""

    system: str | None
    raw: bool
    trusted: int
    reply_start: str
    sampling: Sampling
    grammar: str | None
    schema: Schema | None
    think: bool
    tools: Sequence[Tool]
    require_tool: bool
    quote_from: str | None


@dataclass(frozen=True)
class ScoreRequest(Prompted):
    """Say how likely each continuation (text or token ids) is as the start of the reply."""

    continuations: Sequence[str | Sequence[int]]


@dataclass(frozen=True)
class EmbedRequest:
    """Give the embedding model's unit vector for a text of any length, or for ids of that model's own."""

    text: str | Sequence[int]
    multilingual: bool = False
    """Whether `minilm-multilingual` stands in for `minilm`. Their vectors cannot be compared with each other."""


@dataclass(frozen=True)
class TokenLogprob:
    """How likely the model itself found a token, before any sampling setting or constraint."""

    piece: bytes
    logprob: float
    top: tuple["TokenLogprob", ...] = ()


@dataclass(frozen=True)
class Place:
    """Where a quoted value stands in its text."""

    field: str
    """Such as `total` or `lines[0].amount`."""
    text: str
    start: int
    end: int
    line: int
    page: int | None = None


@dataclass(frozen=True)
class Completion:
    text: str
    finish_reason: FinishReason
    prompt_tokens: int
    cached_tokens: int
    generated_tokens: int
    tokens: tuple[int, ...] = ()
    """The generated ids, without the one that ended the reply."""
    data: Any = None
    """The parsed and validated reply, when a schema was given."""
    reasoning: str = ""
    seed: int | None = None
    """The seed that repeats this reply, or None if it was greedy."""
    tool_calls: tuple[ToolCall, ...] = ()
    logprobs: tuple[TokenLogprob, ...] = ()
    """For the tokens of the text, if the sampling asked for them."""
    places: tuple[Place, ...] = ()
    """Those of the quoted values."""
    notes: tuple[str, ...] = ()
    """What the user should know about extracted values, such as why a date is null."""


def joined(parts: Sequence[Completion]) -> Completion:
    """The first reply, with the cost of them all. It counts as cut short if any of them was."""
    reasons = [part.finish_reason for part in parts]
    return replace(
        parts[0],
        finish_reason=next((each for each in CUT_SHORT if each in reasons), reasons[0]),
        prompt_tokens=sum(part.prompt_tokens for part in parts),
        cached_tokens=sum(part.cached_tokens for part in parts),
        generated_tokens=sum(part.generated_tokens for part in parts),
    )


@dataclass(frozen=True)
class Score:
    """The natural-log probability of each token of one continuation."""

    token_logprobs: tuple[float, ...]
    prompt_tokens: int = 0
    cached_tokens: int = 0

    @property
    def logprob(self) -> float:
        return sum(self.token_logprobs)
