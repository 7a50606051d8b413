import pytest

from llmkit import Message, UsageError, prompts
from llmkit.core.text.template import ChatTemplate

CHAT = [Message("system", "Be brief."), Message("user", "Hi")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("chatml", "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"),
        ("gemma", "<start_of_turn>user\nBe brief.\n\nHi<end_of_turn>\n<start_of_turn>model\n"),
    ],
)
def test_the_fallback_templates(name, expected):
    assert ChatTemplate(prompts.load(f"{name}.jinja")).render(CHAT) == expected


def test_a_system_prompt_reaches_a_template_that_refuses_the_role():
    source = "{% for m in messages %}{{ raise_exception('no') if m.role == 'system' else m.content }}{% endfor %}"
    assert ChatTemplate(source).render(CHAT) == "Be brief.\n\nHi"


@pytest.mark.parametrize("source", ["{{ messages.__class__.__mro__ }}", "{% for %}", "{{ 1 / 0 }}"])
def test_a_template_that_fails_or_leaves_the_sandbox_names_the_cure(source):
    with pytest.raises(UsageError, match="--chat-template"):
        ChatTemplate(source).render(CHAT)
