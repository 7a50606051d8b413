"""The `#tags` that are written in the body of a note."""

import re

from llmkit.core.inputs.layout import blocks

_POSSIBLE_TAG = re.compile(r"(?<!\S)#\w")
_TAG = re.compile(
    r"""
    `[^`]*` | \[\[[^][]*\]\] | <[^<>]*>            # Code, wiki links and HTML are matched only to pass over them.
    | (?<!\S)\#
      (?!(?=[a-f]*\d)(?:[\da-f]{3}){1,2}\b)        # Three or six hex digits, not all letters, are a colour.
      (?P<tag>[\w/-]*[^\W\d][\w/-]*)               # A number alone is no tag.
    """,
    re.IGNORECASE | re.VERBOSE,
)


def inline_tags(body: str) -> list[str]:
    if not _POSSIBLE_TAG.search(body):  # Most notes have none, and then the Markdown need not be parsed.
        return []
    tags = []
    for block in blocks(body):
        for start, end in block.spans:
            tags += [found["tag"].strip("/") for found in _TAG.finditer(body[start:end]) if found["tag"]]
    return tags
