"""Every command runs to its end on the default families, as tiny models with their real templates."""

from pathlib import Path

import pytest

from support.command import llmkit

TEXT = "um we need to pay the rent on monday no wait tuesday"
SCHEMA = '{"properties": {"day": {"type": "string", "maxLength": 9}}, "required": ["day"]}'
# What samples needs a seed: with about one seed in a hundred, random weights open a thought and never close it.
COMMANDS = [
    ("run", "--max-tokens", 4, "Hi"),
    ("run", "--think", "--think-budget", 4, "--seed", 1, "--schema", SCHEMA, "Hi"),
    ("run", "--lines", "--choices", "bill,chore", "--embedding-model", "none", "Which?"),
    ("run", "--lines", "--schema", SCHEMA, "--quote", "Find the day."),
    ("chat", "--max-tokens", 4, "--seed", 1),
    ("cleanup",),
    ("extract-tasks", "--all"),
    ("decompose",),
    ("tags", "--vocab", "tags.txt"),
    ("tokenize",),
    ("plan",),
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(map(str, command[:3])))
@pytest.mark.parametrize("family", ["qwen", "gemma"])
def test_a_command_ends_with_a_result(family_models, family, command):
    Path("tags.txt").write_text("home\nwork\n")
    outcome = llmkit(*command, "-m", family_models[family], "--json", stdin=TEXT)
    if command[0] == "decompose" and outcome.code:  # Random weights need never end a step, and that is reported.
        assert outcome.fails(6, "not complete")
    else:
        assert (outcome.code, len(outcome.records)) == (0, 1), outcome.err
