"""Tool calls in each family's own syntax. What the real template writes for a call is the right answer."""

import pytest

from llmkit import ChatTemplate, Engine, Message, Sampling, Tool, ToolCall
from support.families import script

STOP = {"properties": {"town": {"type": "string"}, "next": {"$ref": "#/$defs/stop"}}, "required": ["town"]}
TRIP = Tool(
    "plan_trip",
    "Plans a trip",
    {
        "type": "object",
        "properties": {
            "note": {"type": "string"},
            "code": {"type": "string", "pattern": "^[0-9/]+$"},
            "days": {"type": "integer", "minimum": 1},
            "budget": {"anyOf": [{"type": "number"}, {"type": "null"}]},
            "Pets": {"type": "boolean"},
            "mode": {"enum": ["rail", "1"]},
            "guests": {"type": "array", "items": {"type": "string"}},
            "route": {"$ref": "#/$defs/stop"},
            "extra": {"type": "object"},
        },
        "required": ["note"],
        "$defs": {"stop": STOP},
    },
)
BOUNDED = Tool(
    "order",
    "",
    {
        "properties": {
            "dish": {"type": "string", "minLength": 2, "maxLength": 5},
            "count": {"type": "integer", "minimum": 1, "maximum": 9},
            "sides": {"type": "array", "items": {"enum": ["rice", "naan"]}, "minItems": 1, "maxItems": 2},
        },
        "required": ["dish", "count", "sides"],
    },
)
CALLS = [
    ToolCall("plan_trip", {"note": 'Two lines,\n"quoted": {a:1} <b> é ', "code": "12", "days": 3, "Pets": True}),
    ToolCall("plan_trip", {"note": "", "budget": 2.5, "mode": "1", "guests": ["A, b", "c:d"], "extra": {"k": [1]}}),
    ToolCall("plan_trip", {"note": "true", "route": {"town": "Oslo", "next": {"town": "Lima"}}}),
    ToolCall("now", {}),
]
TOOLS = [TRIP, Tool("now")]


@pytest.fixture(scope="module", params=["qwen", "gemma", "gemma with control tokens"])
def engine(request, family_models):
    with Engine(family_models[request.param], speculate=False, cache=False) as engine:
        yield engine


def as_written(template, calls):
    text = template.render([Message("user", "Hi"), Message("assistant", "", calls)], add_generation_prompt=False)
    opener = template.call_opener
    return (opener + text.partition(opener)[2]).removesuffix("<|im_end|>\n").removesuffix("<|tool_response>")


def test_calls_as_the_template_writes_them_are_allowed_and_read(engine, monkeypatch):
    script(engine, monkeypatch, "Let me see. " + as_written(engine.template, CALLS))
    reply = engine.generate("Hi", tools=TOOLS, sampling=Sampling(max_tokens=1500))
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [(c.name, c.arguments) for c in CALLS]
    assert reply.text == "Let me see."


@pytest.mark.parametrize("think", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_random_weights_still_make_a_valid_call(engine, seed, think, monkeypatch):
    if think:
        script(engine, monkeypatch, "x" * 9)
    # It ends as soon as it may, or it could begin call after call until the tokens run out.
    ending = dict.fromkeys(engine.tokenizer.end_tokens, 30)
    sampling = Sampling(max_tokens=300, temperature=1, seed=seed, think_budget=4, logit_bias=ending)
    reply = engine.generate("Hi", tools=[BOUNDED], require_tool=True, think=think, sampling=sampling)
    order = reply.tool_calls[0].arguments
    assert 2 <= len(order["dish"]) <= 5 and 1 <= order["count"] <= 9 and set(order["sides"]) <= {"rice", "naan"}
    assert reply.reasoning == ("xxxx" if think else "")


def test_a_thought_is_no_part_of_the_text_when_tools_are_given(engine, monkeypatch):
    is_qwen = "<think>" in engine.template.source
    thought = "<think>Hm.</think>" if is_qwen else "<|channel>thought\nHm.<channel|>"
    script(engine, monkeypatch, thought + "It is noon.")
    call = ToolCall("now", {})
    turns = [Message("user", "Time?"), Message("assistant", "", [call]), Message("tool", "12:00", answers=call)]
    reply = engine.generate(turns, tools=TOOLS, sampling=Sampling(max_tokens=60))
    assert (reply.reasoning, reply.text) == ("Hm.", "It is noon.")


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("Qwen3.5-4B", "xml"),
        ("Qwen3-Coder", "xml"),
        ("google-gemma-4-31B-it", "gemma"),
        ("Qwen-Qwen3-0.6B", "json"),
        ("GLM-4.6", None),
        ("LFM2.5-Instruct", None),
        ("Mistral-Small-3.2-24B-Instruct-2506", None),
    ],
)
def test_a_template_with_an_unknown_syntax_gets_the_tagged_form(real_templates, name, form):
    template = ChatTemplate(real_templates[name])
    assert (template._own_call_syntax and template._own_call_syntax.form) == form
    text = template.render([Message("user", "Hi"), Message("assistant", "", CALLS[3:]), Message("user", "And?")])
    assert ('<tool_call>{"name": "now"' in text) == (form is None)
