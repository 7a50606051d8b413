"""Answering a question from the best passages of some folders, and from nothing else."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from llmkit import prompts
from llmkit.core.engine.engine import Engine
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.job import Job, Steps
from llmkit.core.request import Request, ScoreRequest
from llmkit.core.sampling import Sampling
from llmkit.core.search.search import Folders, Hit, Search
from llmkit.core.search.support import Answer, supported

_MOST_PASSAGES = 4
# A small model answers from any passage at all, so one that is far from the question is not shown to it.
_LEAST_SCORE, _LEAST_SHARE_OF_BEST = 0.35, 0.7
_BYTES_AT_ONCE = 1200
# The log-odds that the text states the answer. A small model stays near 0 either way, and an abler one is heeded.
_LEAST_ODDS = -0.5
_ANSWER_TOKENS = 100


class Ask(Job[Answer]):
    """Each input is a question."""

    uses_embedding_model = True

    def __init__(self, folders: Folders, *, exclude: Sequence[str] = ()) -> None:
        self._search = Search(folders, exclude=exclude)

    def arguments(self) -> dict[str, Any]:
        return {"folders": self._search.folders, "exclude": self._search.exclude}

    def steps(self, engine: Engine, document: Document) -> Steps[Answer]:
        question = " ".join(document.text.split())
        hits = self._search.find(engine, question, top=_MOST_PASSAGES)
        near = [hit for hit in hits if hit.score >= max(_LEAST_SCORE, _LEAST_SHARE_OF_BEST * hits[0].score)]
        for group in _groups(near):
            if (written := (yield from _written(engine, question, group))) is not None:
                answer = supported(question, written, group)
                if answer.text:
                    return answer
        return Answer(None)


def _groups(hits: Sequence[Hit]) -> Iterator[list[Hit]]:
    """Short passages are read together. Reading is the main cost, so the later ones wait until they are needed."""
    group: list[Hit] = []
    for hit in hits:
        if group and sum(len(each.text.encode()) for each in (*group, hit)) > _BYTES_AT_ONCE:
            yield group
            group = []
        group.append(hit)
    if group:
        yield group


def _written(engine: Engine, question: str, hits: Sequence[Hit]) -> Steps[str | None]:
    """None if the model finds no answer there. One that does not end in time is empty."""
    instruction, examples = _words()["instruction"], _examples()
    text = "\n\n".join(f"{hit.title}\n{hit.text}" for hit in hits)
    asked = f" {text}\n{_question(question)}"
    answers = [engine.tokenizer.encode(word, continuing=True)[:1] for word in (" yes", " no")]
    ((yes, no),) = yield [ScoreRequest(instruction, answers, examples=examples, reply_start=asked)]
    if yes.logprob - no.logprob < _LEAST_ODDS:
        return None
    sampling = Sampling(max_tokens=_ANSWER_TOKENS, stop=["\n"])
    (reply,) = yield [Request(instruction, examples=examples, reply_start=f"{asked} yes\nAnswer:", sampling=sampling)]
    return reply.text.strip() if reply.finish_reason in ("stop", "eos") else ""


@cache
def _words() -> Mapping[str, Any]:
    return tomllib.loads(prompts.load("ask.toml"))


def _question(question: str) -> str:
    return f"Question: {question}\n{_words()['check']}"


def _examples() -> str:
    lines = []
    for text, pairs in _words()["examples"]:
        lines.append(f"Text: {text}")
        lines += [_question(asked) + (f" yes\nAnswer: {answer}" if answer else " no") for asked, answer in pairs]
        lines.append("")
    return "\n".join([*lines, "Text:"])
