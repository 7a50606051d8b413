"""The `#tags` that are written in the body of a note."""

import re

from llmkit.core.inputs.edits import Edit, applied
from llmkit.core.inputs.markdown.reader import read_markdown

_POSSIBLE_TAG = re.compile(r"(?<!\S)#\w")
_TAG = re.compile(
    r"""
    (?<!\S)\#
      (?!(?=[a-f]*\d)(?:[\da-f]{3}){1,2}\b)        # Three or six hex digits, not all letters, are a colour.
      (?P<tag>[\w/-]*[^\W\d][\w/-]*)               # A number alone is no tag.
    """,
    re.IGNORECASE | re.VERBOSE,
)


def inline_tags(body: str) -> list[str]:
    if not _POSSIBLE_TAG.search(body):  # Most notes have none, and then the Markdown need not be parsed.
        return []
    tags = []
    for passage in read_markdown(body, (0, len(body))):
        prose = applied(passage.text, (Edit(*literal) for literal in passage.literals))
        tags += [tag.strip("/") for tag in _TAG.findall(prose)]
    return tags
