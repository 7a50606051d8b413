"""The `--feedback` option of `extract-tasks` and `decompose`."""

import os
import re
from typing import Annotated

from typer import Option

import llmkit

FeedbackOption = Annotated[
    str,
    Option(
        metavar="TEXT|FILE",
        show_default=False,
        help="Past corrections: '+ example' to follow, '+ example => result', '- example' to avoid, or advice.",
    ),
]


def read_feedback(value: str) -> str:
    looks_like_a_path = re.fullmatch(r"\S*(?:/\S+|\.\w{2,4})", value)
    return llmkit.read_text(value) if looks_like_a_path or os.path.isfile(value) else value
