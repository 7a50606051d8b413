from llmkit.core.notes.inline_tags import inline_tags


def test_inline_tags_are_found_outside_code():
    body = "# Title\n#one and #work/plan, not #123, #1a2b3c, a#b or `#code`\n```\n#include\n```\n"
    assert inline_tags(body) == ["one", "work/plan"]
