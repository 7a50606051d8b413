"""From text or messages to token ids, where only the template can write a control token.

A marker such as `<|im_end|>` in the user's text gets a seam after its first character. The rendered prompt is
tokenised seam to seam, so llama.cpp never sees that marker whole, and it stays ordinary text.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import cast

from llmkit import prompts
from llmkit.core.engine.sequence import common_length
from llmkit.core.errors import InputError, InputTooLongError, UsageError
from llmkit.core.native.tokenizer import Tokenizer
from llmkit.core.notices import log
from llmkit.core.plan.header import Header
from llmkit.core.request import Message, Prompted
from llmkit.core.text.reasoning import ThoughtMarkers, thought_markers
from llmkit.core.text.template import ChatTemplate

_NONCHARACTERS = [chr(code) for code in range(0xFDD0, 0xFDF0)]
_SAMPLE_CHARACTERS = 2**16
_PLACEHOLDER = "llmkit-placeholder"


@dataclass(frozen=True)
class EncodedPrompt:
    tokens: Sequence[int]
    shared: int = 0
    """How many leading tokens other requests are likely to have too."""
    savable: int = 0
    """How many leading tokens are only a system prompt or a job's examples, and so may be kept on disk."""
    thought_markers: ThoughtMarkers | None = None
    """Set if the reply may begin with a thought, or is inside one."""
    thinking: bool = False


class PromptEncoder:
    def __init__(self, tokenizer: Tokenizer, header: Header, template: str | None, max_tokens: int) -> None:
        self._tokenizer = tokenizer
        self._architecture = header.architecture
        self._source = template or str(header.metadata.get("tokenizer.chat_template", ""))
        self._thought_markers = thought_markers(self._source)
        self._max_tokens = max_tokens
        self._tokenize_constant = lru_cache(maxsize=8)(self._tokenize)

    @cached_property
    def template(self) -> ChatTemplate:
        source = self._source
        if not source:
            style = "gemma" if self._architecture.startswith("gemma") else "chatml"
            log.warning("the model has no chat template, so %s is used; see --chat-template and --raw", style)
            source = prompts.load(f"{style}.jinja")
        tokenizer = self._tokenizer
        bos, eos = (tokenizer.decode([] if t is None else [t], special=True) for t in (tokenizer.bos, tokenizer.eos))
        return ChatTemplate(source, bos_token=bos, eos_token=eos)

    def encode(
        self, request: Prompted, *, think: bool = False, constrained: bool = False, note: str = ""
    ) -> EncodedPrompt:
        """`note` is added to the last message."""
        prompt, reply_start = request.prompt, request.examples + request.reply_start
        if not len(prompt):
            raise InputError("the prompt is empty; give some text")
        if isinstance(prompt, str) and request.raw:
            parts = (request.system, prompt, note and note + "\n")
            return EncodedPrompt(self.encode_text("\n\n".join(filter(None, parts)) + reply_start, bos=True))
        if not isinstance(prompt, str) and not isinstance(prompt[0], Message):
            if request.system or reply_start:
                raise UsageError("token ids are a whole prompt; leave out system and reply_start")
            return EncodedPrompt(self.checked_ids(prompt))
        messages = [Message("user", prompt)] if isinstance(prompt, str) else list(cast(Sequence[Message], prompt))
        if request.system is not None:
            messages.insert(0, Message("system", request.system))
        if note:
            messages[-1] = replace(messages[-1], content=f"{messages[-1].content}\n\n{note}")
        return self._encode_chat(messages, request, think, constrained)

    def encode_text(self, text: str, *, bos: bool = False) -> list[int]:
        """Plain text: the start of a prompt if `bos`, and otherwise a continuation."""
        seam = _unused_seam([text])
        return self._tokenize(self._defuse(text, seam), seam, starts=bos)

    def checked_ids(self, tokens: Sequence[object]) -> list[int]:
        if not all(hasattr(token, "__index__") for token in tokens):
            raise UsageError("a prompt is text, a list of llmkit.Message or a list of token ids; give one of those")
        ids = list(map(int, cast(Sequence[int], tokens)))
        self._tokenizer.require_known(ids)
        return ids

    def _encode_chat(self, messages: list[Message], request: Prompted, think: bool, constrained: bool) -> EncodedPrompt:
        reply_start = request.examples + request.reply_start
        seam = _unused_seam([reply_start, *(message.content for message in messages)])
        messages = [replace(message, content=self._defuse(message.content, seam)) for message in messages]
        text = self.template.render(messages, think=think)
        markers, thinking = self._thought_markers, False
        if markers:
            thinking = markers.left_open(text)
            if thinking and (reply_start or not think):
                text, thinking = f"{text}\n{markers.close}\n\n", False
            elif think and constrained and not thinking and not reply_start:
                # The constraint must know where the answer starts, so the thought is not left to the model's choice.
                text, thinking = f"{text}{markers.open}\n", True
            if not thinking and (constrained or reply_start):
                markers = None
        tokens = self._tokenize(text + self._defuse(reply_start, seam), seam)
        if request.examples:
            constant = text + self._defuse(request.examples, seam)
        else:
            blank = self.template.render([*messages[:-1], replace(messages[-1], content=_PLACEHOLDER)], think=think)
            constant = blank.rpartition(_PLACEHOLDER)[0]
        shared = common_length(tokens, self._tokenize_constant(constant, seam))
        savable = request.examples or [message.role for message in messages] == ["system", "user"]
        return EncodedPrompt(tokens, shared, shared if savable else 0, markers, thinking)

    def _tokenize(self, text: str, seam: str, starts: bool = True) -> list[int]:
        size = _SAMPLE_CHARACTERS
        while size < len(text):  # A huge input is refused from a sample of it.
            sample = self._tokenize_whole(text[:size], seam, starts)
            if len(sample) > self._max_tokens:
                raise too_long(len(sample) * len(text) // size, self._max_tokens, estimated=True)
            size *= 4
        return self._tokenize_whole(text, seam, starts)

    def _tokenize_whole(self, text: str, seam: str, starts: bool) -> list[int]:
        first, *rest = text.split(seam)
        tokens = self._tokenizer.encode(first, bos=starts, special=True, continuing=not starts)
        while starts and self._tokenizer.adds_bos and tokens[1:2] == [self._tokenizer.bos]:
            del tokens[0]
        for part in rest:
            tokens += self._tokenizer.encode(part, special=True, continuing=True)
        return tokens

    def _defuse(self, text: str, seam: str) -> str:
        for start, markers in self._markers_by_start.items():
            if start in text:
                for marker in markers:
                    while marker in text:
                        text = text.replace(marker, marker[0] + seam + marker[1:])
        return text

    @cached_property
    def _markers_by_start(self) -> dict[str, list[str]]:
        """The control tokens, and the added tokens (`<think>`, `<tool_call>`) that the template treats as such."""
        groups = defaultdict(list)
        for token, text in self._tokenizer.added_tokens.items():
            is_tag = text[:1] in "<[" and (text in self._source or text.replace("/", "") in self._source)
            if len(text) > 1 and (is_tag or self._tokenizer.is_control(token)):
                groups[text[:2]].append(text)
        return groups


def too_long(tokens: int, context_size: int, *, estimated: bool = False) -> InputTooLongError:
    count = f"about {tokens}" if estimated else tokens
    message = f"the input needs {count} tokens and the context holds {context_size}; shorten it, or raise --ctx"
    return InputTooLongError(message, tokens, context_size)


def _unused_seam(texts: Sequence[str]) -> str:
    for seam in _NONCHARACTERS:
        if not any(seam in text for text in texts):
            return seam
    raise InputError("the text holds every Unicode noncharacter from U+FDD0 to U+FDEF; remove one of them")
