"""XQuAD in English: 48 articles of Wikipedia, with questions whose answers stand in them."""

import json
import re
from typing import Any, NamedTuple

from benchmarks.samples.drawing import balanced
from corpora.clones import Clones


class Question(NamedTuple):
    text: str
    answer: str
    file: str
    line: int
    """Of the paragraph that has the answer."""


def as_markdown(clones: Clones) -> dict[str, str]:
    """The text of each file by its name. It is a heading, and then a line for each paragraph."""
    texts = {}
    for article in _articles(clones):
        paragraphs = [" ".join(paragraph["context"].split()) for paragraph in article["paragraphs"]]
        texts[_file(article)] = "\n\n".join([f"# {article['title'].replace('_', ' ')}", *paragraphs]) + "\n"
    return texts


def every_second_file(clones: Clones) -> list[str]:
    return sorted(map(_file, _articles(clones)))[1::2]


def questions(clones: Clones, count: int) -> list[Question]:
    """Half of them are on `every_second_file`."""
    rows = [
        Question(asked["question"].strip(), asked["answers"][0]["text"], _file(article), 3 + 2 * number)
        for article in _articles(clones)
        for number, paragraph in enumerate(article["paragraphs"])
        for asked in paragraph["qas"]
    ]
    half = every_second_file(clones)
    return balanced([[row for row in rows if row.file in half], [row for row in rows if row.file not in half]], count)


def _articles(clones: Clones) -> Any:
    return json.loads((clones.path("google-deepmind/xquad") / "xquad.en.json").read_bytes())["data"]


def _file(article: dict[str, Any]) -> str:
    return re.sub(r"\W", "_", article["title"], flags=re.ASCII) + ".md"
