"""The one stream of events that every protocol is written from."""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from llmkit.core.request import CUT_SHORT, Completion, TokenLogprob


@dataclass(frozen=True)
class Draft:
    """One reply as far as it may be shown. Each later draft only adds to it, and only the final one has tool calls."""

    completion: Completion
    is_final: bool
    stop: str | None = None
    """The stop string that ended it."""
    thought_tokens: int = 0

    @property
    def is_cut_short(self) -> bool:
        return not self.completion.tool_calls and self.completion.finish_reason in CUT_SHORT


@dataclass(frozen=True)
class Event:
    """Each reply has a start, the pieces of its thought, those of its text, and an end, in that order."""

    kind: Literal["start", "thought", "text", "end"]
    index: int
    """Of its reply."""
    draft: Draft
    piece: str = ""
    logprobs: Sequence[TokenLogprob] = ()


async def events(rounds: AsyncIterator[Sequence[Draft]]) -> AsyncIterator[list[Event]]:
    """What each round of drafts adds to the one before."""
    sent: dict[int, Draft] = {}
    async for drafts in rounds:
        yield [event for index, draft in enumerate(drafts) for event in _news(index, sent.get(index), draft)]
        sent = dict(enumerate(drafts))


def _news(index: int, before: Draft | None, draft: Draft) -> Iterator[Event]:
    if not before:
        yield Event("start", index, draft)
    elif before.is_final:
        return
    old, new = before.completion if before else Completion("", "eos", 0, 0, 0), draft.completion
    if thought := new.reasoning[len(old.reasoning) :]:
        yield Event("thought", index, draft, thought)
    if text := new.text[len(old.text) :]:
        yield Event("text", index, draft, text, new.logprobs[len(old.logprobs) :])
    if draft.is_final:
        yield Event("end", index, draft)
