import pytest

from llmkit.core.native import amx


@pytest.mark.skipif(not amx.has_amx(), reason="llama.cpp was built for a CPU without AMX")
def test_a_prompt_that_is_long_enough_for_repacking_runs_on_a_cpu_with_amx(able_engine):
    prompt = "The ferry leaves at nine, and the bus at ten. " * 12 + "When does the ferry leave?"
    answer = able_engine.generate(prompt).text
    assert "nine" in answer or "9" in answer
