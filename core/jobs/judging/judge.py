"""Judge: the odds that each of some conditions holds of a text.

They depend on that text alone, and never on the other inputs of the run.
"""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from llmkit import prompts
from llmkit.core.engine.engine import Engine
from llmkit.core.jobs.few_shot import piece_tokens
from llmkit.core.jobs.job import Steps
from llmkit.core.jobs.judging.condition import Condition, reminder
from llmkit.core.jobs.judging.evidence import Evidence
from llmkit.core.language.windows import windows
from llmkit.core.learning.memory import Arrays, digest, remembered
from llmkit.core.request import Score, ScoreRequest, Vector

# The log-odds of yes must lead their mean on varied texts by this much. They must also reach this share of those for a
# text that repeats the condition, since a text on a neighbouring subject gets a faint yes too.
_LEAD_OVER_VARIED, _SHARE_OF_SUREST = 1.25, 1 / 3
# Some of what the model says for varied texts is what it rightly expects, so a ranking takes off only part of it.
_LEAN_SHARE = 0.5
_WINDOW_TOKENS = 4096


@cache
def _words() -> Mapping[str, Any]:
    return tomllib.loads(prompts.load("judge.toml"))


class Judge:
    @classmethod
    def of(cls, engine: Engine, conditions: Sequence[str], *, lead: str = "", system: str | None = None) -> "Judge":
        """The engine keeps it. `lead` is a question to which each condition is one possible answer."""
        return engine.once(digest("judge", conditions, lead, system), lambda: cls(engine, conditions, lead, system))

    def __init__(self, engine: Engine, conditions: Sequence[str], lead: str, system: str | None) -> None:
        self._engine, self._system = engine, system
        asked = list(map(Condition.of, conditions))
        self._signs = np.array([-1.0 if each.is_negated else 1.0 for each in asked])
        questions = [each.question for each in asked]
        # What all conditions share goes into the prompt, where it needs no logits.
        if len(questions) == 1 and not lead:
            shared, own, ending = questions[0], [""], ""
        else:
            shared, own, ending = lead.strip(), questions, "\n"
        short = reminder(shared)
        self._before = _examples() + ("" if short == shared else f"{shared}\n\n") + "Text:"
        self._after = f"\n{short}{ending}" if short else "\n"
        self._continuations = [
            [*self._encode(question), self._encode(answer)[0]] for question in own for answer in (" yes", " no")
        ]
        longest = max(map(len, self._continuations))
        self._window_tokens = min(_WINDOW_TOKENS, piece_tokens(engine, self._request(""), reply=longest))
        self._questions = questions
        self._lean = self._measured(list(map(self._request, _words()["varied_texts"]))).mean(axis=0)

    def odds(self, text: str) -> Steps[Evidence]:
        """The log-odds of each condition. Of a long text, the window that meets a condition best counts."""
        results = yield list(map(self._request, self._pieces(text)))
        margins = np.max(list(map(_margins, results)), axis=0)
        return _evidence(self._signs * (margins - self._thresholds), results)

    def ranking(self, text: str) -> Steps[Evidence]:
        """Scores that say which of the conditions holds best. Of a long text, all windows count by their length."""
        pieces = self._pieces(text)
        results = yield list(map(self._request, pieces))
        margins = np.average(list(map(_margins, results)), axis=0, weights=list(map(len, pieces)))
        return _evidence(self._signs * (margins - _LEAN_SHARE * self._lean), results)

    @cached_property
    def _thresholds(self) -> Vector:
        requests = []
        for index, question in enumerate(self._questions):
            echo = self._request(f"This {question[0].lower()}{question[1:-1]}.")
            requests.append(replace(echo, continuations=self._continuations[2 * index : 2 * index + 2]))
        surest = np.maximum(0, self._measured(requests).ravel())
        thresholds: Vector = np.maximum(self._lean + _LEAD_OVER_VARIED, _SHARE_OF_SUREST * surest)
        return thresholds

    def _pieces(self, text: str) -> list[str]:
        if len(text.encode()) <= self._window_tokens:
            return [text]
        return [window.text for window in windows(text, self._window_tokens, self._engine.tokenizer.count)]

    def _request(self, text: str) -> ScoreRequest:
        return ScoreRequest(
            _words()["instruction"],
            self._continuations,
            system=self._system,
            examples=self._before,
            reply_start=f" {text}{self._after}",
        )

    def _encode(self, text: str) -> list[int]:
        return self._engine.tokenizer.encode(text, continuing=True) if text else []

    def _measured(self, requests: Sequence[ScoreRequest]) -> Vector:
        """A row of margins for each request. They are remembered for the next run."""
        engine = self._engine

        def measure() -> Arrays:
            results = engine.wait_all([engine.submit(request) for request in requests])
            return {"margins": np.array(list(map(_margins, results)))}

        key = digest("margins", engine.locate().fingerprint, engine.setup.chat_template, requests)
        return remembered(key, measure, use_disk=engine.setup.cache)["margins"]


def _examples() -> str:
    return "".join(
        f"Text: {text}\n" + "".join(f"{question} {answer}\n" for question, answer in pairs) + "\n"
        for text, pairs in _words()["examples"]
    )


def _evidence(scores: Vector, results: Sequence[Sequence[Score]]) -> Evidence:
    firsts = [result[0] for result in results]
    return Evidence(scores, sum(each.prompt_tokens for each in firsts), sum(each.cached_tokens for each in firsts))


def _margins(scores: Sequence[Score]) -> Vector:
    """The log-odds of yes against no. The scores come in such pairs."""
    last = np.array([score.token_logprobs[-1] for score in scores])
    margins: Vector = last[0::2] - last[1::2]
    return margins
