import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmkit.core.engine.prompt.reasoning import ThoughtMarkers
from llmkit.core.engine.prompt.reply import Reply

THINK = ThoughtMarkers("<think>", "</think>")


def shown(reply, data, size):
    return "".join(reply.add(data[at : at + size]) for at in range(0, len(data), size)) + reply.finish()


@given(st.text("abé🦙", max_size=20), st.text("abé🦙", min_size=1, max_size=3), st.integers(1, 6))
def test_the_stream_is_the_text_before_the_stop_however_it_is_cut(text, stop, size):
    assert shown(Reply([stop]), text.encode(), size) == text.partition(stop)[0]


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("written", "thinking", "answer", "reasoning"),
    [
        ("<think>hm</think>\n\nYes", False, "Yes", "hm"),
        ("hm</think>Yes", True, "Yes", "hm"),
        ("Write <think> first", False, "Write <think> first", ""),
        ("<thin", False, "<thin", ""),
    ],
)
def test_reasoning_stays_out_of_the_answer(written, thinking, answer, reasoning, size):
    reply = Reply([], THINK, thinking)
    assert (shown(reply, written.encode(), size), reply.reasoning) == (answer, reasoning)
