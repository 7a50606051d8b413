"""/v1/chat/completions."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from llmkit.core.request import Schema, TokenLogprob, ToolCall
from llmkit.core.server.body import AsList, Json, Options, Part, refusal
from llmkit.core.server.events import Draft, Event
from llmkit.core.server.order import Order
from llmkit.core.server.protocols.adapter import TopLogprobs, Writer, arguments_text, new_id
from llmkit.core.server.protocols.completions import ChoicesBody, ChoicesWriter, token_text
from llmkit.core.server.protocols.conversation import (
    Conversation,
    Effort,
    parsed_call,
    template_effort,
    tool,
    tool_options,
)


class _Text(Part):
    text_type = "text"
    type: Literal["text", "refusal"] = "text"
    text: str = ""
    refusal: str = ""


class _Function(Part):
    """A tool, a call of one, or only its name."""

    name: str
    description: str = ""
    parameters: Json = {}
    arguments: str = ""


class _Tool(Part):
    type: Literal["function"] = "function"
    function: _Function


class _Call(_Tool):
    id: str


class _Message(Part):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[list[_Text], AsList] | None = None
    name: str = ""
    reasoning_content: str = ""
    tool_calls: list[_Call] = []
    tool_call_id: str = ""

    def add_to(self, conversation: Conversation, field: str) -> None:
        if self.content is None and self.role != "assistant":
            raise refusal(f"{field}.content", "is missing; give text")
        text = "\n".join(part.text or part.refusal for part in self.content or ())
        if self.role == "tool":
            conversation.answer(self.tool_call_id, text, f"{field}.tool_call_id")
        elif self.role == "assistant":
            calls = [
                parsed_call(
                    call.function.name, call.function.arguments, call.id, f"{field}.tool_calls[{at}].function.arguments"
                )
                for at, call in enumerate(self.tool_calls)
            ]
            conversation.reply(text, calls, self.reasoning_content)
        else:  # Templates have no place for a speaker's name.
            conversation.say(self.role, f"{self.name}: {text}" if self.name and self.role == "user" else text)


class _NamedSchema(Part):
    value: Json = Field(alias="schema")


class _Format(Options):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _NamedSchema | None = None
    value: Json | None = Field(default=None, alias="schema")

    def wanted(self) -> Schema | None:
        if self.type != "json_schema":
            return (self.value or {"type": "object"}) if self.type == "json_object" else None
        if not self.json_schema:
            raise refusal("response_format.json_schema", "is missing; add it, with the schema")
        return self.json_schema.value


class _TemplateValues(Options):
    enable_thinking: bool | None = None
    thinking: bool | None = None


class _Reasoning(Options):
    effort: Effort | None = None
    enabled: bool | None = None
    max_tokens: Annotated[int, Field(ge=0)] | None = None
    exclude: bool = False
    summary: str = ""


class _Thinking(Options):
    type: Literal["enabled", "disabled"]
    budget_tokens: Annotated[int, Field(ge=0)] | None = None


class ChatBody(ChoicesBody):
    messages: list[_Message]
    max_completion_tokens: Annotated[int, Field(ge=-1)] | None = None
    logprobs: bool = False
    top_logprobs: TopLogprobs = 0
    response_format: _Format = Field(default_factory=_Format)
    tools: list[_Tool] = []
    tool_choice: Literal["auto", "none", "required"] | _Tool = "auto"
    parallel_tool_calls: bool = True
    modalities: list[Literal["text"]] = []
    verbosity: Literal["medium"] = "medium"
    # Each service has its own way to turn thinking on and off: OpenAI, vLLM, Qwen's, Ollama, DeepSeek and OpenRouter.
    reasoning_effort: Effort | None = None
    chat_template_kwargs: _TemplateValues = Field(default_factory=_TemplateValues)
    enable_thinking: bool | None = None
    think: bool | Effort | None = None
    thinking: _Thinking | None = None
    reasoning: _Reasoning = Field(default_factory=_Reasoning)

    def order(self) -> Order:
        if self.top_logprobs and not self.logprobs:
            raise refusal("top_logprobs", "needs 'logprobs' to be true")
        conversation = Conversation("messages")
        for at, message in enumerate(self.messages):
            message.add_to(conversation, f"messages[{at}]")
        tools = [tool(each.function.name, each.function.description, each.function.parameters) for each in self.tools]
        if isinstance(self.tool_choice, str):
            offered = tool_options(tools, self.tool_choice)
        else:
            offered = tool_options(tools, "required", self.tool_choice.function.name)
        effort = self.reasoning_effort or self.reasoning.effort or (self.think if isinstance(self.think, str) else None)
        sampling = self.sampling(
            max_tokens=self.max_tokens if self.max_completion_tokens is None else self.max_completion_tokens,
            logprobs=self.top_logprobs if self.logprobs else None,
            reasoning_effort=template_effort(effort),
            think_budget=self.thinking.budget_tokens if self.thinking else self.reasoning.max_tokens,
        )
        request = conversation.request(
            continues=True,
            sampling=sampling,
            schema=self.response_format.wanted(),
            grammar=self.grammar,
            think=self._thinks(effort),
            **offered,
        )
        return Order([request], self.n, one_call_only=not self.parallel_tool_calls)

    def writer(self, model: str) -> Writer:
        return _ChatWriter(self, model)

    def _thinks(self, effort: Effort | None) -> bool:
        """A switch comes before a level."""
        template, thinking = self.chat_template_kwargs, self.thinking and self.thinking.type == "enabled"
        switches = (template.enable_thinking, template.thinking, self.enable_thinking, self.think, thinking)
        is_implied = effort not in (None, "none") or bool(self.reasoning.max_tokens)
        return next((each for each in (*switches, self.reasoning.enabled) if isinstance(each, bool)), is_implied)


class _ChatWriter(ChoicesWriter):
    id_prefix, whole_object, chunk_object = "chatcmpl-", "chat.completion", "chat.completion.chunk"

    def __init__(self, body: ChatBody, model: str) -> None:
        super().__init__(body, model, has_logprobs=body.logprobs)
        self._shows_thought = not body.reasoning.exclude

    def whole(self, drafts: Sequence[Draft]) -> Json:
        parts = []
        for reply in (draft.completion for draft in drafts):
            content = reply.text if reply.text or not reply.tool_calls else None
            message: Json = {"role": "assistant", "content": content, "refusal": None}
            message |= {"reasoning_content": reply.reasoning} if reply.reasoning and self._shows_thought else {}
            message |= {"tool_calls": list(map(_call, reply.tool_calls))} if reply.tool_calls else {}
            parts.append({"message": message, "logprobs": _logprobs(reply.logprobs) if self.has_logprobs else None})
        return self.whole_of(parts, drafts)

    def streamed(self, event: Event) -> Iterator[bytes]:
        match event.kind:
            case "start":
                yield self.chunk(event, {"delta": {"role": "assistant", "content": None}})
            case "thought" if self._shows_thought:
                yield self.chunk(event, {"delta": {"reasoning_content": event.piece}})
            case "text":
                logprobs = _logprobs(event.logprobs) if event.logprobs else None
                yield self.chunk(event, {"delta": {"content": event.piece}, "logprobs": logprobs})
            case "end":
                for number, call in enumerate(event.draft.completion.tool_calls):
                    yield self.chunk(event, {"delta": {"tool_calls": [{"index": number, **_call(call)}]}})
                yield self.last_chunk(event, {"delta": {}})


def _call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": arguments_text(call)}
    return {"id": new_id("call_"), "type": "function", "function": function}


def _logprobs(entries: Sequence[TokenLogprob]) -> Json:
    def one(entry: TokenLogprob) -> Json:
        return {"token": token_text(entry), "logprob": entry.logprob, "bytes": list(entry.piece)}

    return {"content": [{**one(each), "top_logprobs": list(map(one, each.top))} for each in entries], "refusal": None}
