import re

import pytest

from llmkit.cli import markdown


@pytest.mark.parametrize(
    ("text", "finished"),
    [
        ("One.\n\nTwo", ""),
        ("One.\n\nTwo\n", "One.\n"),
        ("```\na\n\nb\n", ""),
        ("- a\n\n- b\n", ""),
        ("# Title\ntext\nmore", "# Title"),
    ],
)
def test_only_blocks_that_cannot_change_are_finished(text, finished):
    assert markdown.split_finished(text)[0] == finished


def test_no_word_is_lost_and_no_escape_code_passes(capsys):
    text = "<div>alpha</div>\n\n[beta]: gamma\n\n![delta](epsilon) \x1b[2J &#27;[2J\n\n"
    text += "```c\nzeta<eta>\n```\n| theta |\n|-|\n"
    markdown.stream(text)
    shown = capsys.readouterr().out
    assert set(re.findall("[a-z]{3,}", shown)) >= set(re.findall("[a-z]{3,}", text))
    assert "\x1b[2J" not in shown
