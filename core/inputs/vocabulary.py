"""A list of tags, as people write it."""

import re
from os import PathLike

from llmkit.core.errors import UsageError
from llmkit.core.inputs.decoding import read_text


def read_vocabulary(path: str | PathLike[str]) -> list[str]:
    """One tag a line. A leading `#`, a list's dash and a spreadsheet's quotes are no part of it."""
    lines = (line.strip().rstrip(",;\t ") for line in read_text(path).splitlines())
    tags = [
        re.sub(r"^(?:[-*] +)?#?(?=\S)", "", line[1:-1] if re.fullmatch('".*"', line) else line)
        for line in lines
        if line and not line.startswith("# ")
    ]
    if not (tags := list(filter(None, tags))):
        raise UsageError(f"{path} holds no tag; write one tag a line")
    return tags
