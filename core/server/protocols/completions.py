"""/v1/completions, and what /v1/chat/completions has in common with it."""

import codecs
import time
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from llmkit.core.request import Request, TokenLogprob
from llmkit.core.sampling import Sampling
from llmkit.core.server.body import Json, Part, refusal
from llmkit.core.server.events import Draft, Event
from llmkit.core.server.failures import RefusalError
from llmkit.core.server.order import MOST_REPLIES, Order
from llmkit.core.server.protocols.adapter import Body, Stops, TopLogprobs, Writer, new_id, server_event

_USUAL_TOKENS = 16
_Prompt = Annotated[str, Field(min_length=1)] | Annotated[list[int], Field(min_length=1)]


def _listed(value: Any) -> Any:
    is_one = isinstance(value, str) or (isinstance(value, list) and value and type(value[0]) is int)
    return [value] if is_one else value


Prompts = Annotated[list[_Prompt], Field(min_length=1), BeforeValidator(_listed)]
"""One text or list of token ids, or several."""


class _StreamOptions(Part):
    include_usage: bool = False


class ChoicesBody(Body):
    """A request whose replies are a list of choices."""

    n: Annotated[int, Field(ge=1, le=MOST_REPLIES)] = 1
    max_tokens: Annotated[int, Field(ge=-1)] | None = None
    stop: Stops = []
    logit_bias: dict[Annotated[str, Field(pattern=r"^[0-9]{1,9}$")], Annotated[float, Field(ge=-100, le=100)]] = {}
    grammar: str | None = None
    stream_options: _StreamOptions = Field(default_factory=_StreamOptions)

    def sampling(self, **others: Any) -> Sampling:
        biases = {int(token): bias for token, bias in self.logit_bias.items()}
        return super().sampling(stop=self.stop, logit_bias=biases, **others)


class CompletionBody(ChoicesBody):
    prompt: Prompts
    echo: bool = False
    logprobs: TopLogprobs | None = None
    suffix: Literal[""] = ""
    best_of: int | None = None

    def order(self) -> Order:
        if self.echo and self.logprobs is not None:
            raise refusal("echo", "cannot be honoured with 'logprobs', since the prompt has none; leave one out")
        if self.best_of not in (None, self.n):
            raise refusal("best_of", "can only be the same as 'n'; leave it out")
        if len(self.prompt) * self.n > MOST_REPLIES:
            raise refusal("prompt", f"asks for more than the limit of {MOST_REPLIES} replies; send it in parts")
        limit = _USUAL_TOKENS if self.max_tokens is None else self.max_tokens
        sampling = self.sampling(max_tokens=limit, logprobs=self.logprobs)
        # A client that applies a template of its own writes the control tokens itself.
        requests = [
            Request(prompt, raw=True, trusted=len(prompt), sampling=sampling, grammar=self.grammar)
            for prompt in self.prompt
        ]
        return Order(requests, self.n, echo=self.echo)

    def writer(self, model: str) -> Writer:
        return _TextWriter(self, model, has_logprobs=self.logprobs is not None)


class ChoicesWriter(Writer):
    id_prefix, whole_object, chunk_object = "cmpl-", "text_completion", "text_completion"

    def __init__(self, body: ChoicesBody, model: str, *, has_logprobs: bool) -> None:
        self.has_logprobs = has_logprobs
        self._n, self._counts = body.n, body.stream_options.include_usage
        self._head = {"id": new_id(self.id_prefix), "created": int(time.time()), "model": model}
        self._head["system_fingerprint"] = "llmkit"
        self._ended: dict[int, Draft] = {}

    def whole_of(self, parts: Sequence[Json], drafts: Sequence[Draft]) -> Json:
        choices = [_choice(index, part, drafts[index]) for index, part in enumerate(parts)]
        return {**self._head, "object": self.whole_object, "choices": choices, "usage": self._usage(drafts)}

    def chunk(self, event: Event, part: Json) -> bytes:
        return self._chunk([_choice(event.index, part, None)], None)

    def last_chunk(self, event: Event, part: Json) -> bytes:
        """It has the reply's finish reason."""
        self._ended[event.index] = event.draft
        return self._chunk([_choice(event.index, part, event.draft)], None)

    def failed(self, refusal: RefusalError) -> bytes:
        self._ended.clear()
        return server_event(refusal.body)

    def ending(self) -> bytes:
        drafts = [draft for _, draft in sorted(self._ended.items())]
        return (self._chunk([], self._usage(drafts)) if self._counts and drafts else b"") + b"data: [DONE]\n\n"

    def _chunk(self, choices: list[Json], usage: Json | None) -> bytes:
        counted = {"usage": usage} if self._counts else {}
        return server_event({**self._head, "object": self.chunk_object, "choices": choices, **counted})

    def _usage(self, drafts: Sequence[Draft]) -> Json:
        """A prompt counts once, however many replies it has."""
        replies = [draft.completion for draft in drafts]
        firsts = replies[:: self._n]
        prompt, written = sum(each.prompt_tokens for each in firsts), sum(each.generated_tokens for each in replies)
        return {
            "prompt_tokens": prompt,
            "completion_tokens": written,
            "total_tokens": prompt + written,
            "prompt_tokens_details": {"cached_tokens": sum(each.cached_tokens for each in firsts)},
        }


def _choice(index: int, part: Json, final: Draft | None) -> Json:
    reason = None
    if final:
        reason = "tool_calls" if final.completion.tool_calls else "length" if final.is_cut_short else "stop"
    return {"index": index, "logprobs": None, **part, "finish_reason": reason}


class _TextWriter(ChoicesWriter):
    def whole(self, drafts: Sequence[Draft]) -> Json:
        return self.whole_of([self._part(each.completion.text, each.completion.logprobs, 0) for each in drafts], drafts)

    def streamed(self, event: Event) -> Iterator[bytes]:
        if event.kind in ("text", "end"):
            offset = len(event.draft.completion.text) - len(event.piece)
            write = self.last_chunk if event.kind == "end" else self.chunk
            yield write(event, self._part(event.piece, event.logprobs, offset))

    def _part(self, text: str, entries: Sequence[TokenLogprob], offset: int) -> Json:
        if not self.has_logprobs:
            return {"text": text}
        decoder = codecs.getincrementaldecoder("utf-8")("replace")  # A character may be several tokens.
        lengths = [len(decoder.decode(entry.piece)) for entry in entries]
        logprobs = {
            "tokens": list(map(token_text, entries)),
            "token_logprobs": [entry.logprob for entry in entries],
            "top_logprobs": [{token_text(each): each.logprob for each in (*entry.top, entry)} for entry in entries],
            "text_offset": list(accumulate(lengths, initial=offset))[:-1],
        }
        return {"text": text, "logprobs": logprobs}


def token_text(entry: TokenLogprob) -> str:
    return entry.piece.decode(errors="replace")
