import pytest

from llmkit.core.engine.speculation.draft import prompt_lookup


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [([1, 2, 3, 9, 2, 4, 1, 2], [3, 9, 2]), ([5, 6, 7], []), ([5], []), ([256, 0, 1], [])],
)
def test_the_longest_earlier_match_is_copied(tokens, expected):
    assert [drafted.token for drafted in prompt_lookup(tokens, 3)] == expected
