import pytest
from huggingface_hub import hf_hub_download
from hypothesis import example, given
from hypothesis import strategies as st
from tokenizers import Tokenizer

import llmkit

PIECES = [
    "the",
    " quick",
    "Fox",
    "don't",
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "12345",
    "3.14",
    "()",
    "...",
    "_",
    "é",
    "naïve",
]
PIECES += ["東京", "привет", "مرحبا", "🦙", "👩‍🔬", "def f(x):", "https://example.org/a?b=1", "—", "I'M", "\r\n", "½"]


@pytest.fixture(scope="module")
def tokenizers(small_model):
    original = Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json"))
    with llmkit.Engine(small_model) as engine:
        yield engine.tokenizer, original.compile()


@given(text=st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
@example(text="<|im_start|>user\nHi<|im_end|>")
def test_the_imported_tokens_equal_the_repos_own(tokenizers, text):
    ours, original = tokenizers
    assert ours.encode(text, special=True) == list(original.encode(text).ids)
    assert ours.decode(ours.encode(text)) == text
